//! The checker's own arithmetic, so that it shares none with the passes.

use crate::counts::model::{EdgeFacts, Function, Graph};
use crate::model::{Counts, Edge, Id, Refusal, Val, Verdict, require};
use std::collections::BTreeMap;

/// A count for each value, or for each web. It holds no zero, and nothing for null, whose id is 0.
#[derive(Clone)]
pub struct Tally<K = Val>(BTreeMap<K, i32>);

impl<K> Default for Tally<K> {
    fn default() -> Self {
        Tally(BTreeMap::new())
    }
}

impl Tally {
    /// A claim about an edge's target, in terms of its source.
    pub fn before(edge: &EdgeFacts, counts: &Counts) -> Tally {
        Tally::sum(counts.iter().map(|(value, count)| (edge.source_of(value), count)))
    }

    /// As `before`.
    pub fn pulled(&self, edge: &EdgeFacts) -> Tally {
        Tally::sum(self.iter().map(|(value, count)| (edge.source_of(value), count)))
    }

    /// With each count raised to the one in `other`.
    pub fn raised_to(mut self, other: &Tally) -> Tally {
        other.iter().for_each(|(value, count)| self.set(value, count.max(self.get(value))));
        self
    }
}

impl<K: Id + Ord> Tally<K> {
    pub fn of(counts: &Counts<K>) -> Self {
        Tally::sum(counts.iter())
    }

    /// Builds the map in one go, which is several times as fast as an `add` for each term.
    fn sum(terms: impl Iterator<Item = (K, i32)>) -> Self {
        let mut terms = Vec::from_iter(terms);
        terms.sort_unstable();
        let runs = terms.chunk_by(|one, next| one.0 == next.0);
        let sums = runs.map(|run| (run[0].0, run.iter().map(|term| term.1).sum()));
        Tally(sums.filter(|&(id, count)| count != 0 && id.index() != 0).collect())
    }

    pub fn iter(&self) -> impl Iterator<Item = (K, i32)> {
        self.0.iter().map(|(&id, &count)| (id, count))
    }

    pub fn get(&self, id: K) -> i32 {
        self.0.get(&id).copied().unwrap_or(0)
    }

    pub fn set(&mut self, id: K, count: i32) {
        if count == 0 || id.index() == 0 {
            self.0.remove(&id);
        } else {
            self.0.insert(id, count);
        }
    }

    pub fn add(&mut self, id: K, step: i32) {
        self.set(id, self.get(id) + step);
    }

    /// Lowers each count to the one in `other`.
    pub fn limit_to(&mut self, other: &Self) {
        self.0.retain(|&id, count| {
            *count = other.get(id).min(*count);
            *count != 0
        });
    }
}

/// The refops of one kind that a plan puts on each edge.
pub struct Inserted(BTreeMap<Edge, Tally>);

impl Inserted {
    pub fn new(function: &Function, graph: &Graph, refops: &[(Edge, Val)]) -> Verdict<Inserted> {
        let mut edges = BTreeMap::<Edge, Tally>::new();
        for &(edge, value) in refops {
            let exists = edge.index() < graph.edges.len();
            require(exists && function.can_insert, Refusal::CannotInsert { value, edge })?;
            edges.entry(edge).or_default().add(value, 1);
        }
        Ok(Inserted(edges))
    }

    pub fn on(&self, edge: Edge) -> impl Iterator<Item = (Val, i32)> {
        self.0.get(&edge).into_iter().flat_map(Tally::iter)
    }
}
