//! Counts the bytes that pass a test by whole words of bits. LLVM would widen each to 64 bits.
//!
//! ```text
//!   for i in 0..n:            ⇒    while n - i > 64: k += popcount(mask[i : i + 64]); i += 64
//!       k += mask[i] != 0          the loop as it was, from i on
//! ```

use super::scan::{LANES, Scan, Test, carry_over, fork};
use crate::llvm::{Builder, Growth, Loop, Opcode, Phi, Predicate};

pub struct Counting {
    count: Phi,
    pub test: Test,
}

impl Counting {
    pub fn find(scan: &Scan) -> Option<Counting> {
        let [count] = scan.carried()[..] else { return None };
        let sum = count.value_from(scan.latch)?.of_kind(Opcode::Add)?;
        let at = sum.operands().position(|it| it == **count)? as u32;
        let test = scan.test(sum.operand(1 - at).of_kind(Opcode::ZExt)?.operand(0))?;
        let fits = test.items.bytes == 1
            && count.type_of().is_integer(64)
            && !scan.instructions().any(|it| it.has_side_effects());
        fits.then_some(Counting { count, test })
    }

    pub fn rewrite(&self, scan: &Scan, turns: &Loop) {
        let before = turns.entry.block();
        let [round, ahead, way_in] = [(); 3].map(|()| turns.entry.split_before());
        let [from, count] =
            [scan.counter, self.count].map(|it| carry_over(it, [before, round, way_in]));
        let first = self.test.items.address(**from, round.terminator());
        let code = Builder::before(round.terminator());
        // The loop is left at least one turn, as it expects.
        let is_long =
            code.compare(Predicate::LLVMIntUGT, code.sub(scan.end(), **from), code.word(LANES));
        fork(round, is_long, [ahead, way_in]);

        let jump = ahead.terminator();
        let code = Builder::before(jump);
        let passing = code.intrinsic(c"llvm.ctpop", &[self.test.bits(&code, first)]);
        count.add_incoming(ahead, code.add(**count, passing));
        from.add_incoming(ahead, code.add(**from, code.word(LANES)));
        code.jump(round).forbid(Growth::Both);
        jump.erase();
        scan.latch.terminator().forbid(Growth::Both);
    }
}
