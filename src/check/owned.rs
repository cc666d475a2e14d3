//! Verifies a plan's claims about the references that the function holds.
//!
//! Each claim on entry to a node must follow from the claims of its neighbours. A claim may be
//! lower than the truth, never higher.

use super::{Checked, Tally, require};
use crate::model::{
    Counts, EdgeFacts, Function, Graph, NULL, Node, Op, Origin, Ownership, Val, Values,
};
use std::collections::{BTreeMap, BTreeSet};

/// The two counts at one point of a node.
pub struct Owned<'a> {
    values: &'a Values,
    claims: Option<&'a Ownership>,
    forward: Tally,
    backward: Tally,
    /// For each event still to pass, last first: the backward count of its value after it.
    backward_after: Vec<i32>,
}

fn value_of(op: Op) -> Val {
    match op {
        Op::Incref(value)
        | Op::Decref(value)
        | Op::Define(value)
        | Op::Give(value)
        | Op::Return(value) => value,
        Op::Select(_) | Op::Release | Op::Barrier => NULL,
    }
}

/// Nothing is held on entry, and each anchored value is always one of its anchors, or null.
pub fn check_start(values: &Values, graph: &Graph, claims: &Ownership) -> Checked {
    require(claims.forward[0].is_empty(), "a reference held on entry")?;
    let mut merges = BTreeMap::<Val, (Node, BTreeSet<Val>)>::new();
    for edge in graph.edges.iter().filter(|edge| graph.reachable[edge.from]) {
        for each in &edge.moves {
            merges.entry(each.to).or_insert((edge.to, BTreeSet::new())).1.insert(each.from);
        }
    }
    for (&value, anchors) in &claims.anchors {
        let (mut stack, mut seen) = (vec![value], BTreeSet::from([value]));
        while let Some(merge) = stack.pop() {
            let (node, operands) =
                merges.get(&merge).ok_or("a value that is not always one of its anchors")?;
            // Being held on entry proves that an anchor's definition dominates the merge.
            let older = |anchor: &Val| {
                values.origin(*anchor) == Origin::Lent
                    || claims.forward[*node].get(*anchor) > 0
                        && merges.get(anchor).is_none_or(|own| own.0 != *node)
            };
            require(anchors.iter().all(older), "an anchor that may be defined again")?;
            stack.extend(operands.iter().filter(|&&operand| {
                operand != NULL && !anchors.contains(&operand) && seen.insert(operand)
            }));
        }
    }
    Ok(())
}

impl<'a> Owned<'a> {
    pub fn on_entry(
        function: &'a Function,
        graph: &Graph,
        claims: Option<&'a Ownership>,
        node: Node,
    ) -> Checked<Self> {
        let (forward, backward) = Default::default();
        let mut owned = Owned {
            values: &function.values,
            claims,
            forward,
            backward,
            backward_after: Vec::new(),
        };
        let Some(claims) = claims else { return Ok(owned) };
        owned.forward = Tally::of(&claims.forward[node]);

        let onward = graph.leaving(node).filter(|(_, edge)| edge.returns);
        let mut onward = onward.map(|(_, edge)| Tally::before(edge, &claims.backward[edge.to]));
        owned.backward = onward.next().unwrap_or_default();
        for other in onward {
            owned
                .backward
                .0
                .iter_mut()
                .for_each(|(&value, count)| *count = other.get(value).min(*count));
        }
        for event in function.events[graph.nodes[node].events.clone()].iter().rev() {
            let after = owned.backward.get(value_of(event.op));
            owned.backward_after.push(after);
            if let Op::Incref(value) = event.op
                && value != NULL
                && after == 0
                && function.blocks[graph.nodes[node].block].heap.is_none()
            {
                require(
                    claims.repaying.contains(&function.values.web_id(value)),
                    "an incref that may repay a debt is not declared",
                )?;
            }
            let before = match event.op {
                Op::Decref(_) | Op::Return(_) => after + 1,
                Op::Incref(_) => (after - 1).max(0),
                Op::Define(_) => 0,
                _ => after,
            };
            owned.backward.set(value_of(event.op), before);
        }
        let follows = claims.backward[node]
            .iter()
            .all(|(value, count)| (0..=owned.backward.get(value)).contains(&count));
        require(follows, "more is claimed than is still to be released")?;
        Ok(owned)
    }

    pub fn pass(&mut self, op: Op) {
        let (value, Some(after)) = (value_of(op), self.backward_after.pop()) else { return };
        self.backward.set(value, after);
        let held = self.forward.get(value);
        match op {
            _ if value == NULL => {}
            Op::Define(_) => self.forward.set(
                value,
                i32::from(matches!(self.values.origin(value), Origin::Fresh | Origin::Result)),
            ),
            Op::Incref(_) => self.forward.add(value, i32::from(held > -Counts::CAP)),
            _ => self.forward.add(if held > 0 { value } else { self.values.web_id(value) }, -1),
        }
    }

    pub fn acquired(&self, value: Val) -> i32 {
        let web = self.values.web_id(value);
        let debt = if web == value { 0 } else { self.forward.get(web) };
        // A debt at the cap stands for any larger one.
        if self.values.web(value).opaque || debt <= -Counts::CAP {
            -1
        } else {
            self.forward.get(value) + debt
        }
    }

    fn count(&self, value: Val) -> i32 {
        self.acquired(value).min(self.backward.get(value))
    }

    /// Whether a web has given up more than it acquired, and may make up for that later.
    pub fn is_overdrawn(&self) -> bool {
        let mut webs = Tally::default();
        self.forward
            .0
            .iter()
            .for_each(|(&value, &count)| webs.add(self.values.web_id(value), count));
        let in_debt = |web: &Val| webs.get(*web) < 0 || self.forward.get(*web) <= -Counts::CAP;
        let mut touched = self.forward.0.keys().map(|&value| self.values.web_id(value));
        self.claims.is_some_and(|claims| {
            touched.any(|web| in_debt(&web) && claims.repaying.contains(&web))
        })
    }

    /// Whether `value` outlives any release here, when it is short of `deficit` references.
    pub fn survives(&self, value: Val, deficit: i32) -> bool {
        let lent = |each| {
            // The stores of a web that is not counted are not among the events.
            let stored_unseen = !self.values.web(each).counted && self.values.web(each).escaped;
            self.values.origin(each) == Origin::Lent && self.acquired(each) >= 0 && !stored_unseen
        };
        let anchors = self.claims.and_then(|claims| claims.anchors.get(&value));
        let anchored = lent(value)
            || anchors.is_some_and(|anchors| {
                anchors.iter().all(|&anchor| self.count(anchor) > 0 || lent(anchor))
            });
        deficit < self.count(value) + i32::from(anchored)
    }

    /// The target claims no more than there is, and forgets no debt.
    pub fn check_edge(&self, edge: &EdgeFacts) -> Checked {
        let Some(claims) = self.claims else { return Ok(()) };
        let claimed = Tally::before(edge, &claims.forward[edge.to]);
        let mut values = claimed.0.keys().chain(self.forward.0.keys());
        let follows =
            values.all(|&value| claimed.get(value) <= self.forward.get(value).max(-Counts::CAP));
        let debts = claims.forward[edge.to].iter().all(|(value, count)| {
            match self.values.web_id(value) == value {
                true => count < 0 || (value.0 as usize) < self.values.len(),
                false => count > 0,
            }
        });
        require(follows && debts, "more is claimed than was acquired")
    }
}
