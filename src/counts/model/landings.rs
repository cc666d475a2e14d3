//! Lays out the refops that go on edges, so that the edges into one block share what they can.
//!
//! ```text
//!   e1: a b c       e1 ─▶ c ─▶ b ─▶ a ─▶ target
//!   e2: a b     ⇒   e2 ───────┘    │
//!   e3: a           e3 ────────────┘
//! ```

use super::{Graph, Op, Via};
use crate::model::{Edge, Node, Val};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// A new block.
#[derive(Debug, PartialEq, Eq)]
pub struct Landing {
    /// In the order in which they run.
    pub refops: Vec<Op>,
    /// The landing that comes next, which is an earlier one in the list, or `None` for the target.
    pub onward: Option<usize>,
}

/// The landings before one node.
#[derive(Debug, PartialEq, Eq)]
pub struct Landings {
    pub target: Node,
    pub landings: Vec<Landing>,
    /// Each edge, and the landing at which it enters.
    pub entries: Vec<(Edge, usize)>,
}

/// Of two refops on an edge, the lesser runs later.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Kind {
    Decref,
    Incref,
}

/// A refop, and how many equal ones its edge has before it.
type Refop = (Kind, Val, u32);

/// For the edges that are branches. On each, the increfs run before the decrefs.
pub fn lay_out(graph: &Graph, increfs: &[(Edge, Val)], decrefs: &[(Edge, Val)]) -> Vec<Landings> {
    let mut targets = BTreeMap::<Node, BTreeMap<Edge, Vec<Refop>>>::new();
    for (kind, refops) in [(Kind::Incref, increfs), (Kind::Decref, decrefs)] {
        for run in refops.chunk_by(|one, next| one.0 == next.0) {
            let edge = run[0].0;
            if let Via::Branch(..) = graph.edges[edge].via {
                let edges = targets.entry(graph.edges[edge].to).or_default();
                edges.entry(edge).or_default().extend(run.iter().map(|each| (kind, each.1, 0)));
            }
        }
    }
    targets.into_iter().map(|(target, edges)| share(target, edges)).collect()
}

/// How many refops `lay_out` and the selects need in all.
pub fn size(graph: &Graph, increfs: &[(Edge, Val)], decrefs: &[(Edge, Val)]) -> usize {
    let on_selects =
        increfs.iter().filter(|each| matches!(graph.edges[each.0].via, Via::Select(..)));
    let trees = lay_out(graph, increfs, decrefs);
    let landings = trees.iter().flat_map(|tree| &tree.landings);
    on_selects.count() + landings.map(|landing| landing.refops.len()).sum::<usize>()
}

/// Builds a trie from the target backwards, with the commonest refops nearest to it.
fn share(target: Node, mut edges: BTreeMap<Edge, Vec<Refop>>) -> Landings {
    let mut popularity = FxHashMap::<Refop, usize>::default();
    for refops in edges.values_mut() {
        refops.sort_unstable();
        for equals in refops.chunk_by_mut(|one, next| one == next) {
            equals.iter_mut().zip(0..).for_each(|(refop, repeat)| refop.2 = repeat);
        }
        refops.iter().for_each(|&refop| *popularity.entry(refop).or_default() += 1);
    }

    let mut known = FxHashMap::<(Option<usize>, Refop), usize>::default();
    // Each node's refop, the node after it, and how many ways lead into it.
    let mut trie: Vec<(Refop, Option<usize>, usize)> = Vec::new();
    let mut entries = Vec::new();
    for (&edge, refops) in &mut edges {
        refops.sort_by_cached_key(|&refop| {
            (refop.0, Reverse((popularity[&refop], refop.1)), refop.2)
        });
        let mut onward = None;
        for &refop in &*refops {
            onward = Some(*known.entry((onward, refop)).or_insert_with(|| {
                onward.into_iter().for_each(|next: usize| trie[next].2 += 1);
                trie.push((refop, onward, 0));
                trie.len() - 1
            }));
        }
        entries.extend(onward.map(|first| (edge, first)));
        onward.into_iter().for_each(|first| trie[first].2 += 1);
    }

    // A node with one way in is in the same block as the node before it.
    let (mut landings, mut landing_of) = (Vec::<Landing>::new(), Vec::<usize>::new());
    for &((kind, value, _), onward, _) in &trie {
        let at = match onward {
            Some(next) if trie[next].2 == 1 => landing_of[next],
            _ => {
                let onward = onward.map(|next| landing_of[next]);
                landings.push(Landing { refops: Vec::new(), onward });
                landings.len() - 1
            }
        };
        landings[at].refops.push(if kind == Kind::Incref {
            Op::Incref(value)
        } else {
            Op::Decref(value)
        });
        landing_of.push(at);
    }
    landings.iter_mut().for_each(|landing| landing.refops.reverse());
    entries.iter_mut().for_each(|entry| entry.1 = landing_of[entry.1]);
    Landings { target, landings, entries }
}
