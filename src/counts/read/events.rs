//! Keeps the notes on counted pointers, as the model's events.

use super::{Note, Reader};
use crate::counts::model::{BlockFacts, Event, HeapUse, Op, Values};
use crate::llvm::{Instruction, Opcode};
use crate::model::{Block, Id, Inst, Move, TooLarge, Val, all};

/// The most selects that form one group.
const LARGEST_GROUP: usize = 64;

#[derive(Default)]
pub struct Events {
    pub events: Vec<Event>,
    pub blocks: Vec<BlockFacts>,
    pub selects: Vec<[Vec<Move>; 2]>,
    /// The instruction of each event.
    pub insts: Vec<Instruction>,
}

impl Reader<'_> {
    pub(super) fn events(&mut self, values: &Values) -> Result<Events, TooLarge> {
        let is_counted = |value: Val| values.web(value).counted;
        let on_stack = all::<Val>(values.len()).any(|value| {
            is_counted(value)
                && self.addresses.root(self.pointers.all[value].0).opcode() == Opcode::Alloca
        });
        let mut found = Events::default();
        let mut notes = self.notes.iter().peekable();
        for block in all::<Block>(self.cfg.blocks.len()) {
            let start = found.events.len();
            let mut heap = self.after_failure[block].then_some(HeapUse::Never);
            while let Some(&(_, inst, ref note)) = notes.next_if(|note| note.0 == block) {
                match *note {
                    Note::Event(Op::Give(value) | Op::Return(value)) if !is_counted(value) => {}
                    Note::Event(op) => found.push(op, inst),
                    Note::LifetimeEnd if on_stack => found.push(Op::Barrier, inst),
                    Note::HeapUse => heap = Some(HeapUse::Until(Inst::new(found.events.len()))),
                    Note::Definition => {
                        let offsets = self.pointers.layouts.pointers(inst.type_of())?;
                        let defined =
                            offsets.iter().filter_map(|&at| self.pointers.known((*inst, at)));
                        for value in defined.filter(|&value| is_counted(value)) {
                            found.push(Op::Define(value), inst);
                        }
                    }
                    Note::Select(to, arms) if is_counted(to) => found.select(start, inst, to, arms),
                    _ => {}
                }
            }
            let raises = self.cfg.raises[block];
            found.blocks.push(BlockFacts { events: start..found.events.len(), raises, heap });
        }
        Ok(found)
    }
}

impl Events {
    fn push(&mut self, op: Op, inst: Instruction) {
        self.events.push(Event { op, inst: Inst::new(self.events.len()) });
        self.insts.push(inst);
    }

    /// A select joins the group before it in its block, which starts at event `start`, if it has
    /// that group's condition and uses none of its results.
    fn select(&mut self, start: usize, select: Instruction, to: Val, arms: [Val; 2]) {
        let open = self.events[start..].last().and_then(|last| match last.op {
            Op::Select(group) => Some((last.inst, group as usize)),
            _ => None,
        });
        let group = match open.filter(|&(event, group)| {
            let moves = &self.selects[group][0];
            self.insts[event].operand(0) == select.operand(0)
                && moves.len() < LARGEST_GROUP
                && moves.iter().all(|each| !arms.contains(&each.to))
        }) {
            Some((event, group)) => {
                self.insts[event] = select;
                group
            }
            None => {
                self.push(Op::Select(self.selects.len() as u32), select);
                self.selects.push(Default::default());
                self.selects.len() - 1
            }
        };
        self.selects[group]
            .iter_mut()
            .zip(arms)
            .for_each(|(moves, from)| moves.push(Move { to, from }));
    }
}
