//! Makes the assignment of an array to a slice cost nothing if it is the slice itself, and a plain
//! copy by rows if the two are dense and apart.
//!
//! `a[s] += x` ends with such an assignment. Numba sees an overlap there, and copies twice.
//!
//! ```text
//!   if overlap: b = copy(b)            if b is a[s]: pass
//!   for j:                        ⇒    elif not overlap, stride == 8, n is full: for j: a[j] = b[j]
//!       a[j] = b[min(j, n - 1)]        else: as before
//! ```

use crate::llvm::{
    Block, Builder, Call, Function, Growth, Instruction, Loop, Loops, Opcode, Predicate, Shape,
    Traits, Value,
};
use crate::model::{Changed, Reason};
use crate::numba::allocators::SCRATCH;
use crate::pass::{Limits, Needs, Rewrite};
use crate::read::Reading;
use crate::read::nests::{self, MOST_BLOCKS};
use rustc_hash::{FxHashMap, FxHashSet};
use std::iter::successors;

/// An address that takes more steps to compute is not compared.
const MOST_STEPS: usize = 128;

/// A shorter row is not worth the tests that a vectorised loop starts with.
const SHORTEST_ROW: u64 = 8;
/// How many items a turn copies once LLVM has unrolled it. Shorter rows get a plain version.
const UNROLLED_ITEMS: u64 = 4;

pub struct Slices;

struct Assignment {
    /// The branch to the scratch copy, and its condition.
    fork: Instruction,
    overlaps: Value,
    nest: Loop,
    /// The innermost first.
    axes: Vec<Axis>,
    copy: Option<OwnCopy>,
}

/// A nest that only copies items within one array.
struct OwnCopy {
    addresses: [Value; 2],
    /// What they are computed by, operands first. Each step is linear in the counters.
    steps: Vec<Instruction>,
    /// What a clamp or a phi is, where the source has the full size and is not the scratch copy.
    meanings: FxHashMap<Value, Value>,
    exit: Block,
}

/// A loop that counts up by 1.
struct Axis {
    /// Each phi in its header, with its first value. The first of them runs up to `stop`.
    counters: Vec<(Value, Value)>,
    stop: Value,
    /// Each use of a counter from 0 that keeps it below a length: that use, the counter, the length.
    clamps: Vec<[Value; 3]>,
}

fn is_scratch(call: &Call) -> bool {
    call.callee().name() == SCRATCH
}

impl Rewrite for Slices {
    const NAME: &str = "slices";
    // Nothing but its look shows that the code behind the fork only makes a scratch copy.
    const NEEDS: Needs = Needs::KnownNumba;
    type Found = ();

    fn find(reading: &Reading, _: &Limits) -> Result<(), Reason> {
        Reason::NothingToDo.unless(reading.survey().runtime_calls.iter().any(is_scratch))
    }

    fn edit(function: Function, (): ()) -> Changed {
        function.optimise("sroa");
        function
            .instructions()
            .for_each(|it| _ = nested_member(it).map(|found| it.replace_uses(found)));
        function.optimise(&format!("instsimplify,{}", nests::PREPARE));
        let loops = Loops::new(function);
        let found: Vec<_> =
            function.calls().filter(is_scratch).filter_map(|it| assignment(it, &loops)).collect();
        drop(loops);
        let mut nests = FxHashSet::default();
        found.into_iter().filter(|it| nests.insert(it.nest.entry)).for_each(Assignment::rewrite);
        Changed::Blocks
    }
}

/// What was put where this takes a member of a member from, such as the step of a slice in a tuple.
/// Only `instcombine` would find it, and that reshapes the loops.
fn nested_member(it: Instruction) -> Option<Value> {
    let outer = it.of_kind(Opcode::ExtractValue)?.operand(0).of_kind(Opcode::ExtractValue)?;
    let path = [outer.indices(), it.indices()].concat();
    let insertion = |value: Value| value.of_kind(Opcode::InsertValue);
    let earlier = successors(insertion(outer.operand(0)), |it| insertion(it.operand(0)));
    let overlaps = |it: &Instruction| it.indices().iter().zip(&path).all(|(a, b)| a == b);
    let last = earlier.take(MOST_STEPS).find(overlaps)?;
    (last.indices() == path && last.operand(1) != *it).then(|| last.operand(1))
}

fn assignment(scratch: Call, loops: &Loops) -> Option<Assignment> {
    let [from] = Vec::from_iter(scratch.block().predecessors().take(2))[..] else { return None };
    let fork = from.terminator().of_kind(Opcode::Br).filter(|_| from.successors().len() == 2)?;
    from.successors().next().filter(|&it| it == scratch.block())?;
    let overlaps = *fork.operand(0).as_instruction().filter(|it| it.block() == from)?;
    // The loops ask again at each item.
    let depth = loops.around(from).count();
    let users = overlaps.users().map(|it| it.of_kind(Opcode::Br)).collect::<Option<Vec<_>>>()?;
    let again = users.iter().map(|it| it.block()).find(|&it| loops.around(it).count() > depth)?;
    let mut headers: Vec<_> = loops.around(again).collect();
    headers.truncate(headers.len() - depth);
    let nest = loops.at(*headers.last()?, MOST_BLOCKS)?;
    // The other one frees the scratch copy.
    (users.iter().filter(|it| !nest.has(it.block())).count() == 2).then_some(())?;
    // Only such a nest is apart from every other one, and has nothing that a copy must not repeat.
    let is_plain =
        |it: Instruction| it.as_call().is_none_or(|call| call.traits().any(Traits::NO_MEMORY));
    let is_chain = nest
        .blocks
        .iter()
        .all(|&it| loops.around(it).next().is_some_and(|it| headers.contains(&it)));
    (is_chain && nest.instructions().all(is_plain) && loops.dominates(overlaps, nest.entry))
        .then_some(())?;

    let axes =
        headers.iter().map(|&header| axis(header, &nest, loops)).collect::<Option<Vec<_>>>()?;
    let mut found = Assignment { fork, overlaps, nest, axes, copy: None };
    found.copy = found.own_copy(loops);
    Some(found)
}

fn axis(header: Block, nest: &Loop, loops: &Loops) -> Option<Axis> {
    let mut counters = Vec::new();
    for phi in header.phis() {
        let start = nests::first_of(phi).filter(|&it| nest.is_fixed(it))?;
        counters.push((**phi, Some(start).filter(|it| it.type_of().is_integer(64))?));
    }
    let test = header.terminator().of_kind(Opcode::Br)?.operand(0).of_kind(Opcode::ICmp)?;
    let (stop, at) = (test.operand(1), counters.iter().position(|it| it.0 == test.operand(0))?);
    counters.swap(0, at);
    let leaves = header.successors().next().is_some_and(|exit| !loops.is_within(exit, header));
    (test.predicate() == Some(Predicate::LLVMIntSGE) && leaves && nest.is_fixed(stop))
        .then_some(())?;

    let from_zero = counters.iter().filter(|it| it.1.is_zero()).map(|it| it.0);
    let clamps = from_zero.flat_map(|counter| {
        counter
            .users()
            .filter_map(move |user| Some([user, counter, clamped_to(user, counter, nest)?]))
    });
    Some(Axis { clamps: clamps.collect(), counters, stop })
}

/// The length, if `user` is `min(counter, length - 1)` or `counter % length`.
fn clamped_to(user: Value, counter: Value, nest: &Loop) -> Option<Value> {
    let it = user.as_instruction().filter(|it| it.operand(0) == counter)?;
    let length = match it.as_call() {
        Some(call) if call.callee().name() == b"llvm.umin.i64" => {
            let last = it.operand(1).of_kind(Opcode::Sub)?;
            (last.operand(1).as_integer() == Some(1)).then(|| last.operand(0))?
        }
        _ => it.of_kind(Opcode::SRem).or(it.of_kind(Opcode::URem))?.operand(1),
    };
    nest.is_fixed(length).then_some(length)
}

impl Assignment {
    fn own_copy(&self, loops: &Loops) -> Option<OwnCopy> {
        let accesses: Vec<_> = self
            .nest
            .instructions()
            .filter(|it| it.as_call().is_none() && it.touches_memory())
            .collect();
        let [load, store] = accesses[..] else { return None };
        let ((from, read), (to, written)) = (nests::access(load)?, nests::access(store)?);
        (read == *load && written == read && !load.synchronises() && !store.synchronises())
            .then_some(())?;
        let exits =
            self.nest.blocks.iter().flat_map(|it| it.successors()).filter(|&it| !self.nest.has(it));
        let [exit] = Vec::from_iter(exits)[..] else { return None };

        let clamps = self.axes.iter().flat_map(|it| &it.clamps);
        let meanings = clamps.clone().map(|&[user, counter, _]| (user, counter)).collect();
        let mut copy = OwnCopy { addresses: [from, to], steps: Vec::new(), meanings, exit };
        let starts = self.axes.iter().flat_map(|it| &it.counters).map(|it| it.1);
        let mut bounds =
            starts.chain(self.axes.iter().map(|it| it.stop)).chain(clamps.map(|it| it[2]));
        let mut left = MOST_STEPS;
        bounds.all(|it| loops.dominates(it, self.fork)).then_some(())?;
        [from, to].into_iter().try_for_each(|it| self.explain(it, &mut copy, loops, &mut left))?;
        (exit.first().as_phi().is_none() && copy.base(from) == copy.base(to)).then_some(copy)
    }

    /// Adds the steps by which `value` can be computed before the fork.
    fn explain(
        &self,
        value: Value,
        copy: &mut OwnCopy,
        loops: &Loops,
        left: &mut usize,
    ) -> Option<()> {
        use Opcode::*;
        *left = left.checked_sub(1)?;
        let is_counter = self.axes.iter().flat_map(|it| &it.counters).any(|it| it.0 == value);
        if is_counter || copy.meanings.contains_key(&value) || loops.dominates(value, self.fork) {
            return Some(());
        }
        let it = value.as_instruction()?;
        match it.opcode() {
            Phi => {
                let meaning = it.as_phi()?.incoming().find(|&(arm, _)| self.is_arm_apart(arm))?.1;
                copy.meanings.insert(value, meaning);
                return self.explain(meaning, copy, loops, left);
            }
            Mul if it.operands().any(|it| self.nest.is_fixed(it)) => {}
            Add | Sub | Gep | PtrToInt | IntToPtr => {}
            _ => return None,
        }
        it.operands().try_for_each(|it| self.explain(it, copy, loops, left))?;
        copy.steps.push(it);
        Some(())
    }

    /// Whether this is the block of an `if overlaps ... else` through which the other case goes.
    fn is_arm_apart(&self, arm: Block) -> bool {
        let Some(test) = arm.predecessors().next() else { return false };
        let join = arm.successors().next().filter(|it| it.predecessors().count() == 2);
        let arms = Vec::from_iter(test.successors());
        test.terminator().of_kind(Opcode::Br).is_some_and(|it| it.operand(0) == self.overlaps)
            && arms[1] == arm
            && arms[0] != arm
            && arms.iter().all(|it| it.predecessors().eq([test]) && it.successors().eq(join))
    }

    fn rewrite(self) {
        let Some(copy) = &self.copy else { return self.add_versions() };
        let code = Builder::before(self.fork);
        // Two linear addresses are equal everywhere if they are at the start, and one step along each axis.
        let points = (0..=self.axes.len()).map(|axis| self.is_own_item(copy, axis));
        let tests = points.chain(self.axes.iter().map(|it| it.is_full(&code)));
        let is_itself = code.freeze(tests.fold(code.truth(true), |a, b| code.and(a, b)));
        let users = Vec::from_iter(self.overlaps.users().filter_map(Value::as_instruction));
        let needs_scratch = code.select(is_itself, code.truth(false), self.overlaps);
        users.into_iter().for_each(|branch| branch.set_operand(0, needs_scratch));
        self.nest.add_bypass(is_itself, copy.exit);
    }

    /// Whether the item one step along `axis` from the first, if there is such an axis, is copied to itself.
    fn is_own_item(&self, copy: &OwnCopy, axis: usize) -> Value {
        let (code, mut values) = (Builder::before(self.fork), FxHashMap::default());
        for (at, each) in self.axes.iter().enumerate() {
            let step = code.word((at == axis).into());
            values.extend(
                each.counters.iter().map(|&(counter, start)| (counter, code.add(start, step))),
            );
        }
        let here = |values: &FxHashMap<Value, Value>, value| {
            let value = copy.meaning(value);
            values.get(&value).copied().unwrap_or(value)
        };
        for step in &copy.steps {
            let made = step.copy_before(self.fork);
            (0..).zip(step.operands()).for_each(|(at, it)| made.set_operand(at, here(&values, it)));
            values.insert(**step, *made);
        }
        let [from, to] = copy.addresses.map(|it| here(&values, it));
        code.compare(Predicate::LLVMIntEQ, from, to)
    }

    fn add_versions(&self) {
        // LLVM would vectorise a complex number's two parts, and leave a short row to copy each alone.
        let mut stores = self.nest.instructions().filter(|it| it.opcode() == Opcode::Store);
        if stores.any(|it| matches!(it.operand(0).type_of().shape(), Shape::Struct(_))) {
            return;
        }
        let (code, inner) = (Builder::before(self.nest.entry), &self.axes[0]);
        let clamps = Vec::from_iter(inner.clamps.iter().map(|&[user, counter, _]| [user, counter]));
        let is_inner = |index| {
            inner.counters.iter().any(|it| it.0 == index) || clamps.iter().any(|it| it[0] == index)
        };
        let strides = nests::strides(&self.nest, is_inner);
        let dense = strides.iter().map(|it| [it.stride, it.item]);
        let [is_tiny, is_short] = [UNROLLED_ITEMS, SHORTEST_ROW]
            .map(|it| code.compare(Predicate::LLVMIntULT, inner.count(&code), code.word(it)));
        let (is_full, [no, yes]) = (inner.is_full(&code), [false, true].map(|it| code.truth(it)));
        let tests = |length| [[self.overlaps, no], [is_full, yes], length];
        let header = inner.counters[0].0.as_instruction().expect("it is a phi").block();
        if self.axes.len() > 1 {
            nests::forbid(&self.nest, header, Growth::Both);
            nests::add_version(&self.nest, tests([is_tiny, yes]).into(), clamps.clone());
        }
        nests::add_versions(&self.nest, header, &strides, || {
            nests::add_version(&self.nest, dense.chain(tests([is_short, no])).collect(), clamps)
        });
    }
}

impl Axis {
    fn count(&self, code: &Builder) -> Value {
        code.binary(Opcode::Sub, self.stop, self.counters[0].1)
    }

    /// Whether no clamp ever has an effect.
    fn is_full(&self, code: &Builder) -> Value {
        let count = self.count(code);
        let tests = self.clamps.iter().map(|it| code.compare(Predicate::LLVMIntULE, count, it[2]));
        tests.fold(code.truth(true), |a, b| code.and(a, b))
    }
}

impl OwnCopy {
    fn meaning(&self, value: Value) -> Value {
        successors(Some(value), |it| self.meanings.get(it).copied())
            .take(MOST_STEPS)
            .last()
            .unwrap_or(value)
    }

    /// The pointer that an address is an offset from.
    fn base(&self, address: Value) -> Option<Value> {
        use Opcode::*;
        let inner = |it: &Value| {
            let it = self.meaning(*it).as_instruction()?;
            matches!(it.opcode(), Gep | IntToPtr | PtrToInt | Add).then(|| it.operand(0))
        };
        successors(Some(address), inner).take(MOST_STEPS).last()
    }
}
