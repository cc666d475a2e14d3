//! What Numba's conventions say of a call or a function in the IR.

use super::allocators::{Allocator, allocator};
use super::convention::{self, STATUS_BITS};
use super::marks::STAMP;
use super::{Helper, helper};
use crate::llvm::{self, Call, Opcode, Shape, Value};

pub fn helper_of(call: Call) -> Option<Helper> {
    match helper(call.direct_callee().filter(|callee| callee.is_declaration())?.name())? {
        Helper::AllocatesOwner if makes_bare_instance(call) => Some(Helper::Allocates),
        helper => Some(helper),
    }
}

/// Whether a call makes an instance whose destructor does nothing, as when its fields are numbers.
pub fn makes_bare_instance(call: Call) -> bool {
    let only_returns = |destructor: llvm::Function| {
        let first = destructor.instructions().next();
        !destructor.is_replaceable() && first.is_some_and(|inst| inst.opcode() == Opcode::Ret)
    };
    allocator(call.callee().name(), call.arguments().len()) == Some(Allocator::Instance)
        && call.operand(1).as_function().is_some_and(only_returns)
}

pub fn allocates(function: llvm::Function) -> bool {
    matches!(helper(function.name()), Some(Helper::Allocates | Helper::AllocatesOwner))
}

/// What a helper is pointed to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Contents {
    Numbers,
    /// And perhaps numbers.
    Strings,
    Unknown,
}

impl Contents {
    /// A stack slot's type tells only until LLVM's code generator merges slots, which it does in the
    /// IR that callers then link. So a function that is stamped has the answer on the call.
    pub fn of(call: Call, argument: u32) -> Contents {
        let is_noted = |it: &Contents| call.has_attribute(&it.note(argument));
        let noted = [Contents::Numbers, Contents::Strings].into_iter().find(is_noted);
        match call.arguments().nth(argument as usize).and_then(Value::allocated_type) {
            Some(of) if call.function().attribute(STAMP).is_none() => Contents::of_type(of),
            _ => noted.unwrap_or(Contents::Unknown),
        }
    }

    /// Whether the callbacks for an argument may release. A key, the second, is only compared and kept.
    pub fn may_release(call: Call, argument: u32) -> bool {
        match Contents::of(call, argument) {
            Contents::Strings => argument != 1,
            contents => contents == Contents::Unknown,
        }
    }

    /// For a function that is about to be stamped.
    pub fn note_all(function: llvm::Function) {
        for call in function.calls() {
            let Some(Helper::CallsBack(arguments)) = helper_of(call) else { continue };
            let known = (0..u32::BITS).filter(|at| arguments >> at & 1 != 0);
            known.for_each(|at| call.add_attribute(&Contents::of(call, at).note(at)));
        }
    }

    fn note(self, argument: u32) -> String {
        format!("refprune-{argument}-{self:?}")
    }

    /// An array of bytes may stand for anything.
    fn of_type(whole: llvm::Type) -> Contents {
        let (mut types, mut found) = (vec![whole], Contents::Numbers);
        for _ in 0..64 {
            let Some(of) = types.pop() else { return found };
            match of.shape() {
                Shape::Integer(..=64) | Shape::Other => {}
                _ if is_string(of) => found = Contents::Strings,
                Shape::Struct(fields) => types.extend((0..fields).map(|index| of.member(index))),
                Shape::Array(element, _) if !element.is_integer(8) => types.push(element),
                _ => break,
            }
        }
        Contents::Unknown
    }
}

/// Whether a definition has Numba's calling convention.
pub fn has_convention(function: llvm::Function) -> bool {
    let mut pointers = function
        .parameters()
        .map_while(|each| Some(each).filter(|each| each.type_of().is_pointer()));
    function.result_type().is_integer(STATUS_BITS)
        && pointers
            .next()
            .zip(pointers.next())
            .is_some_and(|(first, second)| convention::is_followed_by(first.name(), second.name()))
}

/// Whether a call has Numba's calling convention.
pub fn is_conventional(call: Call) -> bool {
    call.opcode() == Opcode::Call
        && call.argument_count() >= 2
        && call.type_of().is_integer(STATUS_BITS)
        && match call.direct_callee().filter(|callee| !callee.is_declaration()) {
            Some(defined) => has_convention(defined),
            None => convention::is_followed_at_call(call.operand(1).name()),
        }
}

/// Whether `call` stores a +1 result through its first argument when it succeeds.
pub fn returns_reference(call: Call) -> bool {
    is_conventional(call) && !convention::lends_result(call.callee().name(), call.arguments().len())
}

pub fn is_memset(call: Call) -> bool {
    call.callee().name().starts_with(b"llvm.memset.")
}

/// Whether this is a plain call of a declared function with these types, the result's first: `b` for
/// a byte, `i` for 32 bits, `w` for 64, `p` for a pointer and `-` for nothing.
pub fn has_signature(call: Call, letters: &str) -> bool {
    let letter = |of: llvm::Type| match of.shape() {
        Shape::Integer(8) => 'b',
        Shape::Integer(32) => 'i',
        Shape::Integer(64) => 'w',
        _ if of == call.function().module().pointer_type() => 'p',
        _ if !of.is_sized() => '-',
        _ => '?',
    };
    let types = [call.type_of()].into_iter().chain(call.arguments().map(Value::type_of));
    call.opcode() == Opcode::Call
        && !call.traits().any(llvm::Traits::MUST_TAIL | llvm::Traits::BUNDLES)
        && call.direct_callee().is_some_and(llvm::Function::is_declaration)
        && types.map(letter).eq(letters.chars())
}

pub fn is_string(of: llvm::Type) -> bool {
    let fits = |(at, bits): (u32, Option<u32>)| {
        bits.map_or(of.member(at).is_pointer(), |bits| of.member(at).is_integer(bits))
    };
    matches!(of.shape(), Shape::Struct(fields) if fields as usize == super::layout::STRING.len())
        && (0..).zip(super::layout::STRING).all(fits)
}
