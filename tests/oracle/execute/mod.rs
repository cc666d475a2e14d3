//! Runs a module against the model of counts and memory, and records what a caller could observe.
//!
//! Nothing in that record depends on whether an array was on the heap or on the stack. Loads and
//! stores of arrays are checked but not recorded, so code shows what it read by storing it to a
//! global or an object, by returning it, or by leaving it where the caller can reach it.

mod address;
mod arithmetic;
mod heap;
mod input;
mod lower;
mod poison;
mod remains;
mod runtime;
mod stack;

use address::{Region, placeless};
use arithmetic::{Operation, mask, signed};
pub use heap::FreedBy;
use heap::Heap;
use input::Parameter;
pub use input::{Input, World, describe};
pub use lower::lower;
use poison::{Guarantees, State, Word};
use remains::Remains;
use rustc_hash::FxHasher;
use std::hash::Hasher;
use std::ops::Range;

type Register = u32;

/// Why a run did not finish.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stop {
    UseAfterFree(FreedBy),
    DoubleFree(FreedBy),
    /// A stack slot is used, or can still be reached, after its frame or its lifetime ended.
    DeadStack,
    TailCallTouchesFrame,
    /// A null pointer is marked `nonnull`, or `llvm.assume` is given false.
    BrokenPromise,
    /// A bad pointer, a division by zero, or `unreachable`.
    Undefined,
    /// Something depends on a value that is poison or `undef`.
    Poison,
    /// At the exit, more references to an object exist than its count says.
    Uncounted,
    OutOfFuel,
    /// A call that never returns. That is no fault: the run ends there as at a return.
    Left,
}

enum Op {
    Incref(Register),
    Decref(Register),
    Copy {
        to: Register,
        from: Register,
        count: u32,
    },
    Freeze {
        to: Register,
        from: Register,
        count: u32,
    },
    Select {
        to: Register,
        condition: Register,
        yes: Register,
        no: Register,
        count: u32,
    },
    Compute {
        operation: Operation,
        guarantees: Guarantees,
        to: Register,
        a: Register,
        b: Register,
        detail: u32,
        bits: u32,
    },
    Funnel {
        to: Register,
        high: Register,
        low: Register,
        shift: Register,
        bits: u32,
    },
    /// `scaled` holds each variable index with its width and its scale.
    Address {
        to: Register,
        base: Register,
        offset: u64,
        scaled: Vec<(Register, u32, u64)>,
    },
    Alloca {
        to: Register,
        size: usize,
        alignment: usize,
    },
    Lifetime {
        slot: Register,
        alive: bool,
    },
    /// The register is not zero.
    Promise(Register),
    /// These two enclose a call that is marked `tail`.
    BeginTailCall,
    EndTailCall,
    Load {
        to: Register,
        at: Register,
        offset: u64,
        bits: u32,
    },
    Store {
        value: Register,
        at: Register,
        offset: u64,
        bits: u32,
    },
    /// Precedes a store that has `!numba_exception_output`.
    Raise,
    Call {
        to: Register,
        function: usize,
        arguments: Vec<Register>,
    },
    Helper {
        to: Option<Register>,
        helper: runtime::Helper,
        observed: bool,
        arguments: Vec<Register>,
    },
    Switch {
        on: Register,
        cases: Vec<(u64, Edge)>,
        default: Edge,
    },
    Return {
        from: Register,
        count: u32,
    },
    Unreachable,
}

struct Edge {
    block: usize,
    /// The block's phis, as (to, from).
    moves: Vec<(Register, Register)>,
}

#[derive(Default)]
pub struct Function {
    pub name: String,
    pub exported: bool,
    has_status: bool,
    conventional: bool,
    parameters: Vec<Parameter>,
    /// A new frame: the parameters come first, and the constants are in place.
    registers: Vec<Word>,
    ops: Vec<Op>,
    starts: Vec<usize>,
}

pub struct Program {
    pub functions: Vec<Function>,
}

impl Program {
    pub fn refops(&self) -> usize {
        let ops = self.functions.iter().flat_map(|function| &function.ops);
        ops.filter(|op| matches!(op, Op::Incref(_) | Op::Decref(_))).count()
    }
}

/// The record of one call.
#[derive(Clone, Debug, Default)]
pub struct Run {
    pub stop: Option<Stop>,
    /// The value returned.
    pub result: u64,
    /// A hash of the stores to objects and the results of declared functions, in order.
    pub effects: u64,
    pub remains: Remains,
    /// Whether another thread emptied containers, so that the result depends on when it did.
    pub raced: bool,
    pub stopped_at_incref: bool,
    /// The arrays that it put on the heap.
    pub allocations: usize,
    /// Refops on null are not counted: they touch no memory.
    pub increfs: usize,
    pub decrefs: usize,
    /// Whether any function left by an error exit, even one that its caller caught.
    pub error_exit: bool,
    pub tagged_raise: bool,
    /// Whether it stored a pointer to an object outside the stack.
    pub escaped: bool,
    /// The functions of the module that it called, as bits.
    pub called: u64,
    /// Whether it may have run a block twice.
    pub looped: bool,
}

#[derive(Default)]
pub struct Machine {
    heap: Heap,
    registers: Vec<Word>,
    moved: Vec<Word>,
    scratch: Vec<u64>,
    effects: FxHasher,
    fuel: usize,
    run: Run,
}

const STOP_ITERATION: i32 = -3;
const MAX_DEPTH: usize = 32;

impl Machine {
    /// Calls `function` on `input`, for at most `fuel` branches and calls.
    pub fn run(
        &mut self,
        program: &Program,
        function: &Function,
        input: Input,
        fuel: usize,
    ) -> Run {
        (self.fuel, self.effects) = (fuel, FxHasher::default());
        self.run.stop = self.enter(program, function, input).err();
        self.run.effects = self.effects.finish();
        self.run.raced = self.heap.other_thread_ran && !self.heap.shared.is_empty();
        std::mem::take(&mut self.run)
    }

    fn enter(&mut self, program: &Program, function: &Function, input: Input) -> Result<(), Stop> {
        let arguments = input::arguments(&mut self.heap, &function.parameters, input).unwrap();
        let given = self.heap.arrays.len();
        self.registers.clone_from(&function.registers);
        self.registers.splice(..arguments.len(), arguments.iter().map(|&it| it.into()));
        let value = match self.call(program, function, 0, 0) {
            Err(Stop::Left) => 0,
            returned => self.registers[returned?].first().map_or(Ok(0), |it| it.defined())?,
        };
        let mut results = vec![value];
        for (&slot, parameter) in arguments.iter().zip(&function.parameters) {
            match (parameter, value) {
                (Parameter::Result, 0) => {
                    for offset in (0..input::SLOT_SIZE as u64).step_by(8) {
                        let word = self.heap.load(slot + offset, 8)?;
                        results.push(word);
                        if self.heap.is_meminfo(word) {
                            self.heap.held.push(word);
                        }
                    }
                }
                (Parameter::Exception, 1..) => results.push(self.heap.load(slot, 8)?),
                _ => {}
            }
        }
        self.run.result = placeless(value);
        self.run.allocations = self.heap.arrays.len() - given;
        self.run.remains = Remains::of(&mut self.heap, &results)?;
        Ok(())
    }

    /// Runs the frame that starts at register `frame`, and returns the registers of its result.
    fn call(
        &mut self,
        program: &Program,
        function: &Function,
        frame: usize,
        depth: usize,
    ) -> Result<Range<usize>, Stop> {
        let height = self.heap.stack.height();
        let (mut next, mut visited) = (0, 0u128);
        let (mut raised, mut callee_stopped) = (false, false);
        loop {
            let r = &mut self.registers[frame..];
            let span = |from: Register, count: u32| from as usize..(from + count) as usize;
            next += 1;
            match function.ops[next - 1] {
                Op::Incref(value) => {
                    let meminfo = r[value as usize].defined()?;
                    self.run.increfs += usize::from(meminfo != 0);
                    self.heap.incref(meminfo).inspect_err(|_| self.run.stopped_at_incref = true)?;
                }
                Op::Decref(value) => {
                    let meminfo = r[value as usize].defined()?;
                    self.run.decrefs += usize::from(meminfo != 0);
                    self.heap.decref(meminfo, FreedBy::Decref)?;
                }
                Op::Copy { to, from, count } => r.copy_within(span(from, count), to as usize),
                Op::Freeze { to, from, count } => {
                    r.copy_within(span(from, count), to as usize);
                    r[span(to, count)].iter_mut().for_each(|it| it.state = State::Defined);
                }
                Op::Select { to, condition, yes, no, count } => {
                    let Word { bits, state } = r[condition as usize];
                    r.copy_within(span(if bits != 0 { yes } else { no }, count), to as usize);
                    r[span(to, count)].iter_mut().for_each(|it| it.state = it.state.max(state));
                }
                Op::Compute { operation, guarantees, to, a, b, detail, bits } => {
                    let (a, b) = (r[a as usize], r[b as usize]);
                    let state = guarantees.state(a, b, detail, bits)?;
                    let bits = operation(a.bits, b.bits, detail) & mask(bits);
                    r[to as usize] = Word { bits, state };
                }
                Op::Funnel { to, high, low, shift, bits } => {
                    let [high, low, shift] = [high, low, shift].map(|it| r[it as usize]);
                    let both = u128::from(high.bits) << bits | u128::from(low.bits);
                    r[to as usize] = Word {
                        bits: (both >> (bits - shift.bits as u32 % bits)) as u64 & mask(bits),
                        state: high.state.max(low.state).max(shift.state),
                    };
                }
                Op::Address { to, base, offset, ref scaled } => {
                    let Word { mut bits, mut state } = r[base as usize];
                    for &(index, width, scale) in scaled {
                        let index = r[index as usize];
                        let step = (signed(index.bits, width) as u64).wrapping_mul(scale);
                        (bits, state) = (bits.wrapping_add(step), state.max(index.state));
                    }
                    r[to as usize] = Word { bits: bits.wrapping_add(offset), state };
                }
                Op::Alloca { to, size, alignment } => {
                    r[to as usize] = self.heap.stack.push(size, alignment, depth).into();
                }
                Op::Lifetime { slot, alive } => {
                    self.heap.stack.set_alive(r[slot as usize].bits, alive)
                }
                Op::Promise(value) if r[value as usize].defined() == Ok(0) => {
                    return Err(Stop::BrokenPromise);
                }
                Op::Promise(_) => {}
                Op::BeginTailCall => self.heap.stack.in_tail_call |= 1 << depth,
                Op::EndTailCall => self.heap.stack.in_tail_call &= !(1 << depth),
                Op::Load { to, at, offset, bits } => {
                    let address = r[at as usize].defined()?.wrapping_add(offset);
                    r[to as usize] = match is_recycler(function) {
                        true => self.heap.load_as_nrt(address)?.into(),
                        false => self.heap.load_word(address, bits.div_ceil(8) as usize)?,
                    };
                    r[to as usize].bits &= mask(bits);
                }
                Op::Store { value, at, offset, .. } if is_recycler(function) => {
                    let address = r[at as usize].defined()?.wrapping_add(offset);
                    self.heap.store_as_nrt(address, r[value as usize].defined()?)?;
                }
                Op::Store { value, at, offset, bits } => {
                    let address = r[at as usize].defined()?.wrapping_add(offset);
                    self.heap.store_word(address, bits.div_ceil(8) as usize, r[value as usize])?;
                    let value = r[value as usize].bits;
                    let region = Region::of(address);
                    if region == Some(Region::Objects) {
                        self.effects.write_u64(address);
                        self.effects.write_u64(placeless(value));
                    }
                    self.run.escaped |=
                        region != Some(Region::Stack) && self.heap.is_meminfo(value);
                }
                Op::Raise => (raised, self.run.tagged_raise) = (true, true),
                Op::Helper { to, helper, observed, ref arguments } => {
                    self.scratch.clear();
                    for &argument in arguments {
                        self.scratch.push(r[argument as usize].defined()?);
                    }
                    let result = helper(&mut self.heap, &self.scratch)?;
                    if observed {
                        self.effects.write_u64(placeless(result).wrapping_add(1));
                    }
                    callee_stopped |= result as i32 == STOP_ITERATION;
                    if let Some(to) = to {
                        r[to as usize] = result.into();
                    }
                }
                Op::Call { to, function, ref arguments } => {
                    self.fuel = self
                        .fuel
                        .checked_sub(1)
                        .filter(|_| depth < MAX_DEPTH)
                        .ok_or(Stop::OutOfFuel)?;
                    self.run.called |= 1 << (function % 64);
                    let (callee, inner) = (&program.functions[function], self.registers.len());
                    self.registers.extend(&callee.registers);
                    for (i, &argument) in arguments.iter().enumerate() {
                        self.registers[inner + i] = self.registers[frame + argument as usize];
                    }
                    let result = self.call(program, callee, inner, depth + 1)?;
                    callee_stopped |= callee.has_status
                        && self.registers[result.start].bits as i32 == STOP_ITERATION;
                    self.registers.copy_within(result, frame + to as usize);
                    self.registers.truncate(inner);
                }
                Op::Switch { on, ref cases, ref default } => {
                    self.fuel = self.fuel.checked_sub(1).ok_or(Stop::OutOfFuel)?;
                    // A jump has no cases, and its `on` means nothing.
                    let on = if cases.is_empty() { 0 } else { r[on as usize].defined()? };
                    let edge =
                        cases.iter().find(|case| case.0 == on).map_or(default, |case| &case.1);
                    self.moved.clear();
                    self.moved.extend(edge.moves.iter().map(|&(_, from)| r[from as usize]));
                    for (&(to, _), &value) in edge.moves.iter().zip(&self.moved) {
                        r[to as usize] = value;
                    }
                    let bit = 1 << (edge.block % 128);
                    self.run.looped |= visited & bit != 0;
                    visited |= bit;
                    next = function.starts[edge.block];
                }
                Op::Return { from, count } => {
                    self.run.error_exit |= function.has_status
                        && match r[from as usize].bits as i32 {
                            status if !function.conventional => raised && status > 0,
                            0 | -2 => false,
                            // Numba forwards a callee's StopIteration as it does any error.
                            STOP_ITERATION => callee_stopped,
                            _ => true,
                        };
                    self.heap.stack.leave(height);
                    return Ok(span(frame as Register + from, count));
                }
                Op::Unreachable => return Err(Stop::Undefined),
            }
        }
    }
}

impl Run {
    /// Whether the caller can tell the two runs apart, other than by the counts.
    pub fn differs_from(&self, other: &Run) -> bool {
        let seen = |run: &Run| (run.result, run.effects, run.remains.contents);
        !self.raced && !other.raced && seen(self) != seen(other)
    }
}

impl std::fmt::Display for Run {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Run { increfs, decrefs, remains, .. } = self;
        let refops = format!("after {increfs} increfs and {decrefs} decrefs");
        match self.stop {
            Some(stop) => write!(f, "{stop:?} {refops}"),
            None => write!(
                f,
                "returns {} {refops}, with counts {:?} from o2 on and {:?} from a0 on",
                self.result as i32,
                &remains.objects[2..],
                remains.arrays
            ),
        }
    }
}

fn is_recycler(function: &Function) -> bool {
    matches!(function.name.as_str(), "refprune.take" | "refprune.retire" | "refprune.drain")
}
