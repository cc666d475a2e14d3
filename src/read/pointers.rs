//! Gives each pointer one id, however it is wrapped in aggregates, and finds where it comes from.

use super::layouts::Layouts;
use crate::llvm::{self, Instruction, Module, Opcode, Value};
use crate::model::{Id, NULL, TooLarge, Val};
use rustc_hash::FxHashMap;

/// A pointer in the IR: a value, and a byte offset into it if it is an aggregate.
pub type Pointer = (Value, u64);

/// A function that wraps a pointer more often than this is left alone.
const LONGEST_CHAIN: usize = 4096;

pub struct Pointers {
    module: Module,
    pub layouts: Layouts,
    ids: FxHashMap<Pointer, Val>,
    /// By `Val`. The entry of null is a placeholder.
    pub all: Vec<Pointer>,
}

impl Pointers {
    pub fn new(function: llvm::Function) -> Pointers {
        let module = function.module();
        Pointers {
            module,
            layouts: Layouts::new(module),
            ids: FxHashMap::default(),
            all: vec![(*function, 0)],
        }
    }

    /// The id of a pointer that has one already.
    pub fn known(&self, pointer: Pointer) -> Option<Val> {
        self.ids.get(&pointer).copied()
    }

    /// As `known`, for a value that may be a copy, or no pointer at all.
    pub fn find(&self, value: Value) -> Option<Val> {
        let pointer = value.type_of().is_pointer().then(|| self.unwrap((value, 0)))?.ok()?;
        if pointer.0.is_zero() { Some(NULL) } else { self.known(pointer) }
    }

    /// Every pointer in `value`, with its offset.
    pub fn inside(&mut self, value: Value) -> Result<Vec<(u64, Val)>, TooLarge> {
        let offsets = self.layouts.pointers(value.type_of())?;
        offsets.iter().map(|&offset| Ok((offset, self.id((value, offset))?))).collect()
    }

    pub fn id(&mut self, pointer: Pointer) -> Result<Val, TooLarge> {
        let pointer = self.unwrap(pointer)?;
        if pointer.0.is_zero() {
            return Ok(NULL);
        }
        let next = Val::new(self.all.len());
        // Each use of undef is a value of its own, or it would join every web to every other.
        let id =
            if pointer.0.is_undefined() { next } else { *self.ids.entry(pointer).or_insert(next) };
        if id == next {
            self.all.push(pointer);
        }
        Ok(id)
    }

    /// An id that stands for nothing in the IR.
    pub fn unnamed(&mut self) -> Val {
        self.all.push(self.all[NULL]);
        Val::new(self.all.len() - 1)
    }

    /// The value in which a pointer first appears.
    pub fn unwrap(&self, (mut value, mut offset): Pointer) -> Result<Pointer, TooLarge> {
        for _ in 0..LONGEST_CHAIN {
            match value.as_instruction() {
                Some(inst) if inst.opcode() == Opcode::ExtractValue => {
                    offset += self.start_of(inst)?;
                    value = inst.operand(0);
                }
                Some(inst) if inst.opcode() == Opcode::InsertValue => {
                    let (start, member) = (self.start_of(inst)?, inst.operand(1));
                    if (start..start + self.module.size_of(member.type_of())).contains(&offset) {
                        (value, offset) = (member, offset - start);
                    } else {
                        value = inst.operand(0);
                    }
                }
                Some(inst) if is_copy(inst) => value = inst.operand(0),
                None if value.is_constant() && !value.type_of().is_pointer() => {
                    let index = self.module.member_at(value.type_of(), offset);
                    offset -= self.module.member(value.type_of(), index).1;
                    value = value.element(index).ok_or(TooLarge)?;
                }
                _ => return Ok((value, offset)),
            }
        }
        Err(TooLarge)
    }

    /// The offset of the member that an `insertvalue` or `extractvalue` names.
    fn start_of(&self, access: Instruction) -> Result<u64, TooLarge> {
        let whole = Some(access.operand(0).type_of()).filter(|whole| whole.is_sized());
        let members = access.indices().iter().scan(whole.ok_or(TooLarge)?, |of, &index| {
            let (member, start) = self.module.member(*of, index);
            *of = member;
            Some(start)
        });
        Ok(members.sum())
    }
}

/// Whether an instruction gives its first operand back unchanged.
pub fn is_copy(inst: Instruction) -> bool {
    let same_type = || inst.type_of() == inst.operand(0).type_of();
    match inst.opcode() {
        Opcode::Freeze | Opcode::BitCast => same_type(),
        Opcode::Gep => inst.operands().skip(1).all(Value::is_zero) && same_type(),
        _ => false,
    }
}
