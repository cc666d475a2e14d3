//! What a call may do, from the callee's body.
//!
//! A callee is harmless when it never lowers an existing object's count below what it was on
//! entry: each of its decrefs cancels an incref of its own, or frees a fresh object that owns
//! nothing.

use super::owned;
use crate::counts::model::{Function, Graph, Held, Op, Origin, Values};
use crate::model::{Budget, NULL, OverBudget, Table, Val, WebId, table};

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
    /// The offsets in the result that are seen to hold a reference, or null on some paths.
    pub references: Vec<i64>,
    /// It returns an object that it increfs, which a caller may well release at once.
    pub increfs_result: bool,
    /// Its result is an object that it makes.
    pub returns_fresh: bool,
    pub has_decref: bool,
    /// The parameters that it increfs.
    pub increfed: Vec<usize>,
    pub body: Body,
}

/// What the passes that change a call need to know of its callee, unless that recurses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Body {
    /// In instructions, once all that is marked for inlining in it has been inlined.
    pub size: usize,
    /// It has Numba's convention, and nothing that stops LLVM's inliner.
    pub can_be_inlined: bool,
    /// A reference that it takes is for its caller to release.
    pub hands_over: bool,
    /// It always returns this status, which is an error.
    pub only_error: Option<i64>,
}

/// How a function's values meet its callers.
#[derive(Default)]
pub struct Interface {
    /// The pointers in each parameter.
    pub parameters: Vec<Vec<Val>>,
    /// The pointers stored in the result, at the offsets where we see every store.
    pub results: Vec<(i64, Val)>,
    /// The values that come with a reference, from an allocator or a callee.
    pub new_objects: Vec<Val>,
}

pub fn summarise(
    function: &Function,
    interface: &Interface,
    budget: &Budget,
) -> Result<Summary, OverBudget> {
    let values = &function.values;
    let Spending { lowers_counts, in_debt, lends } = spending(function, interface, budget)?;
    let claim = |pointers: &Vec<Val>| {
        pointers.iter().map(|&value| claim(values, &in_debt, value)).max().unwrap_or_default()
    };
    let increfed_webs = increfed_webs(function);
    let is_increfed = |value: Val| increfed_webs[values.web_id(value)];
    Ok(Summary {
        releases: lowers_counts || function.events.iter().any(|event| event.op == Op::Release),
        claims: interface.parameters.iter().map(claim).collect(),
        fresh: fresh_offsets(values, &interface.results),
        references: reference_offsets(values, interface, &lends),
        increfs_result: interface.results.iter().any(|&(_, value)| is_increfed(value)),
        returns_fresh: interface
            .results
            .iter()
            .any(|&(_, value)| values.may_be(value, Origin::Fresh)),
        body: Body::default(),
        has_decref: function.events.iter().any(|event| event.is_decref()),
        increfed: (0..interface.parameters.len())
            .filter(|&at| matches!(interface.parameters[at][..], [only] if is_increfed(only)))
            .collect(),
    })
}

/// What a function gives up that is not its own.
#[derive(Default)]
struct Spending {
    /// One of its decrefs may lower the count of an object that was there on entry.
    lowers_counts: bool,
    /// The webs in which an argument may be in debt at a release or an exit.
    in_debt: Table<WebId, bool>,
    /// The webs that it may return without a reference.
    lends: Table<WebId, bool>,
}

fn spending(
    function: &Function,
    interface: &Interface,
    budget: &Budget,
) -> Result<Spending, OverBudget> {
    if !function.events.iter().any(|event| event.is_incref() || event.is_decref()) {
        return Ok(Spending::default());
    }
    let (values, graph) = (&function.values, Graph::new(function));
    let forward = owned::acquisitions(function, &graph, budget)?;
    let pointers = interface.parameters.iter().flatten().copied();
    let arguments: Vec<Val> = pointers.filter(|&each| values.web(each).counted).collect();

    let (mut lowers_counts, mut in_debt) = (false, table(values.web_count()));
    let mut lends = table(values.web_count());
    let mut note_debts = |held: &Held| {
        for &each in &arguments {
            in_debt[values.web_id(each)] |= owned::acquired(values, held, each) < 0;
        }
        budget.spend(arguments.len())
    };
    for &node in &graph.postorder {
        let mut held = forward[node].clone();
        for event in graph.events(function, node) {
            if let Op::Decref(value) = event.op {
                let own = owned::acquired(values, &held, value) > 0;
                // A +1 result may have been taken out of a field, or own anything.
                lowers_counts |=
                    !values.is_plain(value) && (values.may_be(value, Origin::Result) || !own);
            }
            if let Op::Return(value) = event.op {
                lends[values.web_id(value)] |= owned::acquired(values, &held, value) <= 0;
            }
            owned::step(values, event.op, &mut held);
            if event.is_decref() || event.op == Op::Release {
                note_debts(&held)?;
            }
        }
        if graph.is_exit(node) {
            note_debts(&held)?;
        }
    }
    Ok(Spending { lowers_counts, in_debt, lends })
}

fn claim(values: &Values, in_debt: &Table<WebId, bool>, argument: Val) -> Claim {
    let web = values.web(argument);
    let kept_uncounted = !web.counted && (web.escaped || web.returned);
    if web.opaque || in_debt[values.web_id(argument)] || kept_uncounted {
        Claim::Takes
    } else if web.shared || web.returned {
        Claim::Shares
    } else {
        Claim::Borrows
    }
}

/// The offsets at which every store is of null, or of a fresh object that is stored nowhere else.
fn fresh_offsets(values: &Values, results: &[(i64, Val)]) -> Vec<i64> {
    let mut last_offset: Table<WebId, Option<i64>> = Table::new();
    let mut twice: Table<WebId, bool> = Table::new();
    for &(offset, value) in results {
        let web = values.web_id(value);
        twice[web] |= last_offset[web].replace(offset).is_some_and(|other| other != offset);
    }
    let is_fresh = |value| {
        value == NULL
            || values.is_plain(value) && !values.web(value).shared && !twice[values.web_id(value)]
    };
    let mut results = results.to_vec();
    results.sort_unstable();
    let offsets = results.chunk_by(|a, b| a.0 == b.0);
    let fresh = offsets.filter(|stores| stores.iter().all(|&(_, value)| is_fresh(value)));
    fresh.map(|stores| stores[0].0).collect()
}

/// A result has other pointers too, such as an array's data, which must never be released.
fn reference_offsets(
    values: &Values,
    interface: &Interface,
    lends: &Table<WebId, bool>,
) -> Vec<i64> {
    let mut is_new: Table<WebId, bool> = Table::new();
    interface.new_objects.iter().for_each(|&value| is_new[values.web_id(value)] = true);
    let is_reference = |&(_, value): &(i64, Val)| {
        let web = values.web_id(value);
        (values.web(value).counted || is_new[web]) && !lends[web]
    };
    let mut results: Vec<_> = interface.results.iter().copied().filter(|it| it.1 != NULL).collect();
    results.sort_unstable();
    let offsets = results.chunk_by(|a, b| a.0 == b.0);
    offsets.filter(|stores| stores.iter().all(is_reference)).map(|stores| stores[0].0).collect()
}

/// Whether each web has an incref.
pub fn increfed_webs(function: &Function) -> Table<WebId, bool> {
    let mut increfed = table(function.values.web_count());
    for event in &function.events {
        if let Op::Incref(value) = event.op {
            increfed[function.values.web_id(value)] = true;
        }
    }
    increfed
}

impl Summary {
    /// Whether a caller's model is the same with either.
    pub fn has_effects_of(&self, other: &Summary) -> bool {
        (self.releases, &self.claims, &self.fresh) == (other.releases, &other.claims, &other.fresh)
    }

    /// Widens a guess at a recursive function's summary, and returns whether it changed.
    pub fn absorb(&mut self, found: &Summary) -> bool {
        let before = self.clone();
        self.releases |= found.releases;
        self.claims.resize(found.claims.len(), Claim::Borrows);
        self.claims.iter_mut().zip(&found.claims).for_each(|(own, &other)| *own = other.max(*own));
        *self != before
    }
}
