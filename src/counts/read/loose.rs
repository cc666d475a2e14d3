//! Finds where an object's memory is handed on without its `MemInfo`, so that nothing counts it.

use super::Summaries;
use super::effects::Effect;
use super::slots::Slot;
use crate::counts::analysis::callees::Claim;
use crate::llvm::{Block, Call, Function, Opcode, Traits, Value};
use crate::numba::calls::{helper_of, is_conventional, is_memset};
use crate::numba::layout;
use crate::numba::refops::Refops;
use crate::numba::symbols::{self, Symbol};
use crate::read::addresses::{Addresses, near_root};
use crate::read::cfg::Cfg;
use rustc_hash::{FxHashMap, FxHashSet};

/// How many phis and selects are looked through for one view, and how many uses of a pointer.
const CHOICES: usize = 32;

pub fn lets_memory_out(function: Function, summaries: &Summaries) -> bool {
    let refops = Refops::new(function);
    let holders: FxHashSet<_> = holders(function).into_iter().map(|it| it.0).collect();
    // Numba's own routines keep no such memory, but one may return it.
    if is_routine(function) {
        return function.parameters().next().is_some_and(|result| holders.contains(&result));
    }
    let is_private = |base: Value| {
        base.opcode() == Opcode::Alloca
            && matches!(Slot::new(base), Slot { captured: false, shown: false, .. })
    };
    let is_numbas = symbols::is_made_by_numba(function.name());
    let lets_out = |call| {
        views_passed(call).any(|at| Effect::of(call, summaries).claim(at) != Claim::Borrows)
            || lends_to_unseen_code(call, &refops, is_numbas)
    };
    !holders.into_iter().all(is_private)
        || !Integers::of(function).let_out.is_empty()
        || function.calls().any(lets_out)
}

pub fn is_routine(function: Function) -> bool {
    Symbol::parse(function.name()).is_some_and(|it| it.path[0] == "numba")
}

/// The addresses that are made integers, as by `a.ctypes.data`.
#[derive(Default)]
pub struct Integers {
    /// Each with a value that is computed from it.
    pub steps: Vec<(Value, Value)>,
    /// Those that are stored or passed on, and where.
    pub let_out: Vec<(Value, Block)>,
}

impl Integers {
    pub fn of(function: Function) -> Integers {
        use Opcode::*;
        let casts: Vec<_> = function.instructions().filter(|it| it.opcode() == PtrToInt).collect();
        let mut found = Integers::default();
        found.steps.extend(casts.iter().map(|cast| (cast.operand(0), **cast)));
        let mut pending: Vec<Value> = casts.iter().map(|cast| **cast).collect();
        let mut seen = FxHashSet::default();
        while let Some(address) = pending.pop() {
            for user in address.users().filter_map(Value::as_instruction) {
                let is_intrinsic = |call: crate::llvm::Call| {
                    call.direct_callee().is_some_and(Function::is_intrinsic)
                };
                match user.opcode() {
                    _ if user.as_call().is_some_and(|call| !is_intrinsic(call)) => {
                        found.let_out.push((address, user.block()))
                    }
                    Store => found.let_out.push((address, user.block())),
                    // A distance between two addresses is none, and nor are the low bits of one.
                    And if matches!(user.operand(1).as_integer(), Some(0..4096)) => {}
                    Sub if user.operand(1) == address => {}
                    ICmp | SRem | URem => {}
                    IntToPtr => found.steps.push((address, *user)),
                    _ => {
                        found.steps.push((address, *user));
                        pending.extend(seen.insert(user).then_some(*user))
                    }
                }
            }
        }
        found
    }
}

/// The places among a call's arguments of each uncounted view's data. An array is passed field by field.
pub fn views_passed(call: Call) -> impl Iterator<Item = usize> {
    let arguments: Vec<Value> = call.arguments().filter(|_| is_conventional(call)).collect();
    (4..arguments.len()).filter(move |&at| {
        let [meminfo, parent, items, item_size, data] = arguments[at - 4..=at] else {
            return false;
        };
        [items, item_size].iter().all(|it| it.type_of().is_integer(64))
            && parent.type_of().is_pointer()
            && is_uncounted(meminfo, data)
    })
}

/// The memory in which an uncounted view is stored, and where that happens.
pub fn holders(function: Function) -> Vec<(Value, Block)> {
    let (addresses, blocks) = (Addresses::default(), Cfg::new(function).in_flow_order());
    let of = |block| holders_of_views(block, &addresses).into_iter().map(move |it| (it, block));
    blocks.into_iter().flat_map(of).collect()
}

/// It is stored field by field too, and LLVM may clear the first two in one go.
fn holders_of_views(block: Block, addresses: &Addresses) -> Vec<Value> {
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
    let views = stored.iter().filter(|&(&(base, offset), &meminfo)| {
        let field = |distance: i64| stored.get(&(base, offset.wrapping_add(distance))).copied();
        // With a pointer or a cleared word for its count, it is unrelated fields or an empty view.
        field(layout::ARRAY_ITEMS).is_none_or(|it| !it.type_of().is_pointer())
            && field(layout::ARRAY_ITEM_SIZE).is_some_and(|it| it.type_of().is_integer(64))
            && field(layout::ARRAY_DATA).is_some_and(|data| is_uncounted(meminfo, data))
    });
    views.map(|((base, _), _)| *base).collect()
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
