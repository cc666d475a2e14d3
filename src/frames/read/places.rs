//! Follows pointers through the stack slots, and the result, that nothing else can see.

use super::calls::only_reads_through;
use super::{Read, Reader};
use crate::frames::model::{Action, Usage};
use crate::llvm::{Instruction, Opcode, Shape, Traits, Value};
use crate::model::Val;
use crate::numba::calls::{is_conventional, is_memset};
use crate::read::addresses::Address;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

const WORD: u64 = 8;
/// A slot with more places than this is not followed.
const MOST_PLACES: usize = 1024;

pub struct Places {
    result: Option<Value>,
    /// `None` for a slot that others may see.
    slots: FxHashMap<Value, Option<Slot>>,
}

struct Slot {
    /// What is at each offset.
    places: BTreeMap<i64, Val>,
    /// Anything that was ever in it.
    any: Val,
}

impl Places {
    pub fn new(result: Option<Value>) -> Places {
        Places { result, slots: FxHashMap::default() }
    }

    /// Each place in the result, by its offset.
    pub fn in_result(&self) -> impl Iterator<Item = (i64, Val)> {
        let slot = self.result.and_then(|result| self.slots.get(&result)?.as_ref());
        slot.into_iter().flat_map(|slot| slot.places.iter().map(|(&at, &place)| (at, place)))
    }
}

/// Whether we see every way in which a pointer gets into a slot, or out of it.
fn is_private(slot: Value) -> bool {
    let mut addresses = vec![slot];
    while let Some(address) = addresses.pop() {
        for user in address.users().filter_map(Value::as_instruction) {
            let seen = match (user.opcode(), user.as_plain_call()) {
                (Opcode::Gep, _) => {
                    addresses.push(*user);
                    user.type_of().is_pointer()
                }
                (Opcode::Load | Opcode::ICmp, _) => true,
                (Opcode::Store, _) => user.operand(0) != address,
                (_, Some(call)) => {
                    call.traits().any(Traits::LIFETIME)
                        || is_memset(call)
                        || only_reads_through(call)
                        || is_conventional(call) && call.arguments().skip(1).all(|it| it != address)
                }
                _ => false,
            };
            if !seen {
                return false;
            }
        }
    }
    true
}

impl Reader<'_> {
    /// The place for anything in the slot `root`, if that is a slot which we follow.
    pub(super) fn any_place(&mut self, root: Value) -> Option<Val> {
        (root.opcode() == Opcode::Alloca || Some(root) == self.places.result).then_some(())?;
        let slot = self.places.slots.entry(root).or_insert_with(|| {
            is_private(root).then(|| Slot { places: BTreeMap::new(), any: self.pointers.unnamed() })
        });
        Some(slot.as_ref()?.any)
    }

    /// For a slot that `any_place` has found. `None` at a variable offset.
    fn place(&mut self, address: Address, within: i64) -> Option<Val> {
        let slot = self.places.slots.get_mut(&address.base)?.as_mut()?;
        let offset = address.offset.wrapping_add(within);
        (slot.places.len() < MOST_PLACES || slot.places.contains_key(&offset))
            .then(|| *slot.places.entry(offset).or_insert_with(|| self.pointers.unnamed()))
    }

    /// One of `values` is written at an address.
    pub(super) fn store(&mut self, address: Address, within: i64, mut values: Vec<Val>) {
        match self.any_place(address.root).zip(self.place(address, within)) {
            Some((any, place)) => {
                self.act(Action::Assign(place, values.clone()));
                values.push(any);
                self.act(Action::Assign(any, values));
            }
            None => values.into_iter().for_each(|value| self.act(Action::Use(value, Usage::Store))),
        }
    }

    pub(super) fn load_from_slot(&mut self, load: Instruction, address: Address) -> Read {
        let Some(any) = self.any_place(address.root) else { return Ok(()) };
        for (offset, loaded) in self.inside(*load)? {
            let source = self.place(address, offset as i64).unwrap_or(any);
            self.act(Action::Assign(loaded, vec![source]));
        }
        // LLVM may copy pointers as integers or in vectors, and then we lose sight of them.
        let hidden = match load.type_of().shape() {
            Shape::Integer(_) => true,
            Shape::Vector(lane) => !matches!(lane.shape(), Shape::Other),
            _ => false,
        };
        let words = if hidden { self.module.size_of(load.type_of()) / WORD } else { 0 };
        for word in 0..words.min(MOST_PLACES as u64) {
            // At a variable offset, one integer is a shape or a stride.
            let place = self.place(address, (word * WORD) as i64).or((words > 1).then_some(any));
            place.into_iter().for_each(|place| self.act(Action::Use(place, Usage::Escape)));
        }
        Ok(())
    }
}
