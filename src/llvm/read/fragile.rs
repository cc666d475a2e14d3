//! Finds the fragile operands that our other passes may bring into LLVM's view, and the veils that
//! are no longer needed. `passes/veil.rs` says what those are.

use super::Reading;
use super::addresses::near_root;
use crate::llvm::copies;
use crate::llvm::ir::{self, Call, Instruction, Opcode, Value};

/// How many values are looked at on the way back from one operand. Past that, it is veiled.
const SEARCH: usize = 32;
/// The status and the exception come before a function's own parameters.
const CONVENTION_POINTERS: usize = 2;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cover {
    /// For a number that is converted to an integer, is the amount of a shift, or is in a power.
    Veil,
    /// For a constant that is infinite or NaN.
    Fence,
    /// For a number that is tested for being that.
    Freeze,
}

#[derive(Default)]
pub struct Fragile {
    /// Each is an instruction and the position of its operand.
    pub exposed: Vec<(Instruction, u32, Cover)>,
    /// The parameters that reach a fragile operand with no veil: see `bit`.
    pub parameters: u64,
}

fn bit(parameter: usize) -> u64 {
    1 << parameter.min(63)
}

pub fn read(reading: &Reading) -> Fragile {
    let (function, mut fragile) = (reading.function, Fragile::default());
    let is_fast = || {
        let module_is_fast = || function.module().definitions().any(ir::Function::assumes_finite);
        *reading.known.assumes_finite.get_or_init(module_is_fast)
    };
    let mut operands = Vec::new();
    for it in function.instructions() {
        let opcode = it.opcode();
        let callee = it.as_plain_call().and_then(Call::direct_callee);
        if matches!(opcode, Opcode::FpToSi | Opcode::FpToUi) {
            operands.push((it, 0));
        } else if it.may_shift_too_far() {
            operands.push((it, 1));
        } else if it.as_plain_call().is_some_and(is_unknown_power) {
            operands.extend([(it, 0), (it, 1)]);
        } else if it.tests_finiteness() {
            for (at, number) in (0..2).zip(it.operands()) {
                if !number.is_constant() && number.opcode() != Opcode::Freeze && is_fast() {
                    fragile.exposed.push((it, at, Cover::Freeze));
                }
            }
        } else if matches!(opcode, Opcode::Store | Opcode::Select | Opcode::Phi)
            || callee.is_some_and(|it| !it.is_declaration())
        {
            let summary = callee.and_then(|it| reading.known.summaries.get(&it));
            let of_callee = summary.map_or(0, |it| it.body.fragile_parameters);
            for (at, operand) in (0..).zip(it.operands()) {
                if operand.is_infinite_or_nan() && is_fast() {
                    fragile.exposed.push((it, at, Cover::Fence));
                } else if of_callee & bit(at as usize) != 0 {
                    operands.push((it, at));
                }
            }
        }
    }
    operands.retain(|&(it, at)| it.operand(at).type_of().can_be_veiled());
    let hides_parameters = !operands.is_empty() && may_be_inlined_by_us(reading);
    for (it, at) in operands {
        match sources(function, it.operand(at), may_be_a_size(it)) {
            Sources::Parameters(some) if some == 0 || !hides_parameters => {
                fragile.parameters |= some
            }
            _ => fragile.exposed.push((it, at, Cover::Veil)),
        }
    }
    fragile
}

/// LLVM turns `x ** 0.5` into a square root, whose last digit may differ.
fn is_unknown_power(call: Call) -> bool {
    let callee = call.callee();
    (matches!(callee.name(), b"pow" | b"powf") || callee.name().starts_with(b"llvm.pow."))
        && call.arguments().filter(|it| !it.is_constant()).count() == 2
}

/// A size such as `np.arange`'s is an integer on a way through floats, and has to stay in view.
fn may_be_a_size(user: Instruction) -> bool {
    match user.opcode() {
        Opcode::FpToSi => user.type_of().is_integer(64),
        _ => user.as_plain_call().is_some_and(|it| !is_unknown_power(it)),
    }
}

/// A helper that is small, or has only numbers, is inlined just as on stock.
fn may_be_inlined_by_us(reading: &Reading) -> bool {
    let (function, survey) = (reading.function, reading.survey());
    let has_objects = takes_objects(function.parameters())
        || survey.calls_allocator
        || survey.outline.increfs + survey.outline.decrefs > 0
        || copies::was_placed(function);
    function.is_linked_copy() && has_objects && copies::is_called_on_stock(function)
}

fn takes_objects(arguments: impl Iterator<Item = Value>) -> bool {
    arguments.filter(|it| it.type_of().is_pointer()).count() > CONVENTION_POINTERS
}

/// What a number is computed from, besides constants and what is veiled already.
enum Sources {
    Parameters(u64),
    /// Perhaps an object's memory, or the result of a callee that takes objects.
    Objects,
}

fn sources(function: ir::Function, number: Value, may_be_a_size: bool) -> Sources {
    let (mut pending, mut seen, mut parameters) = (vec![(number, false)], Vec::new(), 0);
    while let Some((value, was_integer)) = pending.pop() {
        if value.is_constant() || value.behind_veil().is_some() || seen.contains(&value) {
            continue;
        }
        seen.push(value);
        let from = match value.as_instruction() {
            Some(load) if load.opcode() == Opcode::Load => call_on_numbers(load.operand(0)),
            Some(other) => Some(other),
            None => {
                let at = function.parameters().take(64).position(|it| it == value);
                parameters |= if was_integer && may_be_a_size { 0 } else { bit(at.unwrap_or(63)) };
                continue;
            }
        };
        let Some(from) = from.filter(|it| seen.len() < SEARCH && it.operands().count() < SEARCH)
        else {
            return Sources::Objects;
        };
        let was_integer = was_integer || matches!(from.opcode(), Opcode::SiToFp | Opcode::UiToFp);
        let numbers = from.operands().filter(|it| !it.type_of().is_pointer());
        pending.extend(numbers.map(|it| (it, was_integer)));
    }
    Sources::Parameters(parameters)
}

/// The call that leaves its result at `address`, if it is given only numbers.
pub(super) fn call_on_numbers(address: Value) -> Option<Instruction> {
    let slot = near_root(address).of_kind(Opcode::Alloca)?;
    let mut calls = slot.users().take(SEARCH).filter_map(Value::as_call);
    let call = calls.find(|it| it.direct_callee().is_some_and(|it| !it.is_intrinsic()))?;
    (!takes_objects(call.arguments())).then_some(*call)
}

/// The veils of numbers that LLVM cannot know in any case.
pub fn needless_veils(function: ir::Function) -> Vec<Instruction> {
    let is_needless = |it: &Instruction| {
        it.behind_veil().is_some_and(|number| {
            is_unknown(number, &mut Vec::new(), &mut 0) && !it.knows_ones_in(number)
        })
    };
    function.instructions().filter(is_needless).collect()
}

/// Whether a number depends, on every path, on the heap. A caller may yet know a parameter.
/// `steps` bounds the depth.
fn is_unknown(number: Value, phis: &mut Vec<Value>, steps: &mut usize) -> bool {
    let Some(it) = number.as_instruction() else { return false };
    *steps += 1;
    match it.opcode() {
        _ if *steps > SEARCH || it.operands().count() > SEARCH => false,
        Opcode::Load => near_root(it.operand(0)).opcode() != Opcode::Alloca,
        Opcode::Phi if phis.contains(&number) => true,
        Opcode::Phi => {
            phis.push(number);
            let all = it.operands().all(|each| is_unknown(each, phis, steps));
            phis.pop();
            all
        }
        Opcode::Select => it.operands().skip(1).all(|each| is_unknown(each, phis, steps)),
        _ => it.operands().any(|each| is_unknown(each, phis, steps)),
    }
}
