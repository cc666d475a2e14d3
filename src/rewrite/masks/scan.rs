//! A small loop that goes through a range and tests one item of an array on each turn.

use crate::llvm::Opcode::*;
use crate::llvm::{Block, Builder, Instruction, Loops, Phi, Predicate, Traits, Value};
use crate::read::nests::{access, first_of};
use std::iter::successors;

/// How many items are tested at once.
pub const LANES: u64 = 64;
pub const MOST_BLOCKS: usize = 12;
const MOST_INSTRUCTIONS: usize = 96;

/// An innermost loop whose latch is its only way out.
pub struct Scan {
    /// The header comes first.
    blocks: Vec<Block>,
    pub latch: Block,
    pub counter: Phi,
    /// `counter + 1 == end`
    is_last: Instruction,
}

/// An access whose address is linear in a phi of the header.
pub struct Walk {
    pub index: Phi,
    /// From the index to the address.
    steps: Vec<Instruction>,
    pub bytes: u64,
}

pub struct Test {
    pub items: Walk,
    /// The load of an item, the conversions that it goes through, and its comparison.
    steps: Vec<Instruction>,
}

impl Scan {
    pub fn find(loops: &Loops, header: Block) -> Option<Scan> {
        let blocks = loops.blocks_at(header).filter(|it| it.len() <= MOST_BLOCKS)?;
        let leaves = |it: &&Block| it.successors().any(|next| !blocks.contains(&next));
        let [&latch] = Vec::from_iter(blocks.iter().filter(leaves))[..] else { return None };
        let is_last = latch.terminator().of_kind(Br)?.operand(0).as_instruction()?;
        let step = source(blocks, is_last)?;
        let counter = source(blocks, step)?.as_phi().filter(|it| it.block() == header)?;
        let scan = Scan { blocks: blocks.into(), latch, counter, is_last };
        let fits = is_last.predicate() == Some(Predicate::LLVMIntEQ)
            && is_last.users().count() == 1
            && first_of(counter).is_some()
            && counter.value_from(latch) == Some(*step)
            && latch.successors().nth(1) == Some(header)
            && header.predecessors().filter(|it| blocks.contains(it)).count() == 1
            && blocks.iter().all(|&it| loops.around(it).next() == Some(header))
            && scan.instructions().nth(MOST_INSTRUCTIONS).is_none();
        fits.then_some(scan)
    }

    pub fn header(&self) -> Block {
        self.blocks[0]
    }

    pub fn instructions(&self) -> impl Iterator<Item = Instruction> {
        self.blocks.iter().flat_map(|it| it.instructions())
    }

    pub fn has(&self, value: Value) -> bool {
        is_in(&self.blocks, value)
    }

    /// What goes from turn to turn besides the counter.
    pub fn carried(&self) -> Vec<Phi> {
        self.header().phis().filter(|&it| it != self.counter).collect()
    }

    pub fn start(&self) -> Value {
        first_of(self.counter).expect("it counts")
    }

    pub fn end(&self) -> Value {
        self.is_last.operand(self.end_at())
    }

    pub fn set_end(&self, end: Value) {
        self.is_last.set_operand(self.end_at(), end);
    }

    fn end_at(&self) -> u32 {
        self.has(self.is_last.operand(0)).into()
    }

    /// Whether a small loop around this one has it read the same items again, as in `a[:, mask]`.
    pub fn rereads(&self, items: &Walk, loops: &Loops) -> bool {
        let outer = loops.around(self.header()).nth(1).and_then(|it| loops.blocks_at(it));
        outer.filter(|it| it.len() <= 2 * MOST_BLOCKS).is_some_and(|outer| {
            let inputs =
                items.steps.iter().flat_map(|it| it.operands()).filter(|&it| !self.has(it));
            let mut calls =
                outer.iter().flat_map(|it| it.instructions()).filter_map(|it| it.as_call());
            !inputs.chain([self.start()]).any(|it| is_in(outer, it))
                && calls.all(|it| it.traits().any(Traits::NO_MEMORY))
        })
    }

    /// How `last` comes from one source, through instructions of a kind. The source comes first.
    fn chain(&self, last: Value, is_link: fn(Instruction) -> bool) -> Vec<Instruction> {
        let next = |&it: &Instruction| source(&self.blocks, it).filter(|_| is_link(it));
        let last = last.as_instruction().filter(|_| self.has(last));
        let mut found = Vec::from_iter(successors(last, next).take(MOST_INSTRUCTIONS));
        found.reverse();
        found
    }

    pub fn walk(&self, it: Instruction) -> Option<Walk> {
        let (address, value) = access(it).filter(|_| it.is_plain_access())?;
        let chain = self.chain(address, |it| {
            let is_wide = it.type_of().is_pointer() || it.type_of().is_integer(64);
            is_wide && matches!(it.opcode(), Gep | Add | Mul | IntToPtr | PtrToInt)
        });
        let (index, steps) = chain.split_first()?;
        let index = index.as_phi().filter(|it| it.block() == self.header())?;
        let bytes = it.function().module().size_of(value.type_of());
        index.type_of().is_integer(64).then(|| Walk { index, steps: steps.into(), bytes })
    }

    /// If `condition` depends on the item at the counter alone, which every turn reads.
    pub fn test(&self, condition: Value) -> Option<Test> {
        let steps = self.chain(condition, |it| {
            matches!(it.opcode(), ICmp | FCmp | SExt | ZExt | FpExt | SiToFp | UiToFp)
        });
        let load = steps.first()?.of_kind(Load).filter(|it| it.block() == self.header())?;
        let (items, item) = (self.walk(load)?, load.type_of());
        let fits = items.index == self.counter
            && condition.type_of().is_integer(1)
            && (item.lane() == item && u64::from(item.bits()) == 8 * items.bytes);
        fits.then_some(Test { items, steps })
    }
}

fn is_in(blocks: &[Block], value: Value) -> bool {
    value.as_instruction().is_some_and(|it| blocks.contains(&it.block()))
}

/// The one operand that is not the same on every turn.
fn source(blocks: &[Block], of: Instruction) -> Option<Instruction> {
    match Vec::from_iter(of.operands().filter(|&it| is_in(blocks, it)).take(2))[..] {
        [only] => only.as_instruction(),
        _ => None,
    }
}

impl Walk {
    pub fn address(&self, index: Value, position: Instruction) -> Value {
        let copy = |(original, made): (Value, Value), step: &Instruction| {
            let copy = step.copy_before(position);
            let at = step.operands().position(|it| it == original).expect("it is the next step");
            copy.set_operand(at as u32, made);
            (**step, *copy)
        };
        self.steps.iter().fold((**self.index, index), copy).1
    }

    /// The address at `index`, and whether the next item lies right behind it.
    pub fn start(&self, index: Value, position: Instruction) -> (Value, Value) {
        let code = Builder::before(position);
        let [first, second] =
            [index, code.add(index, code.word(1))].map(|index| self.address(index, position));
        let behind = code.offset(first, code.word(self.bytes));
        (first, code.freeze(code.compare(Predicate::LLVMIntEQ, second, behind)))
    }
}

impl Test {
    /// A word with the result for each of the dense items from `first` on.
    pub fn bits(&self, code: &Builder, first: Value) -> Value {
        let wide = |it: Instruction| it.type_of().vector(LANES as u32);
        let items = code.load_unaligned(wide(self.steps[0]), first);
        let results = self.steps.windows(2).fold(items, |input, pair| {
            let operand = |it| if it == *pair[0] { input } else { code.splat(it, LANES as u32) };
            match Vec::from_iter(pair[1].operands().map(operand))[..] {
                [a, b] => code.compare_like(pair[1], a, b),
                _ => code.cast(pair[1].opcode(), input, wide(pair[1])),
            }
        });
        code.freeze(code.cast(BitCast, results, code.word(0).type_of()))
    }
}

/// Gives a phi of the header its first value from a new phi in `round`, which still lacks a way back.
pub fn carry_over(phi: Phi, [before, round, way_in]: [Block; 3]) -> Phi {
    let outer = Builder::at_top(round).phi(phi.type_of());
    let at = phi.incoming().position(|it| it.0 == way_in).expect("it is the way in") as u32;
    outer.add_incoming(before, phi.operand(at));
    phi.set_operand(at, **outer);
    outer
}

/// Replaces the jump that ends a block.
pub fn fork(block: Block, condition: Value, [yes, no]: [Block; 2]) {
    let jump = block.terminator();
    Builder::before(jump).branch(condition, yes, no);
    jump.erase();
}
