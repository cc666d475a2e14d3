//! Looks the properties of a Latin-1 character up in a table. `split`, `upper`, `isdigit` and their
//! like call C for each character.
//!
//! ```text
//!   describe(c, &upper, …, &flags)    ⇒    if c < 256: upper = uppers[c]; …; flags = all_flags[c]
//!                                          else: the same call
//! ```
//!
//! The tables hold what the running Numba's helper says, and LLVM drops those that nothing reads.

use crate::llvm::{Builder, Call, Code, Function, Lending, Opcode, Predicate};
use crate::model::{Changed, Reason};
use crate::numba::calls::has_signature;
use crate::numba::characters::{DESCRIBER, KNOWN, PROPERTY_BYTES, tables};
use crate::numba::marks::FALLBACK;
use crate::pass::{Limits, Needs, Rewrite};
use crate::read::Reading;

pub struct Characters;

impl Rewrite for Characters {
    const NAME: &str = "characters";
    const NEEDS: Needs = Needs::KnownNumba;
    type Found = Vec<Call>;

    fn find(reading: &Reading, _: &Limits) -> Result<Vec<Call>, Reason> {
        Reason::if_none(reading.survey().runtime_calls.iter().copied().filter(|&call| {
            // Numba declares a result, which the helper does not have.
            call.callee().name() == DESCRIBER.to_bytes()
                && has_signature(call, "pipppppp")
                && call.users().next().is_none()
                && !call.has_attribute(FALLBACK)
                && tables().is_some()
        }))
    }

    fn edit(function: Function, calls: Vec<Call>) -> Changed {
        let tables = tables().expect("they were found");
        let tables = tables.each_ref().map(|it| function.module().constant_bytes(it));
        for call in calls.into_iter().rev() {
            call.add_attribute(FALLBACK);
            Code::instead_of(call, |code| {
                let character = code.cast(Opcode::ZExt, call.operand(0), code.word(0).type_of());
                code.require(code.compare(Predicate::LLVMIntULT, character, code.word(KNOWN)));
                for (at, (table, bytes)) in (1..).zip(tables.into_iter().zip(PROPERTY_BYTES)) {
                    let of = code.integer(8 * bytes as u32, 0).type_of();
                    let property = code.load_unaligned(of, code.item(table, character, bytes));
                    code.store(property, call.operand(at));
                    call.lend_copy(
                        at,
                        Builder::on_entry(function).stack_slot(of),
                        bytes,
                        Lending::Out,
                    );
                }
                None
            });
        }
        Changed::Blocks
    }
}
