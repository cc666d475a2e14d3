//! Tells LLVM that a test for one turn of a loop is seldom true, if objects are made behind it.
//!
//! ```text
//!   for i: if i == 0 or i + g == 0: start()    ⇒    the same, with the odds 1 to 16
//! ```
//!
//! LLVM guesses even odds. The loops of an array expression in that branch then get the registers that
//! the rest of the turn needs, and buffers on the stack make that worse. Any other branch is left
//! alone, since the odds would keep LLVM from vectorising around it.

use crate::llvm::{Block, Function, Instruction, Loops, Opcode, Predicate, Value};
use crate::model::{Changed, Reason};
use crate::pass::{Limits, Rewrite};
use crate::read::Reading;
use crate::read::nests::{MOST_BLOCKS, first_of};

/// Rarer than this, LLVM would stop inlining there.
const ODDS: u32 = 16;
/// How deep a condition or a sum is searched.
const DEPTH: usize = 4;

pub struct Once;

impl Rewrite for Once {
    const NAME: &str = "once";
    type Found = Vec<Instruction>;

    fn find(reading: &Reading, _: &Limits) -> Result<Vec<Instruction>, Reason> {
        let function = reading.function;
        Reason::NothingToDo.unless(function.is_exported() && reading.survey().decrefs > 0)?;
        let (loops, weights) = (Loops::new(function), function.module().metadata_kind("prof"));
        let (frequencies, cfg) = reading.frequencies();
        let frees =
            reading.survey().with_decrefs.iter().filter(|it| !frequencies[cfg.ids[it]].is_cold);
        let frees = Vec::from_iter(frees.take(MOST_BLOCKS));
        Reason::if_none(function.blocks().filter_map(|block| {
            let branch =
                block.terminator().of_kind(Opcode::Br).filter(|it| !it.has_metadata(weights))?;
            let turn = Turn { loops: &loops, header: loops.around(block).next()? };
            let stays =
                block.successors().filter(|&it| loops.is_within(it, turn.header)).count() == 2;
            let is_once = stays && turn.holds_once(branch.operand(0), DEPTH);
            let start = block.successors().next().filter(|_| is_once)?.first();
            frees.iter().any(|it| loops.dominates(*start, it.terminator())).then_some(branch)
        }))
    }

    fn edit(_: Function, branches: Vec<Instruction>) -> Changed {
        branches.into_iter().for_each(|it| it.set_odds(1, ODDS));
        Changed::Blocks
    }
}

struct Turn<'a> {
    loops: &'a Loops,
    header: Block,
}

impl Turn<'_> {
    fn holds_once(&self, condition: Value, depth: usize) -> bool {
        let Some(it) = condition.as_instruction().filter(|_| depth > 0) else { return false };
        let both = |operands: [u32; 2]| {
            operands.iter().all(|&at| self.holds_once(it.operand(at), depth - 1))
        };
        match it.opcode() {
            Opcode::Or => both([0, 1]),
            Opcode::Select => it.operand(1).as_integer() == Some(-1) && both([0, 2]),
            _ => it.predicate() == Some(Predicate::LLVMIntEQ) && self.has_one_counter(it, DEPTH),
        }
    }

    /// Whether one operand goes up by 1 at each turn, and the other stays.
    fn has_one_counter(&self, it: Instruction, depth: usize) -> bool {
        let is_fixed = |value: Value| {
            value.as_instruction().is_none_or(|it| !self.loops.is_within(it.block(), self.header))
        };
        let counts = |value: Value| match value.as_phi() {
            Some(phi) => phi.block() == self.header && first_of(phi).is_some(),
            None => {
                depth > 0
                    && value
                        .of_kind(Opcode::Add)
                        .is_some_and(|sum| self.has_one_counter(sum, depth - 1))
            }
        };
        [[0, 1], [1, 0]].iter().any(|&[a, b]| is_fixed(it.operand(a)) && counts(it.operand(b)))
    }
}
