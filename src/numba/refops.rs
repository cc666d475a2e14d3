//! Tells the calls of `NRT_incref` and `NRT_decref` from all others.

use crate::llvm::{self, Call, Opcode, Traits, Value};
use crate::numba;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Refop {
    Incref,
    Decref,
}

/// The values that have a refop's name, as one function sees them.
pub struct Refops([[Option<Value>; 2]; 2]);

impl Refops {
    pub fn new(function: llvm::Function) -> Refops {
        Refops([function.named(numba::INCREF), function.named(numba::DECREF)])
    }

    pub fn any(&self) -> bool {
        self.0.as_flattened().iter().any(Option::is_some)
    }

    /// By the callee's name alone, as the C++ pass goes.
    #[inline]
    pub fn named_by(&self, call: Call) -> Option<Refop> {
        let callee = Some(call.callee());
        let [increfs, decrefs] = self.0.map(|named| named.contains(&callee));
        if increfs { Some(Refop::Incref) } else { decrefs.then_some(Refop::Decref) }
    }

    /// Only a plain call of the function, on a pointer, that can be moved and erased.
    pub fn of(&self, call: Call) -> Option<Refop> {
        self.named_by(call).filter(|_| {
            call.opcode() == Opcode::Call
                && call.callee().as_function().is_some()
                && is_ordinary(call)
                && call.operand(0).type_of().is_pointer()
        })
    }
}

/// Whether a call of a refop can be moved and erased.
pub fn is_ordinary(call: Call) -> bool {
    let last = || {
        call.next().is_some_and(|next| next.opcode() == Opcode::Ret)
            && call.traits().any(Traits::MUST_TAIL)
    };
    call.argument_count() > 0 && call.users().next().is_none() && !last()
}
