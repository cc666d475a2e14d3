//! The backward count: the references that are *due* to be given up on every normal continuation.

use crate::counts::analysis::solve;
use crate::counts::model::{Event, Function, Graph, Op};
use crate::model::{Budget, CAP, Counts, Node, OverBudget, Table, WebId, table};
use rustc_hash::FxHashSet;

/// The count on entry to each node.
pub fn count(
    function: &Function,
    graph: &Graph,
    budget: &Budget,
) -> Result<Table<Node, Counts>, OverBudget> {
    let mut entry: Table<Node, Counts> = table(graph.nodes.len());
    let mut known = vec![false; graph.nodes.len()];
    solve(graph, graph.postorder.iter(), budget, |node, pending| {
        let onward = || graph.leaving(node).filter(|(_, edge)| edge.returns);
        if onward().next().is_some() && !onward().any(|(_, edge)| known[edge.to]) {
            return Ok(());
        }
        let mut due = least_onward(graph, &entry, node, |next| known[next]);
        budget.carry(due.len())?;
        for event in graph.events(function, node).iter().rev() {
            step_back(event.op, &mut due);
            budget.carry(due.len())?;
        }
        if !std::mem::replace(&mut known[node], true) || entry[node] != due {
            entry[node] = due;
            pending.mark_all(&graph.predecessors, node);
        }
        Ok(())
    })?;
    Ok(entry)
}

/// The most that any path gives up from the entry of each node, by a give too. It bounds nothing,
/// but tells a phi what to take over, even on an error path.
pub fn most_given_up(
    function: &Function,
    graph: &Graph,
    budget: &Budget,
) -> Result<Table<Node, Counts>, OverBudget> {
    let mut entry: Table<Node, Counts> = table(graph.nodes.len());
    if function.phis.is_empty() && function.selects.is_empty() {
        return Ok(entry);
    }
    solve(graph, graph.postorder.iter(), budget, |node, pending| {
        let onward = graph.leaving(node).map(|(_, edge)| edge.pull(&entry[edge.to]));
        let mut most = onward.reduce(|a, b| a.combine(&b, i32::max)).unwrap_or_default();
        most.update(|_, count| count.min(CAP));
        budget.carry(most.len())?;
        for event in graph.events(function, node).iter().rev() {
            match event.op {
                Op::Give(value) => most.bump(value, 1),
                op => step_back(op, &mut most),
            }
            budget.carry(most.len())?;
        }
        if entry[node] != most {
            entry[node] = most;
            pending.mark_all(&graph.predecessors, node);
        }
        Ok(())
    })?;
    Ok(entry)
}

pub fn step_back(op: Op, due: &mut Counts) {
    match op {
        Op::Decref(value) | Op::Return(value) => due.bump(value, 1),
        Op::Incref(value) => due.bump(value, -1),
        Op::Define(value) => due.set(value, 0),
        _ => {}
    }
}

/// The count at the end of `node`.
pub fn due_after(graph: &Graph, entry: &Table<Node, Counts>, node: Node) -> Counts {
    least_onward(graph, entry, node, |_| true)
}

/// The least count among the `known` successors by which `node` may return normally.
fn least_onward(
    graph: &Graph,
    entry: &Table<Node, Counts>,
    node: Node,
    known: impl Fn(Node) -> bool,
) -> Counts {
    let onward = graph.leaving(node).filter(|(_, edge)| edge.returns && known(edge.to));
    let counts = onward.map(|(_, edge)| edge.pull(&entry[edge.to]));
    let mut least = counts.reduce(|a, b| a.combine(&b, i32::min)).unwrap_or_default();
    least.update(|_, count| count.min(CAP));
    least
}

/// The webs with an incref, off the error paths, that no later decref matches.
pub fn repaying(
    function: &Function,
    graph: &Graph,
    entry: &Table<Node, Counts>,
) -> FxHashSet<WebId> {
    let mut webs = FxHashSet::default();
    for &node in &graph.postorder {
        let events = graph.events(function, node);
        if function.blocks[graph.nodes[node].block].heap.is_some()
            || !events.iter().any(Event::is_incref)
        {
            continue;
        }
        let mut due = due_after(graph, entry, node);
        for event in events.iter().rev() {
            if let Op::Incref(value) = event.op
                && due.get(value) == 0
            {
                webs.insert(function.values.web_id(value));
            }
            step_back(event.op, &mut due);
        }
    }
    webs
}
