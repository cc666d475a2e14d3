//! Forms the webs, and finds where each pointer comes from and where it may go.

use super::{Counted, Note, Reader};
use crate::llvm::copies;
use crate::llvm::ir::{Call, Instruction, Opcode, Value};
use crate::llvm::read::effects::{Effect, returns_reference};
use crate::llvm::read::slots::filler;
use crate::model::{NULL, Op, Origin, Val, Values, all};
use rustc_hash::{FxHashMap, FxHashSet};

/// For a call and an offset in its result, the first value that reads it. That one has the +1.
type Claims = FxHashMap<(Call, i64), Val>;

impl Reader<'_> {
    pub(super) fn webs(&mut self, counted: Counted) -> Values {
        let selected = self.notes.iter().filter_map(|note| match note.2 {
            Note::Select(to, arms) => Some(arms.map(|from| (to, from))),
            _ => None,
        });
        let phis = self.phis.iter().map(|(_, each)| (each.to, each.from));
        let joined: Vec<_> = phis.chain(selected.flatten()).collect();
        let mut values = Values::new(self.pointers.all.len(), joined.iter().copied());
        self.mark_uses(&mut values, counted);
        let (origins, claims) = self.origins(&mut values);
        self.share_with_interior_pointers(&mut values);
        values.settle(origins, joined.into_iter());
        self.share_reloaded_results(&mut values, claims);
        values
    }

    fn mark_uses(&self, values: &mut Values, counted: Counted) {
        for (_, _, note) in &self.notes {
            match *note {
                Note::Event(Op::Incref(value) | Op::Decref(value)) => {
                    values.web_mut(value).counted = value != NULL
                }
                Note::Event(Op::Return(value)) => {
                    let web = values.web_mut(value);
                    web.returned = true;
                    web.counted |= counted == Counted::AndResults && value != NULL;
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

    /// Also marks as escaped the webs that an origin makes so.
    fn origins(&mut self, values: &mut Values) -> (Vec<Origin>, Claims) {
        let predecessors = self.cfg.successors.reversed();
        let parameters: Vec<Value> = self.function.parameters().collect();
        let lent: FxHashSet<_> =
            copies::lent_parameters(self.function).map(|at| parameters[at]).collect();
        let (mut origins, mut claims) =
            (vec![Origin::Merge; self.pointers.all.len()], Claims::default());
        for value in all::<Val>(origins.len()).skip(1) {
            let (source, inner) = self.pointers.all[value];
            let load = source.of_kind(Opcode::Load);
            let origin = match (source.opcode(), source.as_plain_call(), load) {
                (Opcode::Phi | Opcode::Select, ..) => Origin::Merge,
                (_, Some(call), _) if source.type_of().is_pointer() => {
                    Effect::of(call, self.summaries).origin
                }
                (_, _, Some(load)) if values.web(value).counted || values.web(value).returned => {
                    let address = self.addresses.of(load.operand(0));
                    let offset = address.offset.wrapping_add(inner as i64);
                    let private = address.base.opcode() == Opcode::Alloca
                        && !self.slot(address.base).captured;
                    let call =
                        private.then(|| filler(load, &self.cfg, &predecessors, &self.addresses));
                    match call.flatten().filter(|&call| returns_reference(call)) {
                        Some(call) if *claims.entry((call, offset)).or_insert(value) == value => {
                            self.origin_of_result(call, offset)
                        }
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

    fn origin_of_result(&self, call: Call, offset: i64) -> Origin {
        let summary = call.callee().as_function().and_then(|callee| self.summaries.get(&callee));
        if summary.is_some_and(|summary| summary.fresh.contains(&offset)) {
            Origin::Fresh
        } else {
            Origin::Result
        }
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
        }
    }
}
