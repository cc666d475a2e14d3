//! Rule 3: what may be given up on the way to an error exit.

use super::{Checked, Checker, require};
use crate::model::{EdgeFacts, HeapUse, NULL, Node, Op, Val};
use std::collections::BTreeSet;

/// Keeps the check linear; no planner relies on more.
const MOST_WEBS: usize = 64;

/// A way to the exit on which the heap is never used after a release.
#[derive(Clone, Default)]
pub struct Future {
    pub uses_heap: bool,
    released_webs: BTreeSet<Val>,
}

impl Checker<'_> {
    /// `remaining` is what the function still holds of `value` once this edge has given up its share.
    pub(super) fn check_leak(&self, edge: &EdgeFacts, value: Val, remaining: i32) -> Checked {
        let values = &self.function.values;
        require(edge.fails, "a reference is given up on an edge that may return normally")?;
        require(!values.web(value).escaped, "an escaped reference is given up")?;
        require(remaining >= 0, "a reference is given up that was not acquired")?;
        let future = self.futures[edge.to]
            .as_ref()
            .ok_or("a reference is given up before a release and a use")?;
        require(
            values.keys(value).all(|key| !future.released_webs.contains(&key)),
            "a reference is given up before its decref",
        )
    }

    pub(super) fn future(&self, node: Node) -> Option<Future> {
        let (function, facts) = (self.function, &self.graph.nodes[node]);
        let heap = function.blocks[facts.block].heap?;
        let mut future = Future::default();
        for (id, edge) in self.graph.leaving(node) {
            let onward = self.futures[edge.to].as_ref()?;
            future.uses_heap |= onward.uses_heap || self.paybacks.on(id).next().is_some();
            future.released_webs.extend(&onward.released_webs);
            future
                .released_webs
                .extend(self.cleanups.on(id).map(|(value, _)| function.values.web_id(value)));
        }
        for event in function.events[facts.events.clone()]
            .iter()
            .filter(|event| !self.plan.dropped[event.inst])
        {
            let used_later =
                future.uses_heap || matches!(heap, HeapUse::Until(last) if event.inst < last);
            match event.op {
                Op::Decref(NULL) => {}
                Op::Decref(value) if !used_later => {
                    future.released_webs.extend(function.values.keys(value))
                }
                Op::Decref(_) | Op::Release => return None,
                _ => {}
            }
        }
        future.uses_heap |= heap != HeapUse::Never;
        (future.released_webs.len() <= MOST_WEBS).then_some(future)
    }
}
