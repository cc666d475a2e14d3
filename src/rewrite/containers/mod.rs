//! Reads and writes typed lists, dicts and sets in place, where Numba calls a helper in C.
//!
//! ```text
//!   n = list_length(list)    ⇒    n = load list.length, in the region of structure
//!   a[i] = x                      a[i] = x, in the region of the program's own stores
//! ```
//!
//! Only those helpers and this pass write to a container's structure. The regions tell LLVM so,
//! and it can then move a length, an item or a whole lookup out of a loop that stores to arrays.
//! What needs a callback or more memory is left to the helper.

mod hashing;
mod iteration;
mod keys;
mod lists;
mod literals;
mod probing;
mod tables;
mod waits;

use crate::llvm::{Builder, Call, Code, Function, Instruction, Lending, Opcode, Type, Value};
use crate::model::{Changed, Reason};
use crate::numba::calls::{has_convention, has_signature};
use crate::numba::containers::are_as_expected;
use crate::numba::marks::FALLBACK;
use crate::numba::symbols::{Number, Symbol};
use crate::pass::{Limits, Needs, Rewrite};
use crate::read::Reading;
use crate::read::addresses::near_root;
pub use iteration::Iteration;
pub use literals::Literals;
pub use probing::is_lookup;
use std::ffi::CStr;
pub use waits::Waits;

/// Headers, indices, hashes, keys, and those items of a list that hold pointers.
const STRUCTURE: &CStr = c"structure";
/// A dict's values, and a list's other items. Those are read without a region, since a program may
/// have made an array of them.
const VALUES: &CStr = c"values";
const OTHER: &CStr = c"other";

pub struct Containers;

impl Rewrite for Containers {
    const NAME: &str = "containers";
    const NEEDS: Needs = Needs::KnownNumba;
    type Found = bool;

    /// Even a function without containers may be inlined into a loop that has some.
    fn find(reading: &Reading, _: &Limits) -> Result<bool, Reason> {
        Reason::NotNumba.unless(has_convention(reading.function))?;
        let has_calls = reading.survey().runtime_calls.iter().any(|&it| fast_path(it).is_some());
        Ok(has_calls && are_as_expected())
    }

    fn edit(function: Function, has_calls: bool) -> Changed {
        if has_calls {
            // The calls then name their stack slots directly.
            function.optimise("sroa,instsimplify");
        }
        let kind = function.module().metadata_kind("tbaa");
        let stores =
            function.instructions().filter(|&it| is_other_store(it) && !it.has_metadata(kind));
        stores.for_each(|store| _ = store.in_region(OTHER));
        if !has_calls {
            return Changed::Instructions;
        }
        let found = function.calls().filter_map(|call| Some((call, fast_path(call)?)));
        // From the end, so that splitting a block moves few instructions.
        Vec::from_iter(found).into_iter().rev().for_each(|(call, write)| write(call));
        Changed::Blocks
    }
}

/// The stack needs no region, and an extension may write where a helper has pointed it.
fn is_other_store(it: Instruction) -> bool {
    it.opcode() == Opcode::Store && {
        let root = near_root(it.operand(1));
        let root = root.of_kind(Opcode::IntToPtr).map_or(root, |cast| cast.operand(0));
        root.opcode() != Opcode::Alloca && root.as_call().and_then(fast_path).is_none()
    }
}

fn fast_path(call: Call) -> Option<fn(Call)> {
    let callee = call.callee();
    let hashes = |name, numbers: &[Number]| {
        Symbol::parse(callee.name()).is_some_and(|it| it.hashes_by(name) && it.numbers == numbers)
    };
    let (signature, write): (_, fn(Call)) =
        match callee.name().strip_prefix(b"numba_").unwrap_or_default() {
            b"list_size_address" => ("wp", lists::length_address),
            b"list_base_ptr" => ("pp", lists::items),
            b"list_setitem" => ("ipwp", lists::set),
            b"list_append" => ("ipp", lists::append),
            b"list_delitem" => ("ipw", lists::delete),
            b"dict_length" | b"set_length" => ("wp", tables::length),
            b"dict_lookup" => ("wppwp", tables::look_up),
            b"dict_insert" => ("ippwpp", tables::insert),
            b"set_contains" => ("wppw", tables::contains),
            b"set_add" => ("ippw", tables::add),
            _ if hashes("int_hash", &[Number::Signed(64)]) => ("ippw", hashing::hash_signed),
            _ if hashes("int_hash", &[Number::Unsigned(64)]) => ("ippw", hashing::hash_unsigned),
            _ if hashes("unicode_hash", &[]) => ("ipppwiiwpp", hashing::hash_string),
            _ => return None,
        };
    (has_signature(call, signature) && !call.has_attribute(FALLBACK)).then_some(write)
}

/// Writes a fast path. The slow path gets its own copies of the stack slots in `lent`.
fn instead_of(call: Call, lent: &[(u32, Lending)], write: impl FnOnce(&Code) -> Value) {
    call.add_attribute(FALLBACK);
    Code::instead_of(call, |code| {
        let result = write(code);
        for &(at, ways) in lent {
            let of = call.operand(at).allocated_type().expect("it is a stack slot");
            let copy = Builder::on_entry(call.function()).stack_slot(of);
            call.lend_copy(at, copy, size_of(code, of), ways);
        }
        Some(result)
    })
}

fn size_of(code: &Code, of: Type) -> u64 {
    code.function().module().size_of(of)
}

fn field_as(code: &Builder, of: Type, base: Value, offset: u64) -> Value {
    code.load(of, code.offset(base, code.word(offset))).in_region(STRUCTURE)
}

fn field(code: &Builder, base: Value, offset: u64) -> Value {
    field_as(code, code.word(0).type_of(), base, offset)
}

fn pointer_field(code: &Builder, base: Value, offset: u64) -> Value {
    field_as(code, base.type_of(), base, offset)
}

fn set_field(code: &Builder, base: Value, offset: u64, value: Value) {
    code.store(value, code.offset(base, code.word(offset))).in_region(STRUCTURE);
}
