//! Rule 3: only a leak is forgiven.
//!
//! A reference may be given up on an edge when every path from there returns an error; the
//! function has acquired the reference, and nothing in its web has escaped; no decref that may be
//! of it runs later; and the heap is not used after a later release. A cleanup is a decref of such
//! a reference, with no use of the heap after it.

use super::tally::{Inserted, Tally};
use super::{Checked, Refusal, require};
use crate::model::{Edge, Function, Graph, HeapUse, Key, NULL, Node, Op, Pruning, Val};
use std::collections::BTreeSet;

/// Keeps the check linear; no pass relies on more.
const MOST_KEYS: usize = 64;

/// What happens between a point and the exit, when the heap is never used there after a release.
#[derive(Clone, Default)]
struct Ending {
    uses_heap: bool,
    released: BTreeSet<Key>,
}

pub struct Leaks<'a> {
    function: &'a Function,
    graph: &'a Graph,
    plan: &'a Pruning,
    paybacks: &'a Inserted,
    cleanups: &'a Inserted,
    /// By `Node`: its ending, if it is known to have one.
    endings: Vec<Option<Ending>>,
}

impl<'a> Leaks<'a> {
    pub fn new(
        function: &'a Function,
        graph: &'a Graph,
        plan: &'a Pruning,
        paybacks: &'a Inserted,
        cleanups: &'a Inserted,
    ) -> Self {
        Leaks { function, graph, plan, paybacks, cleanups, endings: vec![None; graph.nodes.len()] }
    }

    /// `really_held` tells what the function has acquired of a value, less the value's deficit.
    pub fn check_edge(
        &self,
        edge: Edge,
        forgiven: &Tally,
        really_held: impl Fn(Val) -> i32,
    ) -> Checked {
        for (value, _) in forgiven.iter() {
            self.check_leak(edge, value, really_held(value))?;
        }
        for (value, count) in self.cleanups.on(edge) {
            let ending = self.check_leak(edge, value, really_held(value) - count)?;
            require(!ending.uses_heap, Refusal::HeapUsedAfterCleanup { value, edge })?;
        }
        Ok(())
    }

    /// `remaining` is what the function still holds of `value` once the edge has given up its share.
    fn check_leak(&self, edge: Edge, value: Val, remaining: i32) -> Checked<&Ending> {
        let (values, facts) = (&self.function.values, &self.graph.edges[edge]);
        require(facts.fails, Refusal::GivenUpOnNormalEdge { value, edge })?;
        require(!values.web(value).escaped, Refusal::GivenUpEscaped { value, edge })?;
        require(remaining >= 0, Refusal::GivenUpUnacquired { value, edge })?;
        let ending =
            self.endings[facts.to].as_ref().ok_or(Refusal::GivenUpBeforeUse { value, edge })?;
        let untouched = values.keys(value).all(|key| !ending.released.contains(&key));
        require(untouched, Refusal::GivenUpBeforeDecref { value, edge })?;
        Ok(ending)
    }

    /// To be called for each node after its successors. A node in a loop gets no ending.
    pub fn record_ending(&mut self, node: Node) {
        self.endings[node] = self.ending(node);
    }

    fn ending(&self, node: Node) -> Option<Ending> {
        let Leaks { function, graph, plan, .. } = *self;
        let heap = function.blocks[graph.nodes[node].block].heap?;
        let mut ending = Ending::default();
        for (id, edge) in graph.leaving(node) {
            let onward = self.endings[edge.to].as_ref()?;
            let cleaned = self.cleanups.on(id).map(|(value, _)| function.values.web_id(value));
            ending.uses_heap |= onward.uses_heap || self.paybacks.on(id).next().is_some();
            ending.released.extend(onward.released.iter().copied().chain(cleaned.map(Key::Web)));
        }
        for event in graph.events(function, node).iter().filter(|event| !plan.dropped[event.inst]) {
            let used_later =
                ending.uses_heap || matches!(heap, HeapUse::Until(last) if event.inst < last);
            match event.op {
                Op::Decref(NULL) => {}
                Op::Decref(value) if !used_later => {
                    ending.released.extend(function.values.keys(value))
                }
                Op::Decref(_) | Op::Release => return None,
                _ => {}
            }
        }
        ending.uses_heap |= heap != HeapUse::Never;
        (ending.released.len() <= MOST_KEYS).then_some(ending)
    }
}
