//! Finds the edges from which every path returns an error.
//!
//! It follows the returned status backwards through phis. A status that is not a constant is an
//! error once the branches on the way have ruled out every normal one.

use super::cfg::Cfg;
use crate::llvm::Predicate::*;
use crate::llvm::{self, Opcode, Shape, Value};
use crate::model::Block;
use crate::numba::convention::{self, NORMAL_STATUSES, STATUS_BITS};
use rustc_hash::FxHashMap;

/// How far into a condition or a status's definition we look.
const DEPTH: u32 = 4;

/// What every path from a point returns.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Exit {
    Error,
    /// An error, unless this value is one of the normal statuses whose flags are set.
    Unless(Value, [bool; 3]),
    Unknown,
}

/// `postorder` holds the reachable blocks. The result is sorted.
pub fn failing_edges(cfg: &Cfg, postorder: &[Block], numba: bool) -> Vec<(Block, Block)> {
    let classify = |status: Value, open: [bool; 3]| {
        let possible: [bool; 3] =
            std::array::from_fn(|at| open[at] && may_be(status, NORMAL_STATUSES[at], DEPTH));
        match status.as_integer() {
            _ if !status.type_of().is_integer(STATUS_BITS) => Exit::Unknown,
            Some(constant) if !numba && !convention::may_be_error_elsewhere(constant) => {
                Exit::Unknown
            }
            _ if possible == [false; 3] && (numba || status.is_constant()) => Exit::Error,
            _ if status.is_constant() => Exit::Unknown,
            _ => Exit::Unless(status, possible),
        }
    };

    let mut exits = vec![Exit::Unknown; cfg.blocks.len()];
    // The operands of status phis: one may have as many as the function has blocks.
    let mut operands: FxHashMap<Value, FxHashMap<llvm::Block, Value>> = FxHashMap::default();
    let (mut failing, predecessors) = (Vec::new(), cfg.successors.reversed());
    for &block in postorder {
        let (here, last) = (cfg.blocks[block], cfg.blocks[block].terminator());
        let mut exit = match last.opcode() {
            Opcode::Ret => {
                last.operands().next().map_or(Exit::Unknown, |status| classify(status, [true; 3]))
            }
            Opcode::Br | Opcode::Switch | Opcode::Unreachable => Exit::Error,
            _ => Exit::Unknown,
        };
        // A call's failure may be caught on another edge, so the test of its status is one block back.
        let way_in = match predecessors.of(block) {
            [first, rest @ ..] if rest.iter().all(|it| it == first) => {
                Some((cfg.blocks[*first], here))
            }
            _ => None,
        };
        for &next in cfg.successors.of(block) {
            let there = cfg.blocks[next];
            let onward = match exits[next] {
                Exit::Unless(status, open) => {
                    let status = match status.as_instruction() {
                        Some(inst) if inst.block() == there => inst.as_phi().map(|phi| {
                            operands.entry(status).or_insert_with(|| phi.incoming().collect())
                                [&here]
                        }),
                        _ => Some(status),
                    };
                    status.map_or(Exit::Unknown, |status| {
                        let taken = |at: usize| {
                            way_in.into_iter().chain([(here, there)]).all(|(from, to)| {
                                target(from, status, NORMAL_STATUSES[at]).is_none_or(|it| it == to)
                            })
                        };
                        classify(status, std::array::from_fn(|at| open[at] && taken(at)))
                    })
                }
                known => known,
            };
            if onward == Exit::Error && (numba || cfg.raises[next]) {
                failing.push((block, next));
            }
            exit = match (exit, onward) {
                (Exit::Error, other) | (other, Exit::Error) => other,
                (Exit::Unless(a, x), Exit::Unless(b, y)) if a == b => {
                    Exit::Unless(a, std::array::from_fn(|at| x[at] || y[at]))
                }
                _ => Exit::Unknown,
            };
        }
        exits[block] = exit;
    }
    failing.sort_unstable();
    failing
}

/// The error status that a function with Numba's convention returns, if it returns no other.
pub fn only_error(function: llvm::Function) -> Option<i64> {
    let exits = function.blocks().filter_map(|block| block.terminator().of_kind(Opcode::Ret));
    let mut statuses = exits.map(|exit| exit.operand(0).as_integer());
    let first = statuses.next()?.filter(|status| !NORMAL_STATUSES.contains(status))?;
    statuses.all(|status| status == Some(first)).then_some(first)
}

/// Whether `status`, if this function returns it, may be the normal status `normal`.
fn may_be(status: Value, normal: i64, depth: u32) -> bool {
    let any = |values: &mut dyn Iterator<Item = Value>| {
        values.enumerate().any(|(seen, value)| seen > 8 || may_be(value, normal, depth - 1))
    };
    if let Some(call) = status.as_plain_call() {
        convention::is_normal_when_forwarded(normal)
            && (!status.type_of().is_integer(STATUS_BITS) || call.may_return(normal))
    } else if let Some(phi) = status.as_phi().filter(|_| depth > 0) {
        any(&mut phi.incoming().map(|(_, value)| value))
    } else if let Some(select) = status.of_kind(Opcode::Select).filter(|_| depth > 0) {
        any(&mut select.operands().skip(1))
    } else {
        status.as_integer().is_none_or(|constant| constant == normal)
    }
}

/// Where `block` goes when `status` has this value, if that alone decides it.
pub fn target(block: llvm::Block, status: Value, value: i64) -> Option<llvm::Block> {
    let last = block.terminator();
    match last.opcode() {
        _ if status.is_constant() => None,
        Opcode::Switch => last.switch_target(evaluate(last.operand(0), status, value, DEPTH)?),
        Opcode::Br if block.successors().len() == 2 => block
            .successors()
            .nth(usize::from(evaluate(last.operand(0), status, value, DEPTH)? == 0)),
        _ => None,
    }
}

/// The value of `expression`, sign-extended, when `status` has this value.
fn evaluate(expression: Value, status: Value, value: i64, depth: u32) -> Option<i64> {
    if expression == status {
        return Some(value);
    }
    let Shape::Integer(bits @ ..=64) = expression.type_of().shape() else { return None };
    let Some(expression) = expression.as_instruction() else { return expression.as_integer() };
    let operand = |index| evaluate(expression.operand(index), status, value, depth.checked_sub(1)?);
    let result = match expression.opcode() {
        Opcode::Freeze => operand(0)?,
        Opcode::Add => operand(0)?.wrapping_add(operand(1)?),
        Opcode::And => operand(0)? & operand(1)?,
        Opcode::Or => operand(0)? | operand(1)?,
        Opcode::Xor => operand(0)? ^ operand(1)?,
        Opcode::Select => operand(if operand(0)? != 0 { 1 } else { 2 })?,
        Opcode::ICmp => {
            let (a, b) = (operand(0)?, operand(1)?);
            // Sign extension keeps the unsigned order too.
            let (signed, unsigned) = (a.cmp(&b), (a as u64).cmp(&(b as u64)));
            i64::from(match expression.predicate()? {
                LLVMIntEQ => signed.is_eq(),
                LLVMIntNE => signed.is_ne(),
                LLVMIntSGT => signed.is_gt(),
                LLVMIntSGE => signed.is_ge(),
                LLVMIntSLT => signed.is_lt(),
                LLVMIntSLE => signed.is_le(),
                LLVMIntUGT => unsigned.is_gt(),
                LLVMIntUGE => unsigned.is_ge(),
                LLVMIntULT => unsigned.is_lt(),
                LLVMIntULE => unsigned.is_le(),
            })
        }
        _ => return None,
    };
    Some(result << (64 - bits) >> (64 - bits))
}
