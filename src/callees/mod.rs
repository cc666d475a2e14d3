//! What a call may do, from the callee's body.
//!
//! A callee is harmless when it never lowers an existing object's count below what it was on
//! entry: each of its decrefs cancels an incref of its own, or frees a fresh object that owns
//! nothing.

use crate::analysis::owned;
use crate::model::{Budget, Counts, Function, Graph, NULL, Op, Origin, Val};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Claim {
    /// The pointer is not kept.
    #[default]
    Borrows,
    /// The pointer may be kept or returned, but with a reference that the callee acquires.
    Shares,
    /// One of the caller's references may be taken.
    Takes,
}

/// The default is the best case, from which the search for a recursive function's summary starts.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    pub releases: bool,
    /// By parameter.
    pub claims: Vec<Claim>,
    /// The offsets in the result that hold null or a fresh object, to which nothing else points.
    pub fresh: Vec<i64>,
    /// It returns an object that it increfs, which a caller may well release at once.
    pub increfs_result: bool,
    /// It increfs anything at all.
    pub increfs: bool,
    /// The parameters that it increfs.
    pub increfed: Vec<usize>,
}

/// How a function's values meet its callers.
#[derive(Default)]
pub struct Interface {
    /// The pointers in each parameter.
    pub parameters: Vec<Vec<Val>>,
    /// The pointers stored in the result, at the offsets where we see every store.
    pub results: Vec<(i64, Val)>,
}

pub fn summarise(function: &Function, interface: &Interface) -> Option<Summary> {
    let values = &function.values;
    let mut releases = function.events.iter().any(|event| event.op == Op::Release);
    // The webs in which an argument may be short of a reference at a release or an exit.
    let mut short = vec![false; values.web_count()];
    let arguments: Vec<Val> = interface
        .parameters
        .iter()
        .flatten()
        .copied()
        .filter(|&each| values.web(each).counted)
        .collect();

    if function.events.iter().any(|event| event.is_incref() || event.is_decref()) {
        let (graph, budget) = (Graph::new(function), Budget::of(function));
        let ownership = owned::analyse(function, &graph, &budget)?;
        let mut note_shortage = |held: &Counts| {
            arguments.iter().for_each(|&each| {
                short[values.web_id(each)] |= owned::acquired(values, held, each) < 0
            });
            budget.spend(arguments.len())
        };
        for &node in &graph.postorder {
            let mut held = ownership.forward[node].clone();
            for event in &function.events[graph.nodes[node].events.clone()] {
                if let Op::Decref(value) = event.op {
                    let own = owned::acquired(values, &held, value) > 0;
                    // A +1 result may have been taken out of a field, or own anything.
                    releases |=
                        !values.is_plain(value) && (values.may_be(value, Origin::Result) || !own);
                }
                owned::step(values, event.op, &mut held);
                if event.is_decref() || event.op == Op::Release {
                    note_shortage(&held)?;
                }
            }
            if graph.is_exit(node) {
                note_shortage(&held)?;
            }
        }
    }

    let mut returned = vec![None; values.web_count()];
    let mut twice = vec![false; values.web_count()];
    for &(offset, value) in &interface.results {
        twice[values.web_id(value)] |=
            returned[values.web_id(value)].replace(offset).is_some_and(|other| other != offset);
    }
    let claim = |&value: &Val| {
        let (web, id) = (values.web(value), values.web_id(value));
        match () {
            _ if web.opaque || short[id] || !web.counted && (web.escaped || web.returned) => {
                Claim::Takes
            }
            _ if web.shared || web.returned => Claim::Shares,
            _ => Claim::Borrows,
        }
    };
    let claims: Vec<_> = interface
        .parameters
        .iter()
        .map(|pointers| pointers.iter().map(claim).max().unwrap_or_default())
        .collect();

    let is_fresh = |value| {
        value == NULL
            || values.is_plain(value) && !values.web(value).shared && !twice[values.web_id(value)]
    };
    let mut results = interface.results.clone();
    results.sort_unstable();
    let offsets = results
        .chunk_by(|a, b| a.0 == b.0)
        .filter(|stores| stores.iter().all(|&(_, value)| is_fresh(value)));
    let fresh = offsets.map(|stores| stores[0].0).collect();

    let mut has_incref = vec![false; values.web_count()];
    for event in &function.events {
        if let Op::Incref(value) = event.op {
            has_incref[values.web_id(value)] = true;
        }
    }
    let is_increfed = |value: Val| has_incref[values.web_id(value)];
    let increfs_result = interface.results.iter().any(|&(_, value)| is_increfed(value));
    let increfed = (0..claims.len())
        .filter(|&at| matches!(interface.parameters[at][..], [only] if is_increfed(only)))
        .collect();
    let increfs = has_incref.contains(&true);
    Some(Summary { releases, claims, fresh, increfs_result, increfs, increfed })
}

impl Summary {
    /// Widens a guess at a recursive function's summary, and returns whether it changed.
    pub fn absorb(&mut self, found: &Summary) -> bool {
        let before = self.clone();
        self.releases |= found.releases;
        self.claims.resize(found.claims.len(), Claim::Borrows);
        self.claims.iter_mut().zip(&found.claims).for_each(|(own, &other)| *own = other.max(*own));
        *self != before
    }
}
