//! Forms the webs, and finds where each pointer comes from and where it may go.

use super::effects::Effect;
use super::slots::filler;
use super::{Counted, Note, Reader};
use crate::counts::model::{Op, Origin, Values};
use crate::llvm::{Call, Instruction, Opcode, Value};
use crate::model::{NULL, Val, all};
use crate::numba::calls::returns_reference;
use crate::numba::marks;
use rustc_hash::{FxHashMap, FxHashSet};

/// For a call and an offset in its result, the first value that reads it. That one has the +1.
type Claims = FxHashMap<(Call, i64), Val>;

impl Reader<'_> {
    pub(super) fn webs(&mut self) -> Values {
        let selected = self.notes.iter().filter_map(|note| match note.2 {
            Note::Select(to, arms) => Some(arms.map(|from| (to, from))),
            _ => None,
        });
        let phis = self.phis.iter().map(|(_, each)| (each.to, each.from));
        let joined: Vec<_> = phis.chain(selected.flatten()).collect();
        let mut values = Values::new(self.pointers.all.len(), joined.iter().copied());
        self.mark_uses(&mut values);
        let (origins, claims) = self.origins(&mut values);
        if self.counted == Counted::AndNewObjects {
            self.new_objects.iter().for_each(|&value| values.web_mut(value).counted = true);
        }
        self.share_with_interior_pointers(&mut values);
        values.settle(origins, joined.into_iter());
        self.share_reloaded_results(&mut values, claims);
        self.mark_copies(&mut values);
        values
    }

    fn mark_uses(&self, values: &mut Values) {
        for (_, _, note) in &self.notes {
            match *note {
                Note::Event(Op::Incref(value) | Op::Decref(value)) => {
                    values.web_mut(value).counted = value != NULL
                }
                Note::Event(Op::Return(value)) => {
                    let web = values.web_mut(value);
                    web.returned = true;
                    web.counted |= self.counted == Counted::AndResults && value != NULL;
                }
                Note::Event(Op::Give(value)) | Note::Shared(value) => {
                    let web = values.web_mut(value);
                    web.shared = true;
                    web.escaped |= matches!(note, Note::Event(_));
                }
                _ => {}
            }
        }
    }

    /// A copy under another name takes a reference unseen. The decref for it can be of our name only
    /// where LLVM sees that the two are one, which is where they are read from one place.
    fn mark_copies(&self, values: &mut Values) {
        self.spilt.iter().for_each(|&value| values.web_mut(value).copied = true);
        let loads = all::<Val>(self.pointers.all.len()).skip(1).filter_map(|value| {
            let (source, inner) = self.pointers.all[value];
            let address = self.addresses.of(source.of_kind(Opcode::Load)?.operand(0));
            let offset = address.offset.wrapping_add(inner as i64);
            Some((value, address.root, (address.base, offset)))
        });
        let loads: Vec<_> = loads.collect();
        // The value that escapes from each place, or null for several.
        let mut escaping = FxHashMap::default();
        let given = self.notes.iter().filter_map(|note| match note.2 {
            Note::Event(Op::Give(value)) => Some(values.web_id(value)),
            _ => None,
        });
        let given: FxHashSet<_> = given.collect();
        for &(value, _, place) in loads.iter().filter(|load| given.contains(&values.web_id(load.0)))
        {
            escaping.entry(place).and_modify(|other| *other = NULL).or_insert(value);
        }
        // What is stored without a reference may get one when it is read back.
        for &(value, place) in &self.stored {
            let is_old = [Origin::Borrowed, Origin::Argument, Origin::Lent]
                .map(|it| values.may_be(value, it));
            if is_old.contains(&true) && !values.web(value).counted {
                escaping.insert(place, NULL);
            }
        }
        for (value, root, place) in loads {
            values.web_mut(value).copied |= self.copied_roots.contains(&root)
                || self.filled_slots.contains(&root)
                || self.copied_words.contains(&place)
                || escaping.get(&place).is_some_and(|&other| other != value);
        }
    }

    /// Also marks as escaped the webs that an origin makes so.
    fn origins(&mut self, values: &mut Values) -> (Vec<Origin>, Claims) {
        let predecessors = self.cfg.successors.reversed();
        let parameters: Vec<Value> = self.function.parameters().collect();
        let lent: FxHashSet<_> =
            marks::lent_parameters(self.function).map(|at| parameters[at]).collect();
        let (mut origins, mut claims) =
            (vec![Origin::Merge; self.pointers.all.len()], Claims::default());
        for value in all::<Val>(origins.len()).skip(1) {
            let (source, inner) = self.pointers.all[value];
            let load = source.of_kind(Opcode::Load);
            let web = values.web(value);
            let may_be_owned = web.counted
                || web.returned
                || self.is_unread_result(source)
                || web.escaped && self.counted == Counted::AndNewObjects;
            let origin = match (source.opcode(), source.as_plain_call(), load) {
                (Opcode::Phi | Opcode::Select, ..) => Origin::Merge,
                (_, Some(call), _) if source.type_of().is_pointer() => {
                    let origin = Effect::of(call, self.summaries).origin;
                    self.new_objects.extend((origin != Origin::Borrowed).then_some(value));
                    origin
                }
                (_, _, Some(load)) if may_be_owned => {
                    let address = self.addresses.of(load.operand(0));
                    let offset = address.offset.wrapping_add(inner as i64);
                    let private = address.base.opcode() == Opcode::Alloca
                        && !self.slot(address.base).captured;
                    let call =
                        private.then(|| filler(load, &self.cfg, &predecessors, &self.addresses));
                    match call.flatten().filter(|&call| returns_reference(call)) {
                        Some(call) if *claims.entry((call, offset)).or_insert(value) == value => {
                            self.origin_of_result(call, offset, value)
                        }
                        _ if web.counted && self.is_held_by_slot(address.root) => Origin::Opaque,
                        _ => Origin::Borrowed,
                    }
                }
                (Opcode::Load | Opcode::Call | Opcode::Invoke, ..) => Origin::Borrowed,
                _ if lent.contains(&source) => Origin::Lent,
                _ if source.is_argument() => Origin::Argument,
                _ => Origin::Opaque,
            };
            origins[value] = origin;
            values.web_mut(value).escaped |= origin == Origin::Opaque
                || origin == Origin::Borrowed && load.is_some_and(|load| self.may_be_copied(load));
        }
        (origins, claims)
    }

    fn origin_of_result(&mut self, call: Call, offset: i64, value: Val) -> Origin {
        let summary = call.callee().as_function().and_then(|callee| self.summaries.get(&callee));
        self.provenance.results.push((call, value));
        if summary.is_some_and(|summary| summary.references.contains(&offset))
            || self.is_unread_result(self.pointers.all[value].0)
        {
            self.new_objects.push(value);
        }
        if summary.is_some_and(|summary| summary.fresh.contains(&offset)) {
            Origin::Fresh
        } else {
            Origin::Result
        }
    }

    /// A stack slot that the function fills, such as a generator's frame, has references of its own.
    /// The cleanup counts none of those, so releasing one spends nothing that is loaded elsewhere.
    fn is_held_by_slot(&self, root: Value) -> bool {
        self.counted == Counted::AndNewObjects
            && root.opcode() == Opcode::Alloca
            && self.filled_slots.contains(&root)
    }

    /// Whether an incref of what `load` reads may be for a copy, stored under another name.
    fn may_be_copied(&self, load: Instruction) -> bool {
        let address = self.addresses.of(load.operand(0));
        self.fills_heap
            || self.copied_words.contains(&(address.base, address.offset))
            || self.filled_slots.contains(&address.root)
    }

    /// A pointer into an object is another name for it.
    fn share_with_interior_pointers(&self, values: &mut Values) {
        for value in all::<Val>(self.pointers.all.len()).skip(1) {
            let (source, web) = (self.pointers.all[value].0, *values.web(value));
            if source.opcode() == Opcode::Gep
                && let Some(whole) = self.pointers.find(self.addresses.root(source))
            {
                values.web_mut(whole).shared |= web.counted || web.shared || web.returned;
            }
        }
    }

    /// A result that is loaded again has a second name, in another web.
    fn share_reloaded_results(&mut self, values: &mut Values, claims: Claims) {
        let mut firsts = FxHashMap::<_, Vec<Val>>::default();
        for ((call, offset), value) in claims {
            firsts.entry((call.operand(0), offset)).or_default().push(value);
        }
        for ((slot, offset), loads) in firsts {
            let again = self.slot(slot).shown || self.slot(slot).loads_at(offset) > loads.len();
            loads.iter().for_each(|&value| values.web_mut(value).shared |= again);
            loads.iter().for_each(|&value| values.web_mut(value).copied |= again);
        }
    }
}
