//! What each declared function does: NRT, Numba's C helpers, and code that the pruner cannot know.

use super::Stop;
use super::address::{DATA, EMPTY, GLOBAL, Region};
use super::heap::{FreedBy, Heap, PAYLOAD};

pub type Helper = fn(&mut Heap, &[u64]) -> Result<u64, Stop>;

/// Whether runs must agree on the calls of `name` and their results. A pass may add or drop others.
pub fn is_observed(name: &str) -> bool {
    let free = ["NRT_Allocate", "NRT_Free", "NRT_MemInfo_alloc", "NRT_MemInfo_data", "llvm."];
    !free.iter().any(|prefix| name.starts_with(prefix)) && !name.ends_with("_random_state")
}

pub fn helper(name: &str) -> Helper {
    match name {
        "NRT_MemInfo_alloc_aligned" | "NRT_MemInfo_alloc" => {
            |heap, a| Ok(heap.allocate_array(a[0]))
        }
        "NRT_Allocate" => |heap, a| Ok(data_of(heap.allocate_array(a[0]))),
        "NRT_Free" => |heap, a| match Region::of(a[0]) {
            Some(Region::Arrays) => release(heap, a[0] ^ DATA),
            _ => Err(Stop::Undefined),
        },
        // A container has 24 bytes. Anything larger is an instance that holds numbers.
        "NRT_MemInfo_alloc_dtor" => {
            |heap, a| Ok(if a[0] > 24 { heap.allocate_array(a[0]) } else { heap.allocate(true) })
        }
        "NRT_MemInfo_data" => |heap, a| if a[0] == 0 { Ok(EMPTY) } else { heap.load(a[0] + 24, 8) },
        "NRT_MemInfo_acquire" => |heap, a| heap.incref(a[0]).and(Ok(0)),
        "NRT_MemInfo_release" | "take" => |heap, a| release(heap, a[0]),
        "numba_list_length" | "numba_dict_length" | "fill" | "use" | "read_only" => {
            |heap, a| if a[0] == 0 { Ok(0) } else { heap.load(a[0] + PAYLOAD, 8) }
        }
        "numba_attempt_nocopy_reshape" => {
            |heap, a| Ok((heap.load(a[1], 8)? ^ heap.load(a[2], 8)?) & 0xFFFF)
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
        "numba_dict_delitem" | "numba_list_delitem" | "clear" => |heap, a| clear(heap, a[0]),
        // Keeps the pointer without counting it: the caller supplies the reference.
        "keep" => |heap, a| {
            heap.kept.extend(heap.is_meminfo(a[0]).then_some(a[0]));
            Ok((a[0] != 0).into())
        },
        "drop_kept" | "drop_all" => |heap, _| heap.drop_kept().and(Ok(0)),
        _ if name.ends_with("_random_state") => random_state,
        "next" | "llvm.sideeffect" | "llvm.experimental.deoptimize.isVoid" => |_, _| Ok(0),
        "leave" => |_, _| Err(Stop::Left),
        "make" => |heap, a| {
            let array = heap.allocate(false);
            heap.set_item(a[0], [array, array | DATA]).and(Ok(0))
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
            |heap, a| heap.fill(a[0], a[2] as usize, a[1] as u8).and(Ok(0))
        }
        _ if name.starts_with("llvm.memcpy.") || name.starts_with("llvm.memmove.") => {
            |heap, a| heap.copy(a[0], a[1], a[2] as usize).and(Ok(0))
        }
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

/// The first call drops the GIL. Another thread then releases all that unknown code holds, and on
/// some inputs it also empties the containers that the call was given.
fn random_state(heap: &mut Heap, _: &[u64]) -> Result<u64, Stop> {
    if !std::mem::replace(&mut heap.other_thread_ran, true) {
        heap.drop_kept()?;
        for container in heap.shared.clone() {
            if heap.counted(container)?.freed.is_none() {
                clear(heap, container)?;
            }
        }
    }
    Ok(GLOBAL)
}

fn data_of(meminfo: u64) -> u64 {
    if meminfo == 0 { 0 } else { meminfo | DATA }
}

fn clear(heap: &mut Heap, container: u64) -> Result<u64, Stop> {
    let [old, _] = heap.item(container)?;
    heap.set_item(container, [0, EMPTY])?;
    release(heap, old)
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
