//! What a key, a value or an item is made of, and when two keys are sure to be equal.

use super::{field_as, pointer_field};
use crate::llvm::{Code, Module, Opcode, Shape, Type, Value};
use crate::numba::calls::is_string;
use crate::numba::layout::{STRING_KIND, STRING_LENGTH};

const MOST_PARTS: usize = 64;

#[derive(Clone, Copy)]
pub enum Part {
    Number(Type),
    String,
    Pointer,
}

/// Each with its offset. `None` if there are too many, or for an array of bytes: that may be a
/// record, which programs change in place.
pub fn parts(module: Module, whole: Type) -> Option<Vec<(u64, Part)>> {
    let (mut pending, mut found) = (vec![(whole, 0)], Vec::new());
    for _ in 0..2 * MOST_PARTS {
        let Some((of, offset)) = pending.pop() else { return Some(found) };
        let members = match of.shape() {
            _ if is_string(of) => Err(Part::String),
            Shape::Pointer => Err(Part::Pointer),
            Shape::Integer(8 | 16 | 32 | 64) | Shape::Other => Err(Part::Number(of)),
            Shape::Struct(count) => Ok(u64::from(count)),
            Shape::Array(element, count) if !element.is_integer(8) => Ok(count),
            _ => return None,
        };
        match members {
            Err(part) => found.push((offset, part)),
            Ok(count) if count > MOST_PARTS as u64 => return None,
            Ok(count) => pending.extend((0..count as u32).rev().map(|at| {
                let (member, within) = module.member(of, at);
                (member, offset + within)
            })),
        }
    }
    None
}

/// The type and the parts of what a stack slot holds.
pub fn parts_in(slot: Value) -> Option<(Type, Vec<(u64, Part)>)> {
    let (of, module) = (slot.allocated_type()?, slot.as_instruction()?.function().module());
    Some((of, parts(module, of)?))
}

/// The type of a stack slot, if it holds only numbers.
pub fn numbers_in(slot: Value) -> Option<Type> {
    let (of, parts) = parts_in(slot)?;
    parts.iter().all(|part| matches!(part.1, Part::Number(_))).then_some(of)
}

/// A stack slot with a key that is equal to any other with the same numbers and the same text.
pub struct Key {
    pub slot: Value,
    pub of: Type,
    parts: Vec<(u64, Part)>,
}

impl Key {
    pub fn in_slot(slot: Value) -> Option<Key> {
        let (of, parts) = parts_in(slot)?;
        // Beside a string, floats are compared as numbers, and a NaN then differs from itself.
        let is_exact = |part: &(u64, Part)| match part.1 {
            Part::Number(of) => of.integer_bits().is_some(),
            Part::String => true,
            Part::Pointer => false,
        };
        (numbers_in(slot).is_some() || parts.iter().all(is_exact)).then_some(Key {
            slot,
            of,
            parts,
        })
    }

    /// Its numbers and the lengths of its strings, as integers, each with its offset.
    pub fn numbers(&self, code: &Code) -> Vec<(u64, Value)> {
        let numbers = self.parts.iter().map(|&(offset, part)| {
            let (offset, of) = match part {
                Part::Number(of) => (offset, of),
                _ => (offset + STRING_LENGTH, code.word(0).type_of()),
            };
            let number = code.load(of, code.offset(self.slot, code.word(offset)));
            (offset, code.cast(Opcode::BitCast, number, code.integer(of.bits(), 0).type_of()))
        });
        numbers.collect()
    }

    /// Leaves to the slow path a stored key whose text may differ, though all else is the same.
    pub fn require_same_text(&self, code: &Code, stored: Value) {
        let (word, int) = (code.word(0).type_of(), code.integer(32, 0).type_of());
        for &(offset, _) in self.parts.iter().filter(|it| matches!(it.1, Part::String)) {
            let own = |of, at| code.load(of, code.offset(self.slot, code.word(offset + at)));
            let kind = own(int, STRING_KIND);
            code.require(code.equals(kind, field_as(code, int, stored, offset + STRING_KIND)));
            let bytes = code.mul(own(word, STRING_LENGTH), code.cast(Opcode::ZExt, kind, word));
            let arguments = [own(stored.type_of(), 0), pointer_field(code, stored, offset), bytes];
            let signature = int.of_function(&arguments.map(Value::type_of));
            code.require(match code.function().module().function(b"memcmp", signature) {
                Some(compare) => code.is_zero(**code.call(compare, &arguments)),
                None => code.truth(false),
            });
        }
    }
}
