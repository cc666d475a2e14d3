//! Rule 2: the counts agree.
//!
//! `d` is never negative, and is 0 on entry, at a value's definition and at every exit. On each
//! edge it equals the target's, after paybacks and what rule 3 forgives.

use super::tally::{Inserted, Tally};
use crate::counts::model::{EdgeFacts, Event, Op, Pruning};
use crate::model::{Counts, Edge, NULL, Node, Refusal, Val, Verdict, require};

pub fn check_start(plan: &Pruning) -> Verdict {
    let first = plan.deficits[Node(0)].iter().next();
    first.map_or(Ok(()), |(value, _)| Err(Refusal::DeficitOnEntry { value }))
}

/// `d` at one point of a node.
pub struct Deficits(Tally);

impl Deficits {
    pub fn on_entry(plan: &Pruning, node: Node) -> Verdict<Deficits> {
        for (value, count) in plan.deficits[node].iter() {
            require(count > 0, Refusal::NegativeDeficit { value, node })?;
        }
        Ok(Deficits(Tally::of(&plan.deficits[node])))
    }

    pub fn of(&self, value: Val) -> i32 {
        self.0.get(value)
    }

    pub fn iter(&self) -> impl Iterator<Item = (Val, i32)> {
        self.0.iter()
    }

    /// Passes an event that the plan drops.
    pub fn drop(&mut self, Event { op, inst: event }: Event) -> Verdict {
        match op {
            Op::Incref(NULL) | Op::Decref(NULL) => {}
            Op::Incref(value) => self.0.add(value, 1),
            Op::Decref(value) => {
                require(self.of(value) > 0, Refusal::DecrefWithoutIncref { value, event })?;
                self.0.add(value, -1);
            }
            _ => return Err(Refusal::DropsNoRefop { event }),
        }
        Ok(())
    }

    /// Passes an event that stays.
    pub fn keep(&self, Event { op, inst: event }: Event) -> Verdict {
        let Op::Define(value) = op else { return Ok(()) };
        require(self.of(value) == 0, Refusal::DeficitAtDefinition { value, event })
    }

    pub fn check_exit(&self, node: Node) -> Verdict {
        self.iter().next().map_or(Ok(()), |(value, _)| Err(Refusal::DeficitAtExit { value, node }))
    }

    /// What is left on an edge after its paybacks, once its target has `taken` its share.
    pub fn unsettled(
        &self,
        id: Edge,
        edge: &EdgeFacts,
        taken: &Counts,
        paybacks: &Inserted,
    ) -> Verdict<Tally> {
        let mut left = self.0.clone();
        let taken = taken.iter().map(|(value, count)| (edge.source_of(value), count));
        taken.chain(paybacks.on(id)).for_each(|(value, count)| left.add(value, -count));
        for (value, count) in left.iter() {
            require(count > 0, Refusal::DeficitNotSupplied { value, edge: id })?;
        }
        Ok(left)
    }
}
