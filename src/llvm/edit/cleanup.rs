//! Puts a cleanup's refops on the error paths.

use super::pruning::{Inserter, Purpose, freeze_conditions};
use crate::llvm::copies;
use crate::llvm::read::Reading;
use crate::model::{Changed, Cleanup, Graph, Op};

pub fn apply(reading: &Reading, plan: &Cleanup) -> Changed {
    copies::mark_cleaned(reading.function, plan.gave_up);
    if reading.needs_leaks() {
        reading.function.set_attribute(copies::NEEDS_LEAKS, "");
    }
    if plan.is_empty() {
        return Changed::Nothing;
    }
    copies::restamp(reading.function);
    let (view, handles) = reading.unwinding_in_full().expect(super::CHECKED);
    let graph = &Graph::new(&view.function);
    let released = plan.on_edges.iter().map(|it| it.1).chain(plan.at_exits.iter().map(|it| it.1));
    freeze_conditions(&view.function, handles, released);
    let inserter = Inserter { llvm: reading.function, graph, handles, purpose: Purpose::Cleanup };
    let changed = inserter.on_branches(&plan.pins, &plan.on_edges);
    for &(node, value) in &plan.at_exits {
        inserter.emit(handles.blocks[graph.nodes[node].block].end(), &[Op::Decref(value)]);
    }
    changed
}
