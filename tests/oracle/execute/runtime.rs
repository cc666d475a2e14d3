//! What each declared function does: NRT, Numba's C helpers, and code that the pruner cannot know.

use super::heap::{DATA, EMPTY, FreedBy, GLOBAL, Heap, PAYLOAD, Stop};

pub type Helper = fn(&mut Heap, &[u64]) -> Result<u64, Stop>;

pub fn helper(name: &str) -> Helper {
    match name {
        "NRT_MemInfo_alloc_aligned" | "NRT_Allocate" => |heap, _| Ok(heap.allocate(false)),
        "NRT_MemInfo_alloc_dtor" => |heap, _| Ok(heap.allocate(true)),
        "NRT_MemInfo_data" => |heap, a| if a[0] == 0 { Ok(EMPTY) } else { heap.load(a[0] + 24, 8) },
        "NRT_MemInfo_acquire" => |heap, a| heap.incref(a[0]).and(Ok(0)),
        "NRT_MemInfo_release" | "take" => |heap, a| release(heap, a[0]),
        "numba_list_length" | "numba_dict_length" | "fill" | "use" | "read_only" => {
            |heap, a| if a[0] == 0 { Ok(0) } else { heap.load(a[0] + PAYLOAD, 8) }
        }
        "numba_list_getitem" => |heap, a| copy_item(heap, a[0], a[2]).and(Ok(0)),
        // The list has room for one item. Appending releases nothing.
        "numba_list_append" => |heap, a| match heap.item(a[0])? {
            [0, _] => share_item(heap, a[1], a[0]),
            _ => Ok(1),
        },
        "numba_list_setitem" => |heap, a| {
            let [old, _] = heap.item(a[0])?;
            share_item(heap, a[2], a[0])?;
            release(heap, old)
        },
        "numba_dict_delitem" | "numba_list_delitem" | "clear" => |heap, a| {
            let [old, _] = heap.item(a[0])?;
            heap.set_item(a[0], [0, EMPTY])?;
            release(heap, old)
        },
        // Keeps the pointer without counting it: the caller supplies the reference.
        "keep" => |heap, a| {
            heap.kept.push(a[0]);
            Ok(0)
        },
        "drop_kept" | "drop_all" => |heap, _| {
            while let Some(meminfo) = heap.kept.pop() {
                release(heap, meminfo)?;
            }
            Ok(0)
        },
        "new_container" => |heap, _| Ok(heap.allocate_container()?[0]),
        // A generator's `next` frees the value that it last gave, and lends a new one at +0.
        _ if name.contains("4nextE") => |heap, a| {
            let ([old, _], array) = (heap.item(a[2])?, heap.allocate(false));
            heap.set_item(a[2], [array, array | DATA])?;
            copy_item(heap, a[2], a[0])?;
            release(heap, old)
        },
        "compiled" => compiled,
        "maximum" => |_, a| Ok(f64::from_bits(a[0]).clamp(1.0, 2.0).to_bits()),
        _ if name.starts_with("llvm.memset.") => {
            |heap, a| heap.bytes(a[0], a[2] as usize).map(|to| to.fill(a[1] as u8)).and(Ok(0))
        }
        _ if name.starts_with("llvm.memcpy.") || name.starts_with("llvm.memmove.") => |heap, a| {
            let bytes = heap.bytes(a[1], a[2] as usize)?.to_vec();
            heap.bytes(a[0], bytes.len())?.copy_from_slice(&bytes);
            Ok(0)
        },
        _ => panic!("the oracle has no model of @{name}: add one to {}", file!()),
    }
}

/// A function in Numba's convention that was compiled elsewhere: `(retptr, excinfo, meminfo, data,
/// choice)`. It returns its argument, that argument's item or a new array at +1, or another status.
fn compiled(heap: &mut Heap, a: &[u64]) -> Result<u64, Stop> {
    let status: i32 = match a[4] % 8 {
        0 | 1 => return share_item(heap, a[3], a[0]),
        2 => return heap.incref(a[2]).and(heap.set_item(a[0], [a[2], a[3]])).and(Ok(0)),
        3 => return copy_item(heap, a[3], a[0]).and(heap.set_item(a[3], [0, EMPTY])).and(Ok(0)),
        4 => {
            let array = heap.allocate(false);
            return heap.set_item(a[0], [array, array | DATA]).and(Ok(0));
        }
        5 => -2,
        6 => -3,
        _ => heap.store(a[1], 8, GLOBAL).and(Ok(1))?,
    };
    Ok(status as u32 as u64)
}

fn release(heap: &mut Heap, meminfo: u64) -> Result<u64, Stop> {
    heap.decref(meminfo, FreedBy::Helper).and(Ok(0))
}

fn copy_item(heap: &mut Heap, from: u64, to: u64) -> Result<u64, Stop> {
    let item = heap.item(from)?;
    heap.set_item(to, item).and(Ok(item[0]))
}

fn share_item(heap: &mut Heap, from: u64, to: u64) -> Result<u64, Stop> {
    let meminfo = copy_item(heap, from, to)?;
    heap.incref(meminfo).and(Ok(0))
}
