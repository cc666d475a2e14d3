//! What an instruction may lose time to.

use crate::explain::{Kind, Place, Why, words};
use crate::llvm::{Call, Instruction, Opcode};
use crate::numba::{self, allocators};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    /// A site that is counted.
    Site(Kind),
    /// Memory that no count shows: new pages, a scratch copy, or freeing.
    Memory,
    SlowLoop,
    Blas,
    Container,
    Threads,
    FromPython,
    /// A call of other code that we do not compile, which takes the time that it takes.
    Foreign,
}

/// Instructions that have the same line and the same cause.
#[derive(Clone)]
pub struct Spot {
    /// As Python knows it.
    pub function: String,
    pub place: Option<Place>,
    pub cause: Option<(Cause, Why)>,
}

impl Cause {
    /// As `Row.cause` has it.
    pub fn name(self) -> Option<&'static str> {
        Some(match self {
            Cause::Site(Kind::Allocation) | Cause::Memory => "allocation",
            Cause::Site(_) => "refop",
            Cause::SlowLoop => "slow loop",
            Cause::Blas => "BLAS",
            Cause::Container => "container",
            Cause::Threads => "threads",
            Cause::FromPython => "Python call",
            Cause::Foreign => return None,
        })
    }

    /// For a call that is no site, of a function that the module does not define.
    pub fn of_call(call: Call) -> (Cause, Why) {
        let name = call.direct_callee().map(|it| it.name().to_vec()).unwrap_or_default();
        let starts = |all: &[&str]| all.iter().any(|it| name.starts_with(it.as_bytes()));
        if starts(&["numba_xx", "numba_ez_", "numba_xgesv"]) {
            (Cause::Blas, words::blas())
        } else if starts(&["numba_dict_", "numba_set_", "numba_list_", "NRT_MemInfo_varsize_"]) {
            (Cause::Container, words::container())
        } else if name == b"numba_parallel_for" {
            (Cause::Threads, words::threads())
        } else if [allocators::SCRATCH, allocators::FREE].contains(&&*name) {
            (Cause::Memory, words::scratch())
        } else {
            (Cause::Foreign, words::foreign())
        }
    }
}

/// Whether the code generator may make it a call of the C library, as it does `llvm.exp`.
pub fn may_call_library(inst: Instruction) -> bool {
    const INSTRUCTIONS: [&[u8]; 4] = [b"fabs", b"sqrt", b"fma", b"copysign"];
    /// In bytes. A constant length up to this is copied or filled in place.
    const SHORT: i64 = 128;
    let is_routine = |call: Call| {
        let callee = call.direct_callee().filter(|it| it.is_intrinsic());
        match callee.as_ref().and_then(|it| it.name().split(|&it| it == b'.').nth(1)) {
            Some(b"memcpy" | b"memmove" | b"memset") => {
                call.operand(2).as_integer().is_none_or(|bytes| bytes > SHORT)
            }
            Some(b"powi") => true,
            Some(name) => numba::helper(name).is_some() && !INSTRUCTIONS.contains(&name),
            None => false,
        }
    };
    inst.opcode() == Opcode::FRem || inst.as_call().is_some_and(is_routine)
}
