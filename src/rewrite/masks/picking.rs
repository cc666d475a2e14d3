//! Has a loop that picks some items visit only those. LLVM cannot vectorise it, and its branch is as
//! random as the data.
//!
//! ```text
//!   for i in 0..n:                    until i == n:
//!       if mask[i]:            ⇒          bits = mask[i : i + 64]
//!           out[k++] = a[i]               if enough are unset: for i in bits: out[k++] = a[i]
//!                                         else: the loop as it was, for a stretch
//! ```
//!
//! That is one *round*. It looks ahead only if none of its stores can change those 64 items. The
//! *stretch* doubles with each such round in a row, so that looking in vain costs next to nothing.

use super::scan::{LANES, Scan, Test, Walk, carry_over, fork};
use crate::llvm::Predicate::*;
use crate::llvm::{Block, Builder, Instruction, Loop, Loops, Opcode, Phi, Value};

/// If more items pass, the plain loop is faster wherever its branch can be predicted.
const MOST_PASSING: u64 = 36;

pub struct Picking {
    pub test: Test,
    /// Whether a turn does nothing when the test holds, rather than when it fails.
    skips_if_true: bool,
    stores: Vec<Walk>,
    /// Each goes up by at most 1, and only on a turn that does something.
    positions: Vec<Phi>,
}

impl Picking {
    pub fn find(scan: &Scan, loops: &Loops) -> Option<Picking> {
        let (header, latch, positions) = (scan.header(), scan.latch, scan.carried());
        let test = scan.test(header.terminator().of_kind(Opcode::Br)?.operand(0))?;
        let [a, b] = Vec::from_iter(header.successors())[..] else { return None };
        let store = |it: Instruction| {
            scan.walk(it.of_kind(Opcode::Store).filter(|_| ![header, latch].contains(&it.block()))?)
        };
        let effects = scan.instructions().filter(|it| it.has_side_effects());
        let stores = effects.map(store).collect::<Option<_>>()?;

        let is_position = |it: Value| positions.iter().any(|phi| phi.value_from(latch) == Some(it));
        let is_used_after = |it: &Instruction| it.users().any(|user| !scan.has(user));
        // LLVM can vectorise a loop in which a position is only summed up.
        let is_phi = |it: Value| it.as_phi().is_some();
        let only_sums = |user: Value| {
            is_phi(user) || (user.opcode() == Opcode::Add && user.users().all(is_phi))
        };
        let picks = (header != latch && (a == latch) != (b == latch))
            // The processor learns a mask that comes again.
            && !scan.rereads(&test.items, loops)
            && positions.iter().all(|&it| counts_picks(it, scan))
            && positions.iter().any(|it| !it.users().all(only_sums))
            && scan.instructions().filter(is_used_after).all(|it| is_position(*it));
        picks.then_some(Picking { test, skips_if_true: a == latch, stores, positions })
    }

    pub fn rewrite(&self, scan: &Scan, turns: &Loop) {
        let (before, latch, end) = (turns.entry.block(), scan.latch, scan.end());
        let exit = latch.successors().next().expect("the latch leaves the loop");
        let [round, near, ahead, choice] = [(); 4].map(|()| turns.entry.split_before());

        // A round goes on where the last one has stopped.
        let from = carry_over(scan.counter, [before, round, choice]);
        for &phi in &self.positions {
            let last = Builder::at_top(exit).phi(phi.type_of());
            last.add_incoming(latch, phi.value_from(latch).expect("it is the way back"));
            carry_over(phi, [before, round, choice]).add_incoming(exit, **last);
        }
        let code = Builder::before(round.terminator());
        let stretch = Builder::at_top(round).phi(from.type_of());
        stretch.add_incoming(before, code.word(LANES));
        let left = code.sub(end, **from);
        let plain_turns = code.intrinsic(c"llvm.umin", &[left, **stretch]);
        let plain_end = code.add(**from, plain_turns);
        fork(round, code.compare(LLVMIntUGE, left, code.word(LANES)), [near, choice]);
        let (first, may_look) = self.look_ahead(choice, near.terminator());
        fork(near, may_look, [ahead, choice]);

        let (code, bits) =
            (Builder::before(ahead.terminator()), Builder::at_top(choice).phi(from.type_of()));
        let flip = code.word(if self.skips_if_true { u64::MAX } else { 0 });
        bits.add_incoming(ahead, code.binary(Opcode::Xor, self.test.bits(&code, first), flip));
        [round, near].into_iter().for_each(|it| bits.add_incoming(it, code.word(u64::MAX)));
        let code = Builder::before(turns.entry);
        let count = code.intrinsic(c"llvm.ctpop", &[**bits]);
        let is_plain = code.compare(LLVMIntUGT, count, code.word(MOST_PASSING));
        let next_stretch =
            code.select(is_plain, code.add(plain_turns, plain_turns), code.word(LANES));
        let next = code.select(is_plain, plain_end, code.add(**from, code.word(LANES)));

        // The copy is the plain loop.
        scan.set_end(plain_end);
        turns.add_version(is_plain, &[]);
        self.visit(scan, turns.entry.block(), **from, **bits);

        let rest = exit.start().split_before();
        from.add_incoming(exit, next);
        stretch.add_incoming(exit, next_stretch);
        fork(exit, Builder::before(exit.terminator()).compare(LLVMIntEQ, next, end), [rest, round]);
    }

    /// The address of a round's first item, and whether its items are out of the stores' reach.
    fn look_ahead(&self, way_in: Block, position: Instruction) -> (Value, Value) {
        let code = Builder::before(position);
        let index = |walk: &Walk| walk.index.value_from(way_in).expect("it is the way in");
        let span = |walk: &Walk, start| [start, code.offset(start, code.word(LANES * walk.bytes))];
        let items = &self.test.items;
        let tested = span(items, items.address(index(items), position));
        let holds = self.stores.iter().fold(code.truth(true), |so_far, store| {
            let (start, is_dense) = store.start(index(store), position);
            let written = span(store, start);
            let [below, above] = [[written, tested], [tested, written]]
                .map(|[this, other]| code.compare(LLVMIntULE, this[1], other[0]));
            code.and(code.and(so_far, is_dense), code.binary(Opcode::Or, below, above))
        });
        (tested[0], code.freeze(holds))
    }

    /// Has the loop make one turn for each of `bits`, and test nothing.
    fn visit(&self, scan: &Scan, way_in: Block, from: Value, bits: Value) {
        let (header, latch) = (scan.header(), scan.latch);
        let exit = latch.successors().next().expect("the latch leaves the loop");
        for result in exit.phis() {
            let last = result.value_from(latch).expect("it is the way out");
            let position = self.positions.iter().find(|it| it.value_from(latch) == Some(last));
            result.add_incoming(
                way_in,
                position.and_then(|it| it.value_from(way_in)).unwrap_or(last),
            );
        }
        fork(way_in, Builder::before(way_in.terminator()).is_zero(bits), [exit, header]);

        let pending = Builder::at_top(header).phi(bits.type_of());
        let code = Builder::before(header.start());
        let below = code.sub(**pending, code.word(1));
        let others = code.and(**pending, below);
        pending.add_incoming(way_in, bits);
        pending.add_incoming(latch, others);
        let unset = code.binary(Opcode::Xor, **pending, code.word(u64::MAX));
        let lowest = code.intrinsic(c"llvm.ctpop", &[code.and(unset, below)]);
        scan.counter.replace_uses(code.add(from, lowest));
        scan.counter.erase();
        header.terminator().set_operand(0, code.truth(!self.skips_if_true));
        latch.terminator().set_operand(0, code.is_zero(others));
    }
}

fn counts_picks(phi: Phi, scan: &Scan) -> bool {
    let after = phi.value_from(scan.latch).and_then(Value::as_phi);
    let is_next = |it: Instruction| it.operand(0) == **phi && it.operand(1).as_integer() == Some(1);
    after.filter(|it| it.block() == scan.latch).is_some_and(|after| {
        after.value_from(scan.header()) == Some(**phi)
            && after
                .operands()
                .all(|it| it == **phi || it.of_kind(Opcode::Add).is_some_and(is_next))
    })
}
