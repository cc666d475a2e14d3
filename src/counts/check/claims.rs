//! Verifies a plan's claims about the references that the function holds.
//!
//! Each claim on entry to a node must follow from the claims of its neighbours. A count may be
//! claimed lower than it is and a debt higher, never the other way.

use super::tally::Tally;
use crate::counts::model::{EdgeFacts, Function, Graph, Op, Origin, Ownership, Values};
use crate::model::{CAP, Edge, NULL, Node, Refusal, Val, Verdict, WebId, require};
use std::collections::{BTreeMap, BTreeSet};

/// The two counts at one point of a node. Without claims, nothing is owned.
pub struct Owned<'a> {
    values: &'a Values,
    claims: Option<&'a Ownership>,
    forward: Tally,
    debts: Tally<WebId>,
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

/// Checks the claims that do not belong to one node.
pub fn check_start(values: &Values, graph: &Graph, claims: &Ownership) -> Verdict {
    let on_entry = &claims.forward[Node(0)];
    if let Some((value, _)) = on_entry.counts.iter().next() {
        return Err(Refusal::HeldOnEntry { value });
    }
    if claims.anchors.is_empty() { Ok(()) } else { check_anchors(values, graph, claims) }
}

/// Each anchored value is always one of its anchors, or null.
fn check_anchors(values: &Values, graph: &Graph, claims: &Ownership) -> Verdict {
    let mut merges = BTreeMap::<Val, (Node, BTreeSet<Val>)>::new();
    for edge in graph.edges.iter().filter(|edge| graph.reachable[edge.from]) {
        for each in &edge.moves {
            merges.entry(each.to).or_insert((edge.to, BTreeSet::new())).1.insert(each.from);
        }
    }
    // Being held on entry proves that an anchor's definition dominates the merge.
    let is_older = |anchor: Val, node: Node| {
        values.origin(anchor) == Origin::Lent
            || claims.forward[node].counts.get(anchor) > 0
                && merges.get(&anchor).is_none_or(|own| own.0 != node)
    };
    for (&value, anchors) in &claims.anchors {
        let (mut stack, mut seen) = (vec![value], BTreeSet::from([value]));
        while let Some(other) = stack.pop() {
            let &(node, ref operands) =
                merges.get(&other).ok_or(Refusal::NotAnchored { value, other })?;
            for &anchor in anchors {
                require(is_older(anchor, node), Refusal::AnchorNotOlder { value, anchor, node })?;
            }
            stack.extend(operands.iter().filter(|&&operand| {
                operand != NULL && !anchors.contains(&operand) && seen.insert(operand)
            }));
        }
    }
    Ok(())
}

/// The backward count at the end of `node`, by the claims of its successors.
fn due_after(graph: &Graph, claims: &Ownership, node: Node) -> Tally {
    let onward = graph.leaving(node).filter(|(_, edge)| edge.returns);
    let mut onward = onward.map(|(_, edge)| Tally::before(edge, &claims.backward[edge.to]));
    let mut least = onward.next().unwrap_or_default();
    onward.for_each(|other| least.limit_to(&other));
    least
}

impl<'a> Owned<'a> {
    pub fn on_entry(
        function: &'a Function,
        graph: &Graph,
        claims: Option<&'a Ownership>,
        node: Node,
    ) -> Verdict<Self> {
        let (forward, debts, backward, backward_after) = Default::default();
        let mut owned =
            Owned { values: &function.values, claims, forward, debts, backward, backward_after };
        if let Some(claims) = claims {
            owned.forward = Tally::of(&claims.forward[node].counts);
            // Claiming a debt below zero must not make up a reference.
            let debts = claims.forward[node].debts.iter();
            debts.for_each(|(web, debt)| owned.debts.set(web, debt.max(0)));
            owned.count_back(function, graph, claims, node)?;
        }
        Ok(owned)
    }

    /// Takes the backward count from the end of `node` to its entry, and checks the claim there.
    fn count_back(
        &mut self,
        function: &Function,
        graph: &Graph,
        claims: &Ownership,
        node: Node,
    ) -> Verdict {
        let on_error_path = function.blocks[graph.nodes[node].block].heap.is_some();
        self.backward = due_after(graph, claims, node);
        self.backward_after.reserve(graph.nodes[node].events.len());
        for event in graph.events(function, node).iter().rev() {
            let value = value_of(event.op);
            let after = self.backward.get(value);
            self.backward_after.push(after);
            if event.is_incref() && value != NULL && after == 0 && !on_error_path {
                let declared = claims.repaying.contains(&self.values.web_id(value));
                require(declared, Refusal::RepayingNotDeclared { value, event: event.inst })?;
            }
            let before = match event.op {
                Op::Decref(_) | Op::Return(_) => after + 1,
                Op::Incref(_) => (after - 1).max(0),
                Op::Define(_) => 0,
                _ => after,
            };
            self.backward.set(value, before);
        }
        claims.backward[node].iter().try_for_each(|(value, count)| {
            let follows = (0..=self.backward.get(value)).contains(&count);
            require(follows, Refusal::MoreThanDue { value, node })
        })
    }

    /// Takes both counts past the next event of the node.
    pub fn pass(&mut self, op: Op) {
        let (value, Some(after)) = (value_of(op), self.backward_after.pop()) else { return };
        if value == NULL {
            return;
        }
        self.backward.set(value, after);
        let web = self.values.web_id(value);
        // In a larger web, the debt may be another value's.
        let own_debt = if self.values.is_lone(value) { self.debts.get(web) } else { 0 };
        match op {
            Op::Define(_) => {
                let comes_owned =
                    matches!(self.values.origin(value), Origin::Fresh | Origin::Result);
                self.forward.set(value, comes_owned.into());
                self.debts.add(web, -own_debt);
            }
            Op::Incref(_) if own_debt >= CAP => {}
            Op::Incref(_) if own_debt > 0 => self.debts.add(web, -1),
            Op::Incref(_) => self.forward.add(value, 1),
            _ if self.forward.get(value) > 0 => self.forward.add(value, -1),
            _ => self.debts.add(web, 1),
        }
    }

    /// The forward count of `value`, less the debt of its web.
    pub fn acquired(&self, value: Val) -> i32 {
        let debt = self.debts.get(self.values.web_id(value));
        if self.values.web(value).opaque || debt >= CAP {
            -1
        } else {
            self.forward.get(value) - debt
        }
    }

    pub fn due(&self, value: Val) -> i32 {
        self.backward.get(value)
    }

    fn count(&self, value: Val) -> i32 {
        self.acquired(value).min(self.due(value))
    }

    pub fn has_debt(&self) -> bool {
        self.debts.iter().next().is_some()
    }

    /// Whether a web has more debt than references, and an incref that may yet repay it.
    pub fn may_repay_debt(&self) -> bool {
        let Some(claims) = self.claims else { return false };
        let mut debts =
            self.debts.iter().filter(|(web, _)| claims.repaying.contains(web)).peekable();
        if debts.peek().is_none() {
            return false;
        }
        let mut by_web = Tally::default();
        self.forward.iter().for_each(|(value, count)| by_web.add(self.values.web_id(value), count));
        debts.any(|(web, debt)| debt >= CAP || debt > by_web.get(web))
    }

    /// Whether `value` outlives any release here, when it has that `deficit`.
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
    pub fn check_edge(&self, id: Edge, edge: &EdgeFacts) -> Verdict {
        let Some(claims) = self.claims else { return Ok(()) };
        let claimed = &claims.forward[edge.to];
        // A claim below zero would hide another one on the same operand.
        if let Some((value, _)) = claimed.counts.iter().find(|&(_, count)| count < 0) {
            return Err(Refusal::MoreThanAcquired { value, edge: id });
        }
        for (value, count) in Tally::before(edge, &claimed.counts).iter() {
            require(
                count <= self.forward.get(value),
                Refusal::MoreThanAcquired { value, edge: id },
            )?;
        }
        self.debts.iter().try_for_each(|(web, debt)| {
            require(
                claimed.debts.get(web) >= debt.min(CAP),
                Refusal::DebtForgotten { web, edge: id },
            )
        })
    }
}
