//! Rule 3: only a leak is forgiven.
//!
//! A reference may be given up on an edge when every path from there returns an error; the
//! function has acquired the reference; no decref or store that may be of it runs later; and the
//! heap is not used after a later release. If its web has escaped, it must not be copied, the
//! normal paths must give the reference up too, and the heap must not be used at all. A cleanup is a
//! decref of such a reference, with no use of the heap after it.

use super::claims::Owned;
use super::deficits::Deficits;
use super::tally::{Inserted, Tally};
use crate::counts::model::{Function, Graph, HeapUse, Key, Op, Pruning};
use crate::model::{Edge, NULL, Node, Refusal, Val, Verdict, require};
use std::cell::LazyCell;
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
    /// By `Node`: the heap is never used from there on.
    quiet: Vec<bool>,
}

impl<'a> Leaks<'a> {
    pub fn new(
        function: &'a Function,
        graph: &'a Graph,
        plan: &'a Pruning,
        paybacks: &'a Inserted,
        cleanups: &'a Inserted,
    ) -> Self {
        let (endings, quiet) = (vec![None; graph.nodes.len()], vec![false; graph.nodes.len()]);
        Leaks { function, graph, plan, paybacks, cleanups, endings, quiet }
    }

    /// `owned` and `deficits` are at the start of the edge.
    pub fn check_edge(
        &self,
        edge: Edge,
        forgiven: &Tally,
        owned: &Owned,
        deficits: &Deficits,
    ) -> Verdict {
        let unsettled = LazyCell::new(|| owned.may_repay_debt());
        let check_leak = |value, count: i32| {
            let witnessed = count <= owned.due(value) && !*unsettled;
            self.check_leak(edge, value, owned.acquired(value) - count, witnessed)
        };
        for (value, _) in forgiven.iter() {
            check_leak(value, deficits.of(value))?;
        }
        for (value, count) in self.cleanups.on(edge) {
            let ending = check_leak(value, deficits.of(value) + count)?;
            require(!ending.uses_heap, Refusal::HeapUsedAfterCleanup { value, edge })?;
        }
        Ok(())
    }

    /// `remaining` is what the function still holds of `value` once the edge has given up its share.
    fn check_leak(
        &self,
        edge: Edge,
        value: Val,
        remaining: i32,
        witnessed: bool,
    ) -> Verdict<&Ending> {
        let (values, facts) = (&self.function.values, &self.graph.edges[edge]);
        require(facts.fails, Refusal::GivenUpOnNormalEdge { value, edge })?;
        let is_own = !values.web(value).escaped
            || witnessed && !values.web(value).copied && self.quiet[facts.to];
        require(is_own, Refusal::GivenUpEscaped { value, edge })?;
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
        self.quiet[node] = self.heap_before_quiet(node) == Some(HeapUse::Never);
    }

    /// How `node` uses the heap, if nothing after it does.
    pub fn heap_before_quiet(&self, node: Node) -> Option<HeapUse> {
        let Leaks { function, graph, .. } = *self;
        function.blocks[graph.nodes[node].block].heap.filter(|_| {
            graph
                .leaving(node)
                .all(|(id, edge)| self.quiet[edge.to] && self.paybacks.on(id).next().is_none())
        })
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
                Op::Give(value) if value != NULL => {
                    _ = ending.released.insert(Key::Web(function.values.web_id(value)))
                }
                _ => {}
            }
        }
        ending.uses_heap |= heap != HeapUse::Never;
        (ending.released.len() <= MOST_KEYS).then_some(ending)
    }
}
