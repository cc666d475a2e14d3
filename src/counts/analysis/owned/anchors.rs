//! Finds the phis and selects that are always one of a few older values, their *anchors*, or null.
//!
//! A value with a forward count on entry to a node is defined on every path to it. So it cannot be
//! defined again while a phi of that node still names its former self.

use crate::counts::model::{Graph, Held, Origin, Values};
use crate::model::{NULL, Node, Table, Val};
use rustc_hash::FxHashMap;

/// How many phis and selects may lie between a value and its anchors.
const REACH: usize = 16;

/// A phi or a select.
struct Merge {
    node: Node,
    /// Without null, and cut short once they are too many to follow.
    operands: Vec<Val>,
}

struct Search<'a> {
    values: &'a Values,
    forward: &'a Table<Node, Held>,
    merges: FxHashMap<Val, Merge>,
}

pub fn find(
    values: &Values,
    graph: &Graph,
    forward: &Table<Node, Held>,
) -> FxHashMap<Val, Vec<Val>> {
    let search = Search { values, forward, merges: merges(graph) };
    search.merges.keys().filter_map(|&merge| Some((merge, search.anchors_of(merge)?))).collect()
}

fn merges(graph: &Graph) -> FxHashMap<Val, Merge> {
    let mut merges = FxHashMap::default();
    for edge in graph.edges.iter().filter(|edge| graph.reachable[edge.from]) {
        for each in &edge.moves {
            let Merge { operands, .. } =
                merges.entry(each.to).or_insert(Merge { node: edge.to, operands: Vec::new() });
            if each.from != NULL && operands.len() <= REACH && !operands.contains(&each.from) {
                operands.push(each.from);
            }
        }
    }
    merges
}

impl Search<'_> {
    /// Whether `value` is defined on every path to `merge`, and before it.
    fn is_older(&self, value: Val, merge: Val) -> bool {
        let node = self.merges[&merge].node;
        self.values.origin(value) == Origin::Lent
            || self.forward[node].counts.get(value) > 0
                && self.merges.get(&value).is_none_or(|own| own.node != node)
    }

    fn anchors_of(&self, start: Val) -> Option<Vec<Val>> {
        let (mut passed, mut found) = (vec![start], Vec::new());
        for at in 0.. {
            let Some(merge) = passed.get(at) else { break };
            for &operand in &self.merges.get(merge)?.operands {
                let list = if self.is_older(operand, start) { &mut found } else { &mut passed };
                if !list.contains(&operand) {
                    list.push(operand);
                }
            }
            if passed.len() + found.len() > REACH {
                return None;
            }
        }
        let sound =
            passed.iter().all(|&merge| found.iter().all(|&anchor| self.is_older(anchor, merge)));
        sound.then_some(found)
    }
}
