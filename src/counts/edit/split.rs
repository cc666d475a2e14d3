//! Builds the phis and decrefs that `passes::split` asks for, and takes back those that led nowhere.

use crate::counts::model::{Halves, Side};
use crate::counts::read::Handles;
use crate::llvm::{Builder, Call, Phi, Value};
use crate::model::{Block, Inst};
use rustc_hash::{FxHashMap, FxHashSet};

/// Each join's value as two phis: the increfed half, then the other.
type Pair = [Phi; 2];

pub struct Split {
    phis: Vec<Phi>,
    /// For each decref that was split: its operand, and the two new decrefs.
    decrefs: Vec<(Value, [Call; 2])>,
    callee: Value,
}

/// Replaces each decref by two. Does nothing if a value lies inside an aggregate.
pub fn apply(handles: &Handles, halves: &Halves) -> Option<Split> {
    let decref =
        |event: Inst| handles.insts[event].as_call().expect("the checker found a decref there");
    let pointer = decref(halves.decrefs[0].0).operand(0).type_of();
    let mut inputs = halves.joins.iter().flatten().flat_map(|join| &join.inputs);
    inputs
        .all(|&(_, value, side)| {
            matches!(side, Side::Null | Side::Join(_))
                || handles.values[value].0.type_of() == pointer
        })
        .then_some(())?;

    let make = |block: Block| [(); 2].map(|()| Builder::at_top(handles.blocks[block]).phi(pointer));
    let pairs: Vec<Option<Pair>> =
        halves.joins.iter().map(|join| join.as_ref().map(|join| make(join.block))).collect();
    let pair = |join: usize| pairs[join].expect("both sides meet at a join that is used");
    let null = pointer.null();
    for (at, join) in
        halves.joins.iter().enumerate().filter_map(|(at, join)| Some((at, join.as_ref()?)))
    {
        let operands = join.inputs.iter().map(|&(source, value, side)| {
            let operands = match side {
                Side::Null => [null, null],
                Side::Increfed => [handles.values[value].0, null],
                Side::Other => [null, handles.values[value].0],
                Side::Join(used) => pair(used).map(|phi| **phi),
            };
            (handles.blocks[source], operands)
        });
        let operands: FxHashMap<_, _> = operands.collect();
        for source in handles.blocks[join.block].predecessors() {
            pair(at)
                .iter()
                .zip(operands.get(&source).unwrap_or(&[null; 2]))
                .for_each(|(phi, &operand)| phi.add_incoming(source, operand));
        }
    }

    let callee = decref(halves.decrefs[0].0).callee();
    let decrefs = halves.decrefs.iter().map(|&(event, join)| {
        let (old, phis) = (decref(event), pair(join));
        let replaced =
            (old.operand(0), phis.map(|phi| Builder::before(*old).call_like(old, **phi)));
        replaced.1[1].copy_metadata(*old);
        if !replaced.0.name().is_empty() {
            phis.iter().for_each(|phi| phi.rename(&[replaced.0.name(), b".half"].concat()));
        }
        old.erase();
        replaced
    });
    Some(Split {
        decrefs: decrefs.collect(),
        phis: pairs.into_iter().flatten().flatten().collect(),
        callee,
    })
}

impl Split {
    /// Rejoins each pair of decrefs that is still whole, and erases the phis that have no use.
    /// Returns how many decrefs stay split.
    pub fn tidy(self) -> usize {
        let calls = |phi: &Phi| phi.users().filter_map(Value::as_plain_call);
        let left: FxHashSet<Call> =
            self.phis.iter().flat_map(calls).filter(|call| call.callee() == self.callee).collect();
        let mut split = 0;
        for (whole, [first, second]) in self.decrefs {
            if left.contains(&first) && left.contains(&second) {
                second.set_operand(0, whole);
                first.erase();
            } else {
                split += 1;
            }
        }

        let mut unused: FxHashSet<Phi> = self.phis.iter().copied().collect();
        let mut used: Vec<Phi> = self
            .phis
            .iter()
            .copied()
            .filter(|phi| {
                phi.users().any(|user| user.as_phi().is_none_or(|it| !unused.contains(&it)))
            })
            .collect();
        while let Some(phi) = used.pop() {
            if unused.remove(&phi) {
                used.extend(phi.operands().filter_map(Value::as_phi));
            }
        }
        unused.iter().for_each(|phi| phi.replace_uses(phi.type_of().null()));
        unused.into_iter().for_each(|phi| phi.erase());
        split
    }
}
