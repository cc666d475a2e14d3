//! What the rewrites of Numba's array loops share. They run before LLVM has reshaped those loops.

use crate::llvm::{Block, Builder, Growth, Instruction, Loop, Opcode, Phi, Predicate, Value};

/// It ends the passes that come before the search. They must leave the branches as Numba made them.
pub const PREPARE: &str = "adce,loop-simplify,lcssa";
/// A larger nest is left as it is.
pub const MOST_BLOCKS: usize = 512;
/// How many terms of an address are looked at.
const MOST_TERMS: usize = 128;

/// An access whose address has the term `index * stride`, where the stride is not known.
pub struct Stride {
    pub index: Value,
    pub stride: Value,
    /// What the stride is in a dense array.
    pub item: Value,
}

/// The address and the value of a load or a store.
pub fn access(it: Instruction) -> Option<(Value, Value)> {
    match it.opcode() {
        Opcode::Load => Some((it.operand(0), *it)),
        Opcode::Store => Some((it.operand(1), it.operand(0))),
        _ => None,
    }
}

pub fn strides(nest: &Loop, is_inner_index: impl Fn(Value) -> bool) -> Vec<Stride> {
    use Opcode::*;
    let mut found = Vec::new();
    for (address, value) in nest.instructions().filter_map(access) {
        let (mut terms, mut next) = (vec![address], 0);
        while let Some(&term) = terms.get(next).filter(|_| next < MOST_TERMS) {
            next += 1;
            let Some(it) = term.as_instruction().filter(|_| !nest.is_fixed(term)) else { continue };
            match it.opcode() {
                Add | IntToPtr | PtrToInt => terms.extend(it.operands()),
                Phi if term.type_of().is_pointer() => terms.extend(it.operands().take(2)),
                Gep if it.steps_by_bytes() => terms.extend(it.operands()),
                Gep => terms.push(it.operand(0)),
                Mul => {
                    let at = u32::from(is_inner_index(it.operand(1)));
                    let (index, stride) = (it.operand(at), it.operand(1 - at));
                    if is_inner_index(index) && nest.is_fixed(stride) && !stride.is_constant() {
                        let bytes = it.function().module().size_of(value.type_of());
                        found.push(Stride {
                            index,
                            stride,
                            item: stride.type_of().constant(bytes),
                        });
                    }
                }
                _ => {}
            }
        }
    }
    found
}

/// Adds a version for when each pair in `equal` is. `implied` pairs are then equal too.
pub fn add_version(nest: &Loop, equal: Vec<[Value; 2]>, implied: Vec<[Value; 2]>) {
    let code = Builder::before(nest.entry);
    let tests = equal.iter().map(|&[a, b]| code.compare(Predicate::LLVMIntEQ, a, b));
    // The loops may never run, and so never have used a value that is undefined.
    let test = code.freeze(tests.fold(code.truth(true), |a, b| code.and(a, b)));
    let was_slow = nest.instructions().any(Instruction::is_in_slow_loop);
    let is_slow = was_slow || !equal.iter().any(|&fact| makes_one_turn(nest, fact));
    let facts = equal.into_iter().filter(|[value, _]| !value.is_constant()).chain(implied);
    nest.mark_slow(false);
    nest.add_version(test, &facts.collect::<Vec<_>>());
    nest.mark_slow(is_slow);
}

/// A version for a loop of one turn is a special case, which leaves the nest as the usual one.
fn makes_one_turn(nest: &Loop, [length, value]: [Value; 2]) -> bool {
    let is_bound = |it: Instruction| it.opcode() == Opcode::ICmp && it.operand(1) == length;
    value.type_of().is_integer(64)
        && value.as_integer() == Some(1)
        && nest.instructions().any(is_bound)
}

/// The first value of a phi that goes up by 1 at each turn.
pub fn first_of(counter: Phi) -> Option<Value> {
    let is_step = |it: &Value| {
        let sum = it.of_kind(Opcode::Add);
        sum.is_some_and(|it| it.operand(0) == **counter && it.operand(1).as_integer() == Some(1))
    };
    let (steps, starts): (Vec<_>, Vec<_>) = counter.operands().take(3).partition(is_step);
    (steps.len() == 1 && starts.len() == 1).then(|| starts[0])
}

/// Has `add` make the fast versions, and keeps LLVM from code that would never run, or not pay.
pub fn add_versions(nest: &Loop, inner: Block, strides: &[Stride], add: impl FnOnce()) {
    // A fast version's scalar loop serves only the last few items.
    forbid(nest, inner, Growth::Unrolling);
    add();
    // LLVM would vectorise for a stride of one byte.
    let is_futile = strides.iter().any(|it| it.item.as_integer() != Some(1));
    forbid(nest, inner, if is_futile { Growth::Vectorising } else { Growth::Nothing });
}

/// Holds for the loop at `inner`, and for the versions that are made of it from now on.
pub fn forbid(nest: &Loop, inner: Block, growth: Growth) {
    let latches = inner.predecessors().filter(|it| nest.has(*it) && is_latch(*it, inner));
    latches.for_each(|it| it.terminator().forbid(growth));
}

/// It does not start the loop's counter.
fn is_latch(block: Block, header: Block) -> bool {
    let mut counters = header.phis();
    let steps = |phi: Phi| {
        phi.incoming().any(|(from, value)| from == block && Some(value) != first_of(phi))
    };
    counters.any(|phi| first_of(phi).is_some() && steps(phi))
}
