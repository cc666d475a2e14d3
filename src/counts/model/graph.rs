//! The control-flow graph with selects turned into branches, so that one rule serves phis and
//! selects alike.
//!
//! ```text
//!   incref a                    incref a
//!   x = select c, a, b    ⇒    x←a (   ) x←b
//!   decref x                    decref x
//! ```

use super::{Event, Function, Op};
use crate::model::{Block, Counts, Edge, Id, Inst, Lists, Move, Node, all};
use std::ops::Range;

/// What an edge is in the IR.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Via {
    Branch(Block, Block),
    /// The select that ends a group, and the value of its condition.
    Select(Inst, bool),
}

pub struct NodeFacts {
    pub block: Block,
    pub events: Range<usize>,
}

pub struct EdgeFacts {
    pub from: Node,
    pub to: Node,
    pub via: Via,
    /// Sorted by `to`.
    pub moves: Vec<Move>,
    /// Every path from here returns an error.
    pub fails: bool,
    /// Some path from here may return normally.
    pub returns: bool,
}

pub struct Graph {
    pub nodes: Vec<NodeFacts>,
    pub edges: Vec<EdgeFacts>,
    pub successors: Lists<Node>,
    pub predecessors: Lists<Node>,
    /// The reachable nodes, successors first.
    pub postorder: Vec<Node>,
    pub reachable: Vec<bool>,
    /// The first node of each block, and then the number of nodes.
    pub first: Vec<Node>,
}

impl Graph {
    pub fn new(function: &Function) -> Graph {
        let mut nodes = Vec::with_capacity(function.blocks.len() + function.selects.len());
        let mut first = Vec::with_capacity(function.blocks.len() + 1);
        for block in all::<Block>(function.blocks.len()) {
            first.push(Node::new(nodes.len()));
            let Range { mut start, end } = function.blocks[block].events;
            for at in (start..end).filter(|&at| matches!(function.events[at].op, Op::Select(_))) {
                nodes.push(NodeFacts { block, events: start..at });
                start = at + 1;
            }
            nodes.push(NodeFacts { block, events: start..end });
        }
        first.push(Node::new(nodes.len()));

        let mut edges =
            Vec::with_capacity(function.successors.total() + 2 * function.selects.len());
        let mut successors = Lists::with_capacity(nodes.len());
        let mut last_source = vec![None; function.blocks.len()];
        for from in all::<Node>(nodes.len()) {
            let NodeFacts { block, ref events } = nodes[from];
            let start = edges.len();
            let mut link = |to, via, mut moves: Vec<Move>, fails| {
                moves.sort_unstable_by_key(|each| each.to);
                edges.push(EdgeFacts { from, to, via, moves, fails, returns: false });
            };
            if let Some(event) =
                function.events[..function.blocks[block].events.end].get(events.end)
                && let Op::Select(group) = event.op
            {
                for (moves, arm) in function.selects[group as usize].iter().zip([true, false]) {
                    link(Node(from.0 + 1), Via::Select(event.inst, arm), moves.clone(), false);
                }
            } else {
                for &to in function.successors.of(block) {
                    if last_source[to].replace(block) != Some(block) {
                        let key = (block, to);
                        let phis =
                            &function.phis[function.phis.partition_point(|phi| phi.0 < key)..];
                        let moves =
                            phis.iter().take_while(|phi| phi.0 == key).map(|phi| phi.1).collect();
                        link(
                            first[to],
                            Via::Branch(block, to),
                            moves,
                            function.failing.binary_search(&key).is_ok(),
                        );
                    }
                }
            }
            successors.push(edges[start..].iter().map(|edge| edge.to));
        }

        let mut reachable = vec![false; nodes.len()];
        let postorder = successors.postorder([Node(0)], &mut reachable);
        let predecessors = successors.reversed();
        let mut graph =
            Graph { nodes, edges, successors, predecessors, postorder, reachable, first };
        graph.find_returning_edges(function);
        graph
    }

    fn find_returning_edges(&mut self, function: &Function) {
        let fails = |from: Node, to: Node| {
            let key = (self.nodes[from].block, self.nodes[to].block);
            self.first[key.1] == to && function.failing.binary_search(&key).is_ok()
        };
        let mut returns: Vec<bool> = all(self.nodes.len()).map(|node| self.is_exit(node)).collect();
        let mut stack = Vec::with_capacity(returns.len());
        stack.extend(all::<Node>(returns.len()).filter(|&node| returns[node]));
        while let Some(to) = stack.pop() {
            for &from in self.predecessors.of(to) {
                if !returns[from] && !fails(from, to) {
                    returns[from] = true;
                    stack.push(from);
                }
            }
        }
        for edge in &mut self.edges {
            edge.returns = !edge.fails && returns[edge.to];
        }
    }

    pub fn leaving(&self, node: Node) -> impl Iterator<Item = (Edge, &EdgeFacts)> {
        self.successors.span(node).map(|at| (Edge::new(at), &self.edges[at]))
    }

    /// The events of `node`, in the function that this graph was made of.
    pub fn events<'a>(&self, function: &'a Function, node: Node) -> &'a [Event] {
        &function.events[self.nodes[node].events.clone()]
    }

    pub fn is_exit(&self, node: Node) -> bool {
        self.successors.of(node).is_empty()
    }

    /// The nodes of a block, in order.
    pub fn nodes_of(&self, block: Block) -> impl DoubleEndedIterator<Item = Node> + use<> {
        (self.first[block].0..self.first[block.index() + 1].0).map(Node)
    }
}

impl EdgeFacts {
    /// What the source calls the value that the target calls `value`.
    pub fn source_of(&self, value: super::Val) -> super::Val {
        self.moves
            .binary_search_by_key(&value, |each| each.to)
            .map_or(value, |at| self.moves[at].from)
    }

    /// Counts at the target, in the source's terms.
    pub fn pull(&self, counts: &Counts) -> Counts {
        if self.moves.is_empty() {
            return counts.clone();
        }
        counts.iter().map(|(value, count)| (self.source_of(value), count)).collect()
    }
}
