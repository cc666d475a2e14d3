//! Finds where an object's memory is handed on without its `MemInfo`, so that nothing counts it.

use super::addresses::{Addresses, near_root};
use super::cfg::Cfg;
use super::effects::{helper_of, is_conventional};
use super::refops::Refops;
use super::slots::is_memset;
use crate::llvm::ir::{Block, Call, Function, Opcode, Traits, Value};
use crate::numba::{layout, symbols};
use rustc_hash::{FxHashMap, FxHashSet};

/// How many phis and selects are looked through for one view, and how many uses of a pointer.
const CHOICES: usize = 32;

pub fn lets_memory_out(function: Function) -> bool {
    let (addresses, refops) = (Addresses::default(), Refops::new(function));
    let is_numbas = symbols::is_made_by_numba(function.name());
    lets_address_out(function)
        || Cfg::new(function)
            .in_flow_order()
            .into_iter()
            .any(|block| stores_view(block, &addresses))
        || function
            .calls()
            .any(|call| passes_view(call) || lends_to_unseen_code(call, &refops, is_numbas))
}

/// Whether an address that is made an integer, as by `a.ctypes.data`, is stored or passed on.
fn lets_address_out(function: Function) -> bool {
    use Opcode::*;
    let casts = function.instructions().filter(|it| it.opcode() == PtrToInt);
    let mut pending: Vec<Value> = casts.map(|cast| *cast).collect();
    let mut seen = FxHashSet::default();
    while let Some(address) = pending.pop() {
        for user in address.users().filter_map(Value::as_instruction) {
            match (user.opcode(), user.as_call()) {
                (_, Some(call)) if !call.direct_callee().is_some_and(Function::is_intrinsic) => {
                    return true;
                }
                (Store, _) => return true,
                // A distance between two addresses is none, and nor are the low bits of one.
                (And, _) if matches!(user.operand(1).as_integer(), Some(0..4096)) => {}
                (Sub, _) if user.operand(1) == address => {}
                (ICmp | IntToPtr | SRem | URem, _) => {}
                _ => pending.extend(seen.insert(user).then_some(*user)),
            }
        }
    }
    false
}

/// An array is passed field by field.
fn passes_view(call: Call) -> bool {
    let arguments: Vec<Value> = call.arguments().collect();
    let is_view = |fields: &[Value]| {
        let [meminfo, parent, items, item_size, data] = *fields else { return false };
        [items, item_size].iter().all(|it| it.type_of().is_integer(64))
            && parent.type_of().is_pointer()
            && is_uncounted(meminfo, data)
    };
    is_conventional(call) && arguments.windows(5).any(is_view)
}

/// It is stored field by field too, and LLVM may clear the first two in one go.
fn stores_view(block: Block, addresses: &Addresses) -> bool {
    let mut stored = FxHashMap::default();
    let null = block.function().module().pointer_type().null();
    for inst in block.instructions() {
        let (pointer, values) = match inst.as_plain_call().filter(|&call| is_memset(call)) {
            Some(call) => (
                call.operand(0),
                vec![
                    null;
                    call.operand(2).as_integer().map_or(0, |it| (it / 8).clamp(0, 64)) as usize
                ],
            ),
            None if inst.opcode() == Opcode::Store => (inst.operand(1), vec![inst.operand(0)]),
            None => continue,
        };
        let address = addresses.of(pointer);
        let places = (0..).map(|word: i64| (address.base, address.offset.wrapping_add(8 * word)));
        stored.extend(places.zip(values));
    }
    stored.iter().any(|(&(base, offset), &meminfo)| {
        let field = |distance: i64| stored.get(&(base, offset.wrapping_add(distance))).copied();
        field(layout::ARRAY_ITEM_SIZE).is_some_and(|it| it.type_of().is_integer(64))
            && field(layout::ARRAY_DATA).is_some_and(|data| is_uncounted(meminfo, data))
    })
}

/// Whether an array may have data and no `MemInfo`. A constant array needs none.
fn is_uncounted(meminfo: Value, data: Value) -> bool {
    let (mut pairs, mut next) = (vec![(meminfo, data)], 0);
    while let Some(&(meminfo, data)) = pairs.get(next).filter(|_| next < CHOICES) {
        next += 1;
        if meminfo.is_null_pointer()
            && data.type_of().is_pointer()
            && !near_root(data).is_constant()
        {
            return true;
        }
        if let Some((one, other)) = meminfo.as_phi().zip(data.as_phi())
            && one.block() == other.block()
        {
            let data: FxHashMap<_, _> = other.incoming().take(CHOICES).collect();
            pairs.extend(
                one.incoming().take(CHOICES).filter_map(|(from, it)| Some((it, *data.get(&from)?))),
            );
        } else if let Some((one, other)) =
            meminfo.of_kind(Opcode::Select).zip(data.of_kind(Opcode::Select))
        {
            pairs.extend([1, 2].map(|arm| (one.operand(arm), other.operand(arm))));
        }
    }
    false
}

/// A C function may keep a pointer that Numba's code gives it. A first-class function may raise a record in what it gets.
fn lends_to_unseen_code(call: Call, refops: &Refops, is_numbas: bool) -> bool {
    let is_unseen = call.callee().as_function().is_none_or(|callee| {
        callee.is_declaration()
            && is_numbas
            && !callee.is_intrinsic()
            && helper_of(call).is_none()
            && !symbols::is_python_api(callee.name())
            && !is_conventional(call)
    });
    // What becomes of a `MemInfo` that is passed on is the model's concern.
    let is_refop = |user: Value| user.as_call().is_some_and(|call| refops.of(call).is_some());
    let is_memory = |it: Value| {
        it.type_of().is_pointer()
            && !it.is_constant()
            && near_root(it).opcode() != Opcode::Alloca
            && !it.users().take(CHOICES).any(is_refop)
    };
    is_unseen && !call.traits().any(Traits::ONLY_READS) && call.arguments().any(is_memory)
}
