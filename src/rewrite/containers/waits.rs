//! Keeps a loop that waits for another thread reading its flag.
//!
//! ```text
//!   while not flags["stop"]: work()    ⇒    the same, and the lookup is never inlined
//! ```
//!
//! That is a data race, but it works on stock, where LLVM cannot see into the helper.

use crate::llvm::{Block, Call, Function, Instruction, Loops, Opcode, Value};
use crate::model::{Changed, Reason};
use crate::numba::symbols::Symbol;
use crate::pass::{Limits, Needs, Rewrite};
use crate::read::Reading;

/// How many values are looked at behind an operand, or after a result.
const MOST_VALUES: usize = 32;

pub struct Waits;

impl Rewrite for Waits {
    const NAME: &str = super::Containers::NAME;
    const NEEDS: Needs = Needs::KnownNumba;
    type Found = Vec<Call>;

    fn find(reading: &Reading, _: &Limits) -> Result<Vec<Call>, Reason> {
        let takes_one = |it: &Call| {
            Symbol::parse(it.callee().name()).is_some_and(|it| it.takes_typed_container())
        };
        let calls = reading.survey().runtime_calls.iter().copied().filter(takes_one);
        let calls = Reason::if_none(calls.filter(|it| it.argument_count() > 2))?;
        let (loops, (frequencies, cfg)) = (Loops::new(reading.function), reading.frequencies());
        Reason::if_none(calls.into_iter().filter(|&call| {
            loops.around(call.block()).next().is_some_and(|header| {
                let turn = Turn { loops: &loops, header };
                let ends =
                    |it: Block| !loops.is_within(it, header) && !frequencies[cfg.ids[&it]].is_cold;
                call.arguments().skip(2).all(|it| turn.is_steady(it))
                    && turn.branches_on(call).any(|branch| branch.block().successors().any(ends))
            })
        }))
    }

    fn edit(_: Function, calls: Vec<Call>) -> Changed {
        calls.into_iter().for_each(|it| it.add_flag("noinline"));
        Changed::Instructions
    }
}

struct Turn<'a> {
    loops: &'a Loops,
    header: Block,
}

impl Turn<'_> {
    fn inside(&self, value: Value) -> Option<Instruction> {
        value.as_instruction().filter(|it| self.loops.is_within(it.block(), self.header))
    }

    /// Whether no earlier turn has a part in it.
    fn is_steady(&self, value: Value) -> bool {
        let behind = reach(vec![value], |it| {
            Vec::from_iter(self.inside(it).into_iter().flat_map(Instruction::operands))
        });
        behind.into_iter().all(|it| self.inside(it).is_none_or(|it| it.opcode() != Opcode::Phi))
    }

    /// The branches that a call's result decides, other than by comparing it with a counter.
    fn branches_on(&self, call: Call) -> impl Iterator<Item = Instruction> {
        let passes_on = |user: &Value| match self.inside(*user) {
            Some(it) if matches!(it.opcode(), Opcode::ICmp | Opcode::FCmp) => {
                it.operands().all(|it| self.is_steady(it))
            }
            Some(it) => it.as_call().is_none() && it.opcode() != Opcode::Store,
            None => false,
        };
        let after = reach(vec![call.operand(0)], |it| {
            it.users().take(MOST_VALUES).filter(passes_on).collect()
        });
        after.into_iter().filter_map(|it| it.of_kind(Opcode::Br).or(it.of_kind(Opcode::Switch)))
    }
}

fn reach(mut found: Vec<Value>, onward: impl Fn(Value) -> Vec<Value>) -> Vec<Value> {
    for next in 0..MOST_VALUES {
        let Some(&value) = found.get(next) else { break };
        found.extend(onward(value).into_iter().take(MOST_VALUES));
    }
    found
}
