//! Turns the scan's notes into the model.

use super::calls::{Effect, returns_reference};
use super::slots::base_of;
use super::{Note, Read, Reader};
use crate::analysis::callees::Interface;
use crate::llvm::ir::{Opcode, Traits, Value};
use crate::llvm::{Handles, lending};
use crate::model::{
    Block, BlockFacts, Event, Function, HeapUse, Id, Inst, Lists, Move, NULL, Op, Origin, Val,
    Values, all,
};
use rustc_hash::FxHashMap;

/// How many instructions may lie between a call and the load of its result.
const RESULT_DISTANCE: usize = 512;

impl Reader<'_> {
    pub(super) fn finish(
        mut self,
        failing: Vec<(Block, Block)>,
        after_failure: &[bool],
    ) -> Option<Read> {
        let parameters = self
            .function
            .parameters()
            .map(|each| Some(self.pointers.inside(each)?.iter().map(|found| found.1).collect()));
        let parameters = parameters.collect::<Option<_>>()?;
        let values = self.webs();
        let is_counted = |value: Val| values.web(value).counted;
        let on_stack = all::<Val>(values.len()).any(|value| {
            is_counted(value) && base_of(self.pointers.all[value].0).opcode() == Opcode::Alloca
        });

        let mut blocks: Vec<_> = (self.cfg.raises.iter().zip(after_failure))
            .map(|(&raises, near)| BlockFacts {
                events: 0..0,
                raises,
                heap: near.then_some(HeapUse::Never),
            })
            .collect();
        let mut handles = Handles::default();
        let mut events: Vec<Event> = Vec::new();
        let mut selects: Vec<[Vec<Move>; 2]> = Vec::new();
        let mut notes = self.notes.iter().peekable();
        for block in all::<Block>(blocks.len()) {
            let start = events.len();
            while let Some(&(_, inst, ref note)) = notes.next_if(|note| note.0 == block) {
                let next = Inst::new(events.len());
                let open_group = events[start..]
                    .last()
                    .filter(|last| matches!(last.op, Op::Select(_)))
                    .map(|last| last.inst);
                let mut emit = |op| {
                    events.push(Event { op, inst: Inst::new(events.len()) });
                    handles.insts.push(inst);
                };
                match *note {
                    Note::Event(Op::Give(value) | Op::Return(value)) if !is_counted(value) => {}
                    Note::Event(op) => emit(op),
                    Note::LifetimeEnd if on_stack => emit(Op::Barrier),
                    Note::HeapUse => blocks[block].heap = Some(HeapUse::Until(next)),
                    Note::Definition => {
                        for &offset in self.pointers.layouts.pointers(inst.type_of())?.iter() {
                            self.pointers
                                .known((inst, offset))
                                .into_iter()
                                .filter(|&value| is_counted(value))
                                .for_each(|value| emit(Op::Define(value)));
                        }
                    }
                    Note::Select(to, arms) if is_counted(to) => {
                        let independent = selects.last().is_some_and(|group| {
                            group[0].len() < 64
                                && group[0].iter().all(|each| !arms.contains(&each.to))
                        });
                        if let Some(group) = open_group
                            && independent
                            && handles.insts[group].operand(0) == inst.operand(0)
                        {
                            handles.insts[group] = inst;
                        } else {
                            events.push(Event { op: Op::Select(selects.len() as u32), inst: next });
                            handles.insts.push(inst);
                            selects.push(Default::default());
                        }
                        selects
                            .last_mut()?
                            .iter_mut()
                            .zip(arms)
                            .for_each(|(moves, from)| moves.push(Move { to, from }));
                    }
                    _ => {}
                }
            }
            blocks[block].events = start..events.len();
        }

        self.phis.retain(|(_, each)| is_counted(each.to));
        self.phis.sort_unstable_by_key(|&(edge, each)| (edge, each.to));
        self.phis.dedup_by_key(|&mut (edge, each)| (edge, each.to));
        let can_insert = self.plain_branches && choose_samples(&events, &mut handles);
        let mut results = std::mem::take(&mut self.results);
        let result = self
            .retptr
            .map(|retptr| self.slot(retptr))
            .filter(|slot| !slot.written_blindly && !slot.captured);
        results.retain(|(offset, _)| result.is_some_and(|slot| !slot.integers.contains(offset)));
        handles.blocks = self.cfg.blocks;
        handles.values = self.pointers.all.clone();
        let (successors, phis, numba) = (self.cfg.successors, self.phis, self.retptr.is_some());
        let function = Function {
            events,
            blocks,
            successors,
            values,
            phis,
            selects,
            failing,
            numba,
            can_insert,
        };
        let interface = Interface { parameters, results };
        Some(Read { function, handles, interface, pointers: self.pointers })
    }

    fn webs(&mut self) -> Values {
        let selected = self.notes.iter().filter_map(|note| match note.2 {
            Note::Select(to, arms) => Some(arms.map(|from| (to, from))),
            _ => None,
        });
        let joined: Vec<_> = self
            .phis
            .iter()
            .map(|(_, each)| (each.to, each.from))
            .chain(selected.flatten())
            .collect();
        let mut origins = vec![Origin::Merge; self.pointers.all.len()];
        let mut values = Values::new(origins.len(), joined.iter().copied());

        for (_, _, note) in &self.notes {
            match *note {
                Note::Event(Op::Incref(value) | Op::Decref(value)) => {
                    values.web_mut(value).counted = value != NULL
                }
                Note::Event(Op::Return(value)) => {
                    let web = values.web_mut(value);
                    web.returned = true;
                    web.counted |= self.counts_results && value != NULL;
                }
                Note::Event(Op::Give(value)) | Note::Shared(value) => {
                    let web = values.web_mut(value);
                    web.shared = true;
                    web.escaped |= matches!(note, Note::Event(_));
                }
                _ => {}
            }
        }

        let predecessors = self.cfg.successors.reversed();
        let lent: Vec<Value> = lending::lent_parameters(self.function).collect();
        let mut claimed = FxHashMap::default();
        for value in all::<Val>(origins.len()).skip(1) {
            let source = self.pointers.all[value].0;
            let matters = values.web(value).counted || values.web(value).returned;
            let origin = match source.opcode() {
                Opcode::Phi | Opcode::Select => Origin::Merge,
                Opcode::Call if source.type_of().is_pointer() => {
                    Effect::of(source, self.summaries, true).origin
                }
                Opcode::Load if matters => {
                    self.loaded(value, &predecessors, &mut claimed).unwrap_or(Origin::Borrowed)
                }
                Opcode::Load | Opcode::Call | Opcode::Invoke => Origin::Borrowed,
                _ if lent.contains(&source) => Origin::Lent,
                _ if source.is_argument() => Origin::Argument,
                _ => Origin::Opaque,
            };
            origins[value] = origin;
            // Its incref may be for a copy that was stored under another name.
            let copied = source.opcode() == Opcode::Load
                && origin == Origin::Borrowed
                && (self.fills_heap
                    || self.copied_words.contains(&self.module.strip_offset(source.operand(0)))
                    || self.filled_slots.contains(&base_of(source.operand(0))));
            values.web_mut(value).escaped |= copied || origin == Origin::Opaque;
        }
        // A pointer into an object is another name for it.
        for value in all::<Val>(origins.len()).skip(1) {
            let (source, web) = (self.pointers.all[value].0, *values.web(value));
            if source.opcode() == Opcode::Gep
                && let Some(whole) = self.pointers.find(base_of(source))
            {
                values.web_mut(whole).shared |= web.counted || web.shared || web.returned;
            }
        }
        values.settle(origins, joined.into_iter());
        // A result that is loaded again has a second name, in another web.
        let mut firsts = FxHashMap::<_, Vec<Val>>::default();
        for ((call, offset), value) in claimed {
            firsts.entry((call.operand(0), offset)).or_default().push(value);
        }
        for ((slot, offset), loads) in firsts {
            let again = self.slot(slot).shown || self.slot(slot).loads_at(offset) > loads.len();
            loads.iter().for_each(|&value| values.web_mut(value).shared |= again);
        }
        values
    }

    /// The origin of a loaded pointer, if it is the first reading of a call's +1 result.
    fn loaded(
        &mut self,
        value: Val,
        predecessors: &Lists<Block>,
        claimed: &mut FxHashMap<(Value, i64), Val>,
    ) -> Option<Origin> {
        let (load, inner) = self.pointers.all[value];
        let (slot, offset) = self.module.strip_offset(load.operand(0));
        let offset = offset.wrapping_add(inner as i64);
        if slot.opcode() != Opcode::Alloca || self.slot(slot).captured {
            return None;
        }
        let earlier = std::iter::successors(Some(load), |inst| {
            inst.previous().or_else(|| match predecessors.of(self.cfg.ids[&inst.block()]) {
                [first, rest @ ..] if rest.iter().all(|other| other == first) => {
                    Some(self.cfg.blocks[*first].terminator())
                }
                _ => None,
            })
        });
        let call = earlier.take(RESULT_DISTANCE).find(|inst| match inst.opcode() {
            Opcode::Store => base_of(inst.operand(1)) == slot,
            Opcode::Call => {
                !inst.traits().any(Traits::NO_MEMORY)
                    && inst.operands().any(|operand| base_of(operand) == slot)
            }
            _ => false,
        })?;
        if !returns_reference(call) || call.operand(0) != slot {
            return None;
        }
        let fresh = self
            .summaries
            .get(&call.callee())
            .is_some_and(|summary| summary.fresh.contains(&offset));
        (*claimed.entry((call, offset)).or_insert(value) == value).then_some(if fresh {
            Origin::Fresh
        } else {
            Origin::Result
        })
    }
}

/// Picks the refops that new ones imitate, and returns whether they serve for every value anywhere.
fn choose_samples(events: &[Event], handles: &mut Handles) -> bool {
    let refops = || events.iter().filter(|event| event.is_incref() || event.is_decref());
    handles.samples =
        [refops().find(|event| event.is_incref()), refops().find(|event| event.is_decref())]
            .map(|event| Some(event?.inst));
    let mut calls = refops().map(|event| handles.insts[event.inst]);
    let Some(first) = calls.clone().next() else { return false };
    !handles.samples.contains(&None)
        && calls.all(|call| {
            call.operand(0).type_of() == first.operand(0).type_of()
                && call.operands().skip(1).all(Value::is_constant)
        })
}
