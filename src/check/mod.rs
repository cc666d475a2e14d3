//! The safety rule, applied to a finished plan. It imports the model and no planner.
//!
//! The *deficit* `d(v)` is the number of increfs of `v` dropped and not yet cancelled by a dropped
//! decref. A plan is safe when, on every path:
//!
//! 1. **Nothing is freed early.** At each release that may reach `v`, `d(v)` is 0 or below
//!    `owned(v)`. It may equal `owned(v)` when every value that `v` may be is itself owned, or
//!    lent by the callers. Nothing is owned while a web has a debt that an incref may yet repay.
//! 2. **The counts agree.** `d` is never negative, and is 0 on entry, at a value's definition and
//!    at every exit. On each edge it equals the target's, after paybacks and forgiveness.
//! 3. **Only a leak is forgiven.** Every path from the edge returns an error; the function has
//!    acquired the reference, and nothing in its web has escaped; no decref that may be of it runs later;
//!    and the heap is not used after a later release. A cleanup is a decref of such a reference,
//!    with no use of the heap after it.
//! 4. **Decrefs are only delayed,** within their block and not past a barrier.
//! 5. **A loan is held.** A value that is lent to a call survives it, as in rule 1, even if it has
//!    no deficit.
//!
//! The plan brings `d` and `owned` on entry to each node, so one pass verifies it.

mod exits;
mod owned;

use crate::model::{
    Counts, Edge, EdgeFacts, Function, Graph, Inst, NULL, Node, Op, Place, Plan, Val,
};
use owned::Owned;
use std::collections::BTreeMap;

pub type Checked<T = ()> = Result<T, &'static str>;

fn require(holds: bool, otherwise: &'static str) -> Checked {
    holds.then_some(()).ok_or(otherwise)
}

#[derive(Clone, Default)]
struct Tally(BTreeMap<Val, i32>);

impl Tally {
    fn of(counts: &Counts) -> Tally {
        Tally(counts.iter().collect())
    }

    /// A claim about an edge's target, in terms of its source.
    fn before(edge: &EdgeFacts, counts: &Counts) -> Tally {
        let mut tally = Tally::default();
        counts.iter().for_each(|(value, count)| tally.add(edge.source_of(value), count));
        tally
    }

    fn get(&self, value: Val) -> i32 {
        self.0.get(&value).copied().unwrap_or(0)
    }

    fn set(&mut self, value: Val, count: i32) {
        if count == 0 || value == NULL {
            self.0.remove(&value);
        } else {
            self.0.insert(value, count);
        }
    }

    fn add(&mut self, value: Val, step: i32) {
        self.set(value, self.get(value) + step);
    }
}

/// The refops that a plan puts on each edge.
struct Inserted(BTreeMap<Edge, Tally>);

impl Inserted {
    fn new(refops: &[(Edge, Val)]) -> Inserted {
        let mut edges = BTreeMap::<Edge, Tally>::new();
        refops.iter().for_each(|&(edge, value)| edges.entry(edge).or_default().add(value, 1));
        Inserted(edges)
    }

    fn on(&self, edge: Edge) -> impl Iterator<Item = (Val, i32)> {
        self.0
            .get(&edge)
            .into_iter()
            .flat_map(|tally| tally.0.iter().map(|(&value, &count)| (value, count)))
    }
}

struct Checker<'a> {
    function: &'a Function,
    graph: &'a Graph,
    plan: &'a Plan,
    paybacks: Inserted,
    cleanups: Inserted,
    /// What follows each node that is already checked, where that can be told.
    futures: Vec<Option<exits::Future>>,
}

pub fn check(function: &Function, graph: &Graph, plan: &Plan) -> Checked {
    check_moves(function)?;
    require(plan.deficits[0].is_empty(), "a deficit on entry")?;
    require(
        function.can_insert || plan.paybacks.is_empty() && plan.cleanups.is_empty(),
        "a refop on an edge that cannot take one",
    )?;
    if let Some(ownership) = &plan.ownership {
        owned::check_start(&function.values, graph, ownership)?;
    }
    let (paybacks, cleanups) = (Inserted::new(&plan.paybacks), Inserted::new(&plan.cleanups));
    let mut checker = Checker {
        function,
        graph,
        plan,
        paybacks,
        cleanups,
        futures: vec![None; graph.nodes.len()],
    };
    graph.postorder.iter().try_for_each(|&node| checker.check_node(node))
}

impl Checker<'_> {
    fn check_node(&mut self, node: Node) -> Checked {
        let Checker { function, graph, plan, .. } = *self;
        let mut deficits = Tally::of(&plan.deficits[node]);
        require(deficits.0.values().all(|&count| count > 0), "a negative deficit")?;
        let mut owned = Owned::on_entry(function, graph, plan.ownership.as_deref(), node)?;

        for event in &function.events[graph.nodes[node].events.clone()] {
            owned.pass(event.op);
            match (event.op, plan.dropped[event.inst]) {
                (Op::Incref(NULL) | Op::Decref(NULL), _) => {}
                (Op::Incref(value), true) => deficits.add(value, 1),
                (Op::Decref(value), true) => {
                    require(deficits.get(value) > 0, "a decref dropped without its incref")?;
                    deficits.add(value, -1);
                }
                (_, true) => return Err("something other than a refop is dropped"),
                (Op::Define(value), _) => {
                    require(deficits.get(value) == 0, "a deficit at a definition")?
                }
                (Op::Decref(_) | Op::Release, _) => {
                    let reaches = |value| !matches!(event.op, Op::Decref(released) if !function.values.may_lower(released, value));
                    let overdrawn = !deficits.0.is_empty() && owned.is_overdrawn();
                    let survives = |(&value, &deficit): (&Val, &i32)| {
                        !reaches(value) || !overdrawn && owned.survives(value, deficit)
                    };
                    require(
                        deficits.0.iter().all(survives),
                        "a release may free a value that has a deficit",
                    )?;
                    let loans =
                        &plan.loans[plan.loans.partition_point(|loan| loan.0 < event.inst)..];
                    let mut lent = loans.iter().take_while(|loan| loan.0 == event.inst).peekable();
                    require(
                        lent.peek().is_none()
                            || !owned.is_overdrawn()
                                && lent
                                    .all(|&(_, value)| owned.survives(value, deficits.get(value))),
                        "a value is lent that a call may free",
                    )?;
                }
                _ => {}
            }
        }

        require(!graph.is_exit(node) || deficits.0.is_empty(), "a deficit at an exit")?;
        for (id, edge) in graph.leaving(node) {
            owned.check_edge(edge)?;
            let mut left = deficits.clone();
            for (value, count) in Tally::before(edge, &plan.deficits[edge.to])
                .0
                .into_iter()
                .chain(self.paybacks.on(id))
            {
                left.add(value, -count);
            }
            for (&value, &count) in &left.0 {
                require(count > 0, "an edge brings less deficit than its target takes")?;
                self.check_leak(edge, value, owned.acquired(value) - deficits.get(value))?;
            }
            for (value, count) in self.cleanups.on(id) {
                self.check_leak(edge, value, owned.acquired(value) - deficits.get(value) - count)?;
                require(
                    self.futures[edge.to].as_ref().is_some_and(|future| !future.uses_heap),
                    "the heap is used after a cleanup",
                )?;
            }
        }
        self.futures[node] = self.future(node);
        Ok(())
    }
}

fn check_moves(function: &Function) -> Checked {
    for block in &function.blocks {
        let own = Inst(block.events.start as u32)..Inst(block.events.end as u32);
        let (mut previous, mut barrier) = (own.start, own.start);
        for event in &function.events[block.events.clone()] {
            let position = match event.place {
                Place::Home => event.inst,
                Place::Beside(anchor)
                    if event.is_decref() && anchor >= event.inst && event.inst >= barrier =>
                {
                    anchor
                }
                _ => return Err("a move that is not a short delay of a decref"),
            };
            require(
                own.contains(&event.inst) && own.contains(&position) && position >= previous,
                "events out of order",
            )?;
            previous = position;
            if event.op == Op::Barrier {
                barrier = position;
            }
        }
    }
    Ok(())
}
