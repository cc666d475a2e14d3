//! A function as its error paths see it, and a plan to release what they would leak.

use super::{EdgeFacts, Function, Graph, Op, Origin, Ownership, Values, Via, landings};
use crate::model::{Block, Edge, Node, Reason, Table, Val, WebId};

/// Facts about one value on one edge, sorted.
pub type OnEdges = Vec<((Block, Block), Val)>;

pub struct Unwinding {
    /// Here every new object is counted, even without a refop. A copied web is opaque. A give of
    /// what was not loaded is a `Return`, so that it is due like one.
    pub function: Function,
    /// The blocks that end in a plain return. Sorted.
    pub returns: Vec<Block>,
    /// The entry block returns an error.
    pub fails_at_once: bool,
    /// The value is null: its allocation, or the call that makes it, has failed.
    pub nulls: OnEdges,
    /// The object has lost its storage in a failed resize, so its destructor must never run.
    pub spoilt: OnEdges,
    /// The webs whose memory something may use without counting it, and by `Block`, whether that
    /// may have begun.
    pub exposed: Table<WebId, bool>,
    pub after_exposure: Vec<bool>,
}

/// The part of a function that leads only to errors.
pub struct Doom {
    /// Whether each node is *doomed*: no run that passes it returns normally.
    pub nodes: Vec<bool>,
    /// The webs with an incref in a doomed node, which no normal path shows to be for the function.
    unwitnessed: Table<WebId, bool>,
    /// By `Node`: whether any such incref may have run by its end.
    after_incref: Vec<bool>,
}

impl Doom {
    /// Whether an incref of `value` on an error path to the end of `node` may make up for a reference
    /// that is gone: one that has put the function `in_debt`, or that a copy has taken unseen. Neither
    /// can be of a fresh object that nothing else points to.
    pub fn is_unsure(&self, values: &Values, node: Node, value: Val, in_debt: bool) -> bool {
        let may_be_copied = values.web(value).escaped && values.may_be(value, Origin::Borrowed);
        let may_be_owed = in_debt && (values.web(value).shared || !values.is_plain(value));
        self.after_incref[node]
            && self.unwitnessed[values.web_id(value)]
            && (may_be_owed || may_be_copied)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Cleanup {
    /// Decrefs to put on edges.
    pub on_edges: Vec<(Edge, Val)>,
    /// Decrefs to put at the end of a node that returns.
    pub at_exits: Vec<(Node, Val)>,
    /// The spoilt objects to keep for ever, from each edge on.
    pub pins: Vec<(Edge, Val)>,
    /// In a doomed node, its forward count holds only what was also due on the way in.
    pub ownership: Ownership,
    /// Why the plan is empty, if the function is past a limit.
    pub gave_up: Option<Reason>,
}

impl Cleanup {
    pub fn is_empty(&self) -> bool {
        self.on_edges.is_empty() && self.at_exits.is_empty() && self.pins.is_empty()
    }

    /// How many refops it adds.
    pub fn size(&self, graph: &Graph) -> usize {
        landings::size(graph, &self.pins, &self.on_edges) + self.at_exits.len()
    }
}

impl Unwinding {
    pub fn new(function: Function, returns: Vec<Block>) -> Unwinding {
        let (fails_at_once, nulls, spoilt, exposed) = Default::default();
        let after_exposure = vec![false; function.blocks.len()];
        Unwinding { function, returns, fails_at_once, nulls, spoilt, exposed, after_exposure }
    }

    /// Whether an error must leak `value`, from the end of `node` on.
    pub fn must_leak(&self, graph: &Graph, node: Node, value: Val) -> bool {
        self.after_exposure[graph.nodes[node].block]
            && self.exposed[self.function.values.web_id(value)]
    }

    pub fn doom(&self, graph: &Graph) -> Doom {
        let mut doomed = vec![true; graph.nodes.len()];
        let entry = Node(0);
        let may_return = graph.is_exit(entry) || graph.leaving(entry).any(|(_, edge)| edge.returns);
        let mut stack = Vec::from_iter((may_return && !self.fails_at_once).then_some(entry));
        while let Some(node) = stack.pop() {
            if std::mem::take(&mut doomed[node]) {
                stack.extend(graph.leaving(node).filter(|it| it.1.returns).map(|it| it.1.to));
            }
        }
        let (mut unwitnessed, mut increfing) = (Table::new(), Vec::new());
        for &node in graph.postorder.iter().filter(|&&node| doomed[node]) {
            for event in graph.events(&self.function, node) {
                if let Op::Incref(value) = event.op {
                    unwitnessed[self.function.values.web_id(value)] = true;
                    increfing.push(node);
                }
            }
        }
        let mut after_incref = vec![false; graph.nodes.len()];
        graph.successors.postorder(increfing, &mut after_incref);
        Doom { nodes: doomed, unwitnessed, after_incref }
    }

    pub fn returns_from(&self, graph: &Graph, node: Node) -> bool {
        graph.is_exit(node) && self.returns.binary_search(&graph.nodes[node].block).is_ok()
    }
}

/// The values that `facts` name on `edge`.
pub fn on_edge<'a>(facts: &'a OnEdges, edge: &EdgeFacts) -> impl Iterator<Item = Val> + use<'a> {
    let key = match edge.via {
        Via::Branch(from, to) => Some((from, to)),
        Via::Select(..) => None,
    };
    let start = facts.partition_point(|fact| Some(fact.0) < key);
    facts[start..].iter().take_while(move |fact| Some(fact.0) == key).map(|fact| fact.1)
}
