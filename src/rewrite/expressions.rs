//! Gives the loops of an array expression a fast version, for dense operands of the full size.
//!
//! At each item, Numba tests each operand and axis for broadcasting, and multiplies by a stride that
//! is known only at run time. LLVM cannot vectorise that, and copies the loops for each test in turn.
//!
//! ```text
//!   for j:                              if n > 1 and stride == 8:
//!       if n > 1: k = j           ⇒         for j: out[j] = f(a[j])
//!       out[j] = f(a + k * stride)      else: for j: out[j] = f(a + (n > 1 ? j : 0) * stride)
//! ```

use crate::llvm::{
    Block, Builder, Function, Instruction, Loop, Loops, Opcode, Phi, Predicate, Value,
};
use crate::model::{Changed, Reason};
use crate::pass::{Limits, Rewrite};
use crate::read::Reading;
use crate::read::nests::{self, MOST_BLOCKS, Stride};
use rustc_hash::{FxHashMap, FxHashSet};

/// With at most this many operands, each also gets a version in which it alone is broadcast.
const FEW_OPERANDS: usize = 3;
/// With more than this many, LLVM no longer copies a loop for each way to broadcast them.
const MANY_OPERANDS: usize = 4;

pub struct Expressions;

/// An operand's index along one axis: the loop's own if its `length` is above 1, and else 0.
struct Index {
    phi: Phi,
    counter: Value,
    length: Value,
    /// How many turns the loop makes. If that is the `length`, the index is the loop's either way.
    turns: Value,
}

impl Rewrite for Expressions {
    const NAME: &str = "expressions";
    type Found = ();

    fn find(reading: &Reading, _: &Limits) -> Result<(), Reason> {
        let tests = |block: Block| length_tested_by(block.terminator()).is_some();
        Reason::NothingToDo.unless(reading.function.blocks().any(tests))
    }

    fn edit(function: Function, (): ()) -> Changed {
        // Equal lengths become one value.
        function.optimise(&format!("sroa,early-cse,{}", nests::PREPARE));
        for (nest, inner, indices) in find_nests(function) {
            version(&nest, inner, indices);
        }
        Changed::Blocks
    }
}

fn length_tested_by(branch: Instruction) -> Option<Value> {
    let test = branch.of_kind(Opcode::Br)?.operand(0).of_kind(Opcode::ICmp)?;
    let fits =
        test.predicate() == Some(Predicate::LLVMIntUGT) && test.operand(1).as_integer() == Some(1);
    fits.then(|| test.operand(0))
}

/// Each nest, with the header of its innermost loop.
fn find_nests(function: Function) -> Vec<(Loop, Block, Vec<Index>)> {
    let (loops, mut found) = (Loops::new(function), Vec::<(Loop, Block, Vec<Index>)>::new());
    let mut positions = FxHashMap::default();
    for phi in function.instructions().filter_map(|it| it.as_phi()) {
        let Some((index, header)) = index(phi, &loops) else { continue };
        let inner = loops.around(phi.block()).next().expect("it is in a loop");
        if let Some(&at) = positions.get(&header) {
            let nest: &mut (Loop, Block, Vec<Index>) = &mut found[at];
            nest.2.extend((nest.1 == inner).then_some(index));
        } else if let Some(nest) = loops.at(header, MOST_BLOCKS) {
            positions.insert(header, found.len());
            found.push((nest, inner, vec![index]));
        }
    }
    // A nest inside another would be copied while we hold its blocks.
    found.retain(|(nest, ..)| nest.blocks[1..].iter().all(|block| !positions.contains_key(block)));
    found.iter_mut().for_each(|(nest, _, indices)| indices.retain(|it| nest.is_fixed(it.length)));
    // A helper with such an expression stays small, so that it is inlined where the sizes are known.
    let is_in_loop = |nest: &Loop| loops.around(nest.entry.block()).next().is_some();
    found.retain(|(nest, inner, indices)| is_in_loop(nest) || !is_simple(nest, *inner, indices));
    found
}

/// Whether it makes a new vector of one or two dense ones.
fn is_simple(nest: &Loop, inner: Block, indices: &[Index]) -> bool {
    indices.len() <= 2
        && nest.blocks[0] == inner
        && indices.iter().all(|it| it.turns != it.length)
        && nests::strides(nest, |it| it.as_phi().is_some()).is_empty()
}

/// Also gives the header of the nest, before which the index is 0.
fn index(phi: Phi, loops: &Loops) -> Option<(Index, Block)> {
    let ways: Vec<_> = phi.incoming().take(3).collect();
    let [a, b] = ways[..] else { return None };
    let is_test = |(_, (test, _)): &(_, (Block, Value))| test.successors().len() == 2;
    let ((taken, counter), (test, kept)) = [(a, b), (b, a)].into_iter().find(is_test)?;
    let length = length_tested_by(test.terminator())?;
    (test.successors().next() == Some(taken) && taken.predecessors().eq([test])).then_some(())?;
    let turns = bound(counter, loops)?;

    // If the test always fails, the phis behind it pass on nothing but 0.
    let (mut pending, mut web) = (vec![kept], FxHashSet::from_iter([**phi]));
    let mut header = None;
    while let Some(value) = pending.pop() {
        if web.insert(value) {
            let earlier = value.as_phi().filter(|_| web.len() < MOST_BLOCKS)?;
            for input in earlier.operands().take(MOST_BLOCKS) {
                match input.is_zero() {
                    true if header.replace(earlier.block()).is_some() => return None,
                    true => {}
                    false => pending.push(input),
                }
            }
        }
    }
    let header = header?;
    let is_inside =
        |it: &Value| it.as_instruction().is_some_and(|it| loops.is_within(it.block(), header));
    web.iter().all(is_inside).then_some((Index { phi, counter, length, turns }, header))
}

/// The `n` of a counter that goes through `range(n)`.
fn bound(counter: Value, loops: &Loops) -> Option<Value> {
    let header = counter.as_instruction()?.block();
    nests::first_of(counter.as_phi()?).filter(|it| it.is_zero())?;
    let test = header.terminator().of_kind(Opcode::Br)?.operand(0).of_kind(Opcode::ICmp)?;
    let fits = test.predicate() == Some(Predicate::LLVMIntSLT) && test.operand(0) == counter;
    (fits && !loops.is_within(header.successors().nth(1)?, header)).then(|| test.operand(1))
}

/// The operands along the innermost axis, once each index is a choice that is made before the nest.
#[derive(Default)]
struct Operands {
    /// Each length that may be 1, with the test that it is not.
    tests: Vec<(Value, Value)>,
    /// Each index, with its test.
    choices: Vec<(Value, Value)>,
    /// That no operand is broadcast along another axis.
    outer_tests: Vec<[Value; 2]>,
    has_outer_axis: bool,
    /// One is the result.
    is_in_place: bool,
    /// How many turns the innermost loop makes.
    row: Option<Value>,
}

impl Operands {
    fn of(nest: &Loop, inner: Block, indices: Vec<Index>) -> Operands {
        let (before, mut all) = (Builder::before(nest.entry), Operands::default());
        for Index { phi, counter, length, turns } in indices {
            let is_inner = counter.as_instruction().is_some_and(|it| it.block() == inner);
            all.has_outer_axis |= !is_inner;
            all.row = all.row.or(is_inner.then_some(turns));
            if turns == length {
                all.is_in_place |= is_inner;
                phi.replace_uses(counter);
                phi.erase();
                continue;
            }
            let known = all.tests.iter().find(|it| it.0 == length).map(|it| it.1);
            let is_full = known.unwrap_or_else(|| {
                before.compare(Predicate::LLVMIntUGT, length, length.type_of().constant(1))
            });
            let choice = Builder::before(phi.block().start()).select(
                is_full,
                counter,
                counter.type_of().null(),
            );
            phi.replace_uses(choice);
            phi.erase();
            if is_inner {
                all.tests.extend(known.is_none().then_some((length, is_full)));
                all.choices.push((choice, is_full));
            } else {
                all.outer_tests.push([is_full, before.truth(true)]);
                fold_into_strides(choice);
            }
        }
        all
    }

    /// For rows of one item, so that the loop around them can be vectorised instead.
    fn add_thin_version(&self, nest: &Loop) {
        let pays = self.has_outer_axis && (self.is_in_place || self.tests.len() == 1);
        let Some(row) = self.row.filter(|&it| pays && nest.is_fixed(it)) else { return };
        let lengths = self.tests.iter().map(|it| it.0).chain([row]);
        let ones = lengths.map(|it| [it, it.type_of().constant(1)]);
        let known = self.tests.iter().map(|it| [it.1, it.1.type_of().null()]).collect();
        nests::add_version(nest, ones.chain(self.outer_tests.iter().copied()).collect(), known);
    }

    /// For when all are dense and of the full size, but for the one whose test is `broadcast`.
    fn add_dense_version(&self, nest: &Loop, strides: &[Stride], broadcast: Option<Value>) {
        let is_broadcast =
            |index| self.choices.iter().any(|&it| Some(it) == broadcast.map(|test| (index, test)));
        let dense =
            strides.iter().filter(|it| !is_broadcast(it.index)).map(|it| [it.stride, it.item]);
        let code = Builder::before(nest.entry);
        let full = self.tests.iter().map(|&(_, test)| [test, code.truth(Some(test) != broadcast)]);
        nests::add_version(nest, full.chain(dense).collect(), Vec::new());
    }
}

fn version(nest: &Loop, inner: Block, indices: Vec<Index>) {
    let operands = Operands::of(nest, inner, indices);
    let Operands { tests, choices, has_outer_axis, is_in_place, .. } = &operands;
    let strides = nests::strides(nest, |index| {
        choices.iter().any(|it| it.0 == index)
            || index.as_phi().is_some_and(|it| it.block() == inner)
    });
    nests::add_versions(nest, inner, &strides, || {
        operands.add_thin_version(nest);
        if !tests.is_empty() || !strides.is_empty() {
            operands.add_dense_version(nest, &strides, None);
        }
        let is_few = (2..=FEW_OPERANDS).contains(&(tests.len() + usize::from(*is_in_place)));
        if is_few && (*has_outer_axis || strides.is_empty()) {
            tests.iter().for_each(|it| operands.add_dense_version(nest, &strides, Some(it.1)));
        }
    });
    if !has_outer_axis || tests.len() > MANY_OPERANDS {
        choices.iter().for_each(|it| fold_into_strides(it.0));
    }
}

/// Turns `(c ? i : 0) * stride` into `i * (c ? stride : 0)`, for which LLVM copies no loop.
fn fold_into_strides(choice: Value) {
    let Some(select) = choice.of_kind(Opcode::Select) else { return };
    for product in choice.users().filter_map(|it| it.of_kind(Opcode::Mul)).collect::<Vec<_>>() {
        let stride = product.operand(u32::from(product.operand(0) == choice));
        if stride != choice {
            product.set_operand(0, select.operand(1));
            product.set_operand(
                1,
                Builder::before(product).select(select.operand(0), stride, select.operand(2)),
            );
        }
    }
}
