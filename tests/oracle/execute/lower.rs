//! Lowers LLVM IR to the executor's program. Anything that it does not know is a panic.

#![allow(unsafe_op_in_unsafe_fn)] // Nearly every line reads a handle of the borrowed module.

use super::address::{EMPTY, GARBAGE, GLOBAL};
use super::arithmetic::{self, Operation, mask};
use super::input::Parameter;
use super::poison::{Guarantees, State, Word};
use super::{Edge, Function, Op, Program, Register, runtime};
use crate::llvm::{Module, blocks, instructions, name, operands, parameters, show};
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::target::*;
use llvm_sys::{LLVMLinkage, LLVMOpcode::*, LLVMTypeKind::*};
use rustc_hash::FxHashMap;

pub fn lower(module: &Module) -> Program {
    let functions: Vec<_> = module.functions().collect();
    let mut lowering = unsafe {
        let context = LLVMGetModuleContext(module.raw);
        let tag =
            |tag: &str| LLVMGetMDKindIDInContext(context, tag.as_ptr().cast(), tag.len() as u32);
        let attribute =
            |name: &str| LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len());
        Lowering {
            layout: LLVMGetModuleDataLayout(module.raw),
            raise_tag: tag("numba_exception_output"),
            nonnull_tag: tag("nonnull"),
            nonnull_attributes: ["nonnull", "dereferenceable"].map(attribute),
            functions: &functions,
            registers: FxHashMap::default(),
            blocks: Vec::new(),
            out: Function::default(),
        }
    };
    let functions = functions.iter().map(|&f| unsafe { lowering.function(f) }).collect();
    Program { functions }
}

struct Lowering<'a> {
    layout: LLVMTargetDataRef,
    raise_tag: u32,
    nonnull_tag: u32,
    nonnull_attributes: [u32; 2],
    functions: &'a [LLVMValueRef],
    /// The first register of each value. An aggregate has one for each scalar in it.
    registers: FxHashMap<LLVMValueRef, Register>,
    blocks: Vec<LLVMBasicBlockRef>,
    out: Function,
}

impl Lowering<'_> {
    unsafe fn function(&mut self, function: LLVMValueRef) -> Function {
        self.registers.clear();
        self.blocks = blocks(function).collect();
        for parameter in parameters(function) {
            self.register(parameter);
        }
        for block in blocks(function) {
            self.out.starts.push(self.out.ops.len());
            instructions(block).for_each(|instruction| self.instruction(instruction));
        }
        let result = LLVMGetReturnType(LLVMGlobalGetValueType(function));
        self.out.name = name(function).into();
        self.out.has_status = LLVMGetTypeKind(result) == LLVMIntegerTypeKind && bits(result) == 32;
        self.out.conventional = parameters(function).map(role).take(2).eq(["retptr", "excinfo"]);
        self.out.exported = LLVMGetLinkage(function) == LLVMLinkage::LLVMExternalLinkage;
        if self.out.exported {
            self.out.parameters = parameters(function).map(|p| parameter(p)).collect();
        }
        std::mem::take(&mut self.out)
    }

    unsafe fn register(&mut self, value: LLVMValueRef) -> Register {
        if let Some(&register) = self.registers.get(&value) {
            return register;
        }
        let first = self.out.registers.len();
        if LLVMIsConstant(value) != 0 {
            self.constant(value);
        } else {
            self.out.registers.resize(first + scalars(LLVMTypeOf(value)) as usize, Word::default());
        }
        self.registers.insert(value, first as Register);
        first as Register
    }

    unsafe fn constant(&mut self, value: LLVMValueRef) {
        let ty = LLVMTypeOf(value);
        if let Some(count) = members(ty) {
            return (0..count).for_each(|i| self.constant(LLVMGetAggregateElement(value, i)));
        }
        let state = match (LLVMIsPoison(value), LLVMIsUndef(value)) {
            (0, 0) => State::Defined,
            (0, _) => State::Undef,
            _ => State::Poison,
        };
        self.out.registers.push(Word { bits: self.scalar_constant(value), state });
    }

    unsafe fn scalar_constant(&self, value: LLVMValueRef) -> u64 {
        let opcode = (!LLVMIsAConstantExpr(value).is_null()).then(|| LLVMGetConstOpcode(value));
        if !LLVMIsAConstantInt(value).is_null() {
            LLVMConstIntGetZExtValue(value)
        } else if LLVMIsNull(value) != 0 {
            0
        } else if LLVMIsUndef(value) != 0 {
            GARBAGE & mask(bits(LLVMTypeOf(value)))
        } else if !LLVMIsAConstantFP(value).is_null() {
            LLVMConstRealGetDouble(value, &mut 0).to_bits()
        } else if !LLVMIsAGlobalValue(value).is_null() && !name(value).starts_with("switch.table") {
            if name(value) == "empty" { EMPTY } else { GLOBAL }
        } else if matches!(opcode, Some(LLVMIntToPtr | LLVMPtrToInt)) {
            self.scalar_constant(LLVMGetOperand(value, 0)) & mask(bits(LLVMTypeOf(value)))
        } else if opcode == Some(LLVMGetElementPtr) {
            let base = self.scalar_constant(LLVMGetOperand(value, 0));
            base.wrapping_add(self.offsets(value).0)
        } else {
            panic!("the oracle does not know the constant {}", show(value))
        }
    }

    /// A `getelementptr` as a constant offset, and each variable index with its scale.
    unsafe fn offsets(&self, gep: LLVMValueRef) -> (u64, Vec<(LLVMValueRef, u64)>) {
        let (mut constant, mut scaled) = (0u64, Vec::new());
        let mut ty = LLVMGetGEPSourceElementType(gep);
        for (depth, index) in operands(gep).skip(1).enumerate() {
            if depth > 0 && LLVMGetTypeKind(ty) == LLVMStructTypeKind {
                let field = LLVMConstIntGetZExtValue(index) as u32;
                constant = constant.wrapping_add(LLVMOffsetOfElement(self.layout, ty, field));
                ty = member(ty, field);
                continue;
            }
            if depth > 0 {
                ty = member(ty, 0);
            }
            let scale = LLVMABISizeOfType(self.layout, ty);
            if LLVMIsAConstantInt(index).is_null() {
                scaled.push((index, scale));
            } else {
                let index = LLVMConstIntGetSExtValue(index) as u64;
                constant = constant.wrapping_add(index.wrapping_mul(scale));
            }
        }
        (constant, scaled)
    }

    /// Loads or stores each scalar of `ty`, from the register `value` on.
    unsafe fn access(
        &mut self,
        store: bool,
        ty: LLVMTypeRef,
        mut value: Register,
        at: Register,
        offset: u64,
    ) {
        let Some(count) = members(ty) else {
            let bits = bits(ty);
            let op = if store {
                Op::Store { value, at, offset, bits }
            } else {
                Op::Load { to: value, at, offset, bits }
            };
            return self.out.ops.push(op);
        };
        for i in 0..count {
            let inner = member(ty, i);
            let start = match LLVMGetTypeKind(ty) {
                LLVMStructTypeKind => LLVMOffsetOfElement(self.layout, ty, i),
                _ => u64::from(i) * LLVMABISizeOfType(self.layout, inner),
            };
            self.access(store, inner, value, at, offset + start);
            value += scalars(inner);
        }
    }

    unsafe fn edge(&mut self, terminator: LLVMValueRef, successor: u32) -> Edge {
        let (from, to) =
            (LLVMGetInstructionParent(terminator), LLVMGetSuccessor(terminator, successor));
        let mut moves = Vec::new();
        for phi in instructions(to).take_while(|&i| !LLVMIsAPHINode(i).is_null()) {
            let incoming =
                (0..LLVMCountIncoming(phi)).find(|&i| LLVMGetIncomingBlock(phi, i) == from);
            let value = self.register(LLVMGetIncomingValue(phi, incoming.unwrap()));
            let target = self.register(phi);
            moves.extend((0..scalars(LLVMTypeOf(phi))).map(|i| (target + i, value + i)));
        }
        Edge { block: self.blocks.iter().position(|&block| block == to).unwrap(), moves }
    }

    unsafe fn operand(&mut self, instruction: LLVMValueRef, index: u32) -> Register {
        self.register(LLVMGetOperand(instruction, index))
    }

    /// An operation on the first `count` operands, which are one or two.
    unsafe fn compute(
        &mut self,
        i: LLVMValueRef,
        operation: Operation,
        count: u32,
        detail: Option<u32>,
    ) -> Op {
        Op::Compute {
            operation,
            guarantees: guarantees(i),
            to: self.register(i),
            a: self.operand(i, 0),
            b: self.operand(i, count.min(2) - 1),
            detail: detail.unwrap_or_else(|| bits(LLVMTypeOf(LLVMGetOperand(i, 0)))),
            bits: bits(LLVMTypeOf(i)),
        }
    }

    unsafe fn instruction(&mut self, i: LLVMValueRef) {
        let (ty, to) = (LLVMTypeOf(i), self.register(i));
        let op = match LLVMGetInstructionOpcode(i) {
            LLVMPHI | LLVMFence => return,
            LLVMCall => return self.call(i),
            // Nothing unwinds.
            LLVMInvoke => {
                self.call(i);
                Op::Switch { on: 0, cases: Vec::new(), default: self.edge(i, 0) }
            }
            LLVMAlloca => {
                let count = self.scalar_constant(LLVMGetOperand(i, 0));
                let size = count * LLVMABISizeOfType(self.layout, LLVMGetAllocatedType(i));
                Op::Alloca { to, size: size as usize, alignment: LLVMGetAlignment(i) as usize }
            }
            LLVMLoad => {
                let at = self.operand(i, 0);
                self.access(false, ty, to, at, 0);
                if LLVMGetMetadata(i, self.nonnull_tag).is_null() {
                    return;
                }
                Op::Promise(to)
            }
            LLVMStore => {
                if !LLVMGetMetadata(i, self.raise_tag).is_null() {
                    self.out.ops.push(Op::Raise);
                }
                let (value, at) = (self.operand(i, 0), self.operand(i, 1));
                return self.access(true, LLVMTypeOf(LLVMGetOperand(i, 0)), value, at, 0);
            }
            LLVMGetElementPtr => {
                let (offset, scaled) = self.offsets(i);
                let scaled = scaled
                    .iter()
                    .map(|&(v, scale)| (self.register(v), bits(LLVMTypeOf(v)), scale))
                    .collect();
                Op::Address { to, base: self.operand(i, 0), offset, scaled }
            }
            LLVMFreeze => Op::Freeze { to, from: self.operand(i, 0), count: scalars(ty) },
            LLVMExtractValue => {
                Op::Copy { to, from: self.operand(i, 0) + position(i), count: scalars(ty) }
            }
            LLVMInsertValue => {
                let whole = Op::Copy { to, from: self.operand(i, 0), count: scalars(ty) };
                self.out.ops.push(whole);
                let count = scalars(LLVMTypeOf(LLVMGetOperand(i, 1)));
                Op::Copy { to: to + position(i), from: self.operand(i, 1), count }
            }
            LLVMSelect => {
                let [condition, yes, no] = [0, 1, 2].map(|n| self.operand(i, n));
                Op::Select { to, condition, yes, no, count: scalars(ty) }
            }
            LLVMICmp => self.compute(i, arithmetic::comparison(LLVMGetICmpPredicate(i)), 2, None),
            LLVMFCmp => self.compute(
                i,
                arithmetic::float_comparison,
                2,
                Some(LLVMGetFCmpPredicate(i) as u32),
            ),
            LLVMBr if LLVMGetNumSuccessors(i) == 1 => {
                Op::Switch { on: 0, cases: Vec::new(), default: self.edge(i, 0) }
            }
            LLVMBr => Op::Switch {
                on: self.register(LLVMGetCondition(i)),
                cases: vec![(1, self.edge(i, 0))],
                default: self.edge(i, 1),
            },
            LLVMSwitch => Op::Switch {
                on: self.operand(i, 0),
                cases: (1..LLVMGetNumSuccessors(i))
                    .map(|n| (self.scalar_constant(LLVMGetSwitchCaseValue(i, n)), self.edge(i, n)))
                    .collect(),
                default: self.edge(i, 0),
            },
            LLVMRet => match operands(i).next() {
                Some(value) => {
                    Op::Return { from: self.register(value), count: scalars(LLVMTypeOf(value)) }
                }
                None => Op::Return { from: 0, count: 0 },
            },
            LLVMUnreachable | LLVMLandingPad | LLVMResume => Op::Unreachable,
            opcode => match arithmetic::instruction(opcode) {
                Some(operation) => self.compute(i, operation, LLVMGetNumOperands(i) as u32, None),
                None => panic!("the oracle does not know the instruction {}", show(i)),
            },
        };
        self.out.ops.push(op);
    }

    /// A call, with the checks of what its attributes promise.
    unsafe fn call(&mut self, call: LLVMValueRef) {
        let callee = LLVMGetCalledValue(call);
        assert!(!LLVMIsAFunction(callee).is_null(), "the oracle cannot follow {}", show(call));
        // Attributes number the arguments from 1, and the result is 0.
        let kinds = self.nonnull_attributes;
        let is_nonnull = |index| {
            kinds.iter().any(|&kind| {
                !LLVMGetCallSiteEnumAttribute(call, index, kind).is_null()
                    || !LLVMGetEnumAttributeAtIndex(callee, index, kind).is_null()
            })
        };
        for index in (0..LLVMGetNumArgOperands(call)).filter(|index| is_nonnull(index + 1)) {
            let argument = self.operand(call, index);
            self.out.ops.push(Op::Promise(argument));
        }
        let is_tail = !LLVMIsACallInst(call).is_null() && LLVMIsTailCall(call) != 0;
        self.out.ops.extend(is_tail.then_some(Op::BeginTailCall));
        self.bare_call(call);
        self.out.ops.extend(is_tail.then_some(Op::EndTailCall));
        if is_nonnull(0) {
            let result = self.register(call);
            self.out.ops.push(Op::Promise(result));
        }
    }

    unsafe fn bare_call(&mut self, call: LLVMValueRef) {
        let (callee, count) = (LLVMGetCalledValue(call), LLVMGetNumArgOperands(call));
        let intrinsic = name(callee).strip_prefix("llvm.");
        let stem = intrinsic.map(|name| name.rsplit_once('.').map_or(name, |(stem, _)| stem));
        if let Some(operation) = stem.and_then(arithmetic::intrinsic) {
            let op = self.compute(call, operation, count, None);
            return self.out.ops.push(op);
        }
        let op = match (name(callee), stem) {
            ("NRT_incref", _) if count > 0 => Op::Incref(self.operand(call, 0)),
            ("NRT_decref", _) if count > 0 => Op::Decref(self.operand(call, 0)),
            ("llvm.assume", _) => Op::Promise(self.operand(call, 0)),
            (_, Some(marker @ ("lifetime.start" | "lifetime.end"))) => Op::Lifetime {
                slot: self.operand(call, count - 1),
                alive: marker == "lifetime.start",
            },
            (_, Some("experimental.noalias.scope")) => return,
            // The result stays false, as it does if LLVM never learns the value.
            (_, Some("is.constant")) => return,
            (_, Some("fshl")) => {
                let [high, low, shift] = [0, 1, 2].map(|n| self.operand(call, n));
                Op::Funnel {
                    to: self.register(call),
                    high,
                    low,
                    shift,
                    bits: bits(LLVMTypeOf(call)),
                }
            }
            (name, _) => {
                let mut arguments = Vec::with_capacity(count as usize);
                for argument in operands(call).take(count as usize) {
                    let first = self.register(argument);
                    arguments.extend(first..first + scalars(LLVMTypeOf(argument)));
                }
                let to = self.register(call);
                match self.functions.iter().position(|&function| function == callee) {
                    Some(function) => Op::Call { to, function, arguments },
                    None => {
                        let to = (scalars(LLVMTypeOf(call)) > 0).then_some(to);
                        let (helper, observed) =
                            (runtime::helper(name), runtime::is_observed(name));
                        Op::Helper { to, helper, observed, arguments }
                    }
                }
            }
        };
        self.out.ops.push(op);
    }
}

unsafe fn guarantees(i: LLVMValueRef) -> Guarantees {
    let opcode = LLVMGetInstructionOpcode(i);
    let flags = match opcode {
        LLVMAdd | LLVMSub | LLVMMul | LLVMShl | LLVMTrunc => [LLVMGetNSW(i), LLVMGetNUW(i), 0],
        LLVMZExt | LLVMUIToFP => [0, LLVMGetNNeg(i), 0],
        LLVMLShr | LLVMAShr | LLVMUDiv | LLVMSDiv => [0, 0, LLVMGetExact(i)],
        LLVMOr => [0, 0, LLVMGetIsDisjoint(i)],
        _ => [0; 3],
    };
    let [signed, unsigned, exact] = flags.map(|flag| flag != 0);
    Guarantees { opcode, signed, unsigned, exact }
}

/// A parameter's name, without the number that it has in a recursive function, as in `retptr.12`.
fn role<'a>(parameter: LLVMValueRef) -> &'a str {
    match name(parameter).rsplit_once('.') {
        Some((stem, number)) if number.parse::<u64>().is_ok() => stem,
        _ => name(parameter),
    }
}

unsafe fn parameter(value: LLVMValueRef) -> Parameter {
    let ty = LLVMTypeOf(value);
    match (LLVMGetTypeKind(ty), role(value)) {
        (LLVMPointerTypeKind, "retptr") => Parameter::Result,
        (LLVMPointerTypeKind, "excinfo") => Parameter::Exception,
        (LLVMPointerTypeKind, name) if name.ends_with(".data") => Parameter::Data,
        (LLVMPointerTypeKind, name) if name.ends_with(".array") => Parameter::Array,
        (LLVMPointerTypeKind, "box") => Parameter::Box,
        (LLVMIntegerTypeKind, name) if name.ends_with(".length") => Parameter::Length,
        (LLVMPointerTypeKind, _) => Parameter::Object,
        (LLVMIntegerTypeKind, "tape") => Parameter::Tape,
        (LLVMIntegerTypeKind, name) if name.ends_with(".any") => Parameter::Any,
        (LLVMIntegerTypeKind, _) => Parameter::Integer(bits(ty)),
        (LLVMDoubleTypeKind, _) => Parameter::Double,
        _ => panic!("the oracle cannot supply the argument {}", show(value)),
    }
}

/// The width of a scalar type.
unsafe fn bits(ty: LLVMTypeRef) -> u32 {
    match LLVMGetTypeKind(ty) {
        LLVMPointerTypeKind | LLVMDoubleTypeKind => 64,
        LLVMIntegerTypeKind if LLVMGetIntTypeWidth(ty) <= 64 => LLVMGetIntTypeWidth(ty),
        _ => panic!("the oracle does not know the type of {}", show(LLVMGetPoison(ty))),
    }
}

unsafe fn members(ty: LLVMTypeRef) -> Option<u32> {
    match LLVMGetTypeKind(ty) {
        LLVMStructTypeKind => Some(LLVMCountStructElementTypes(ty)),
        LLVMArrayTypeKind => Some(LLVMGetArrayLength2(ty) as u32),
        LLVMVoidTypeKind => Some(0),
        _ => None,
    }
}

unsafe fn member(ty: LLVMTypeRef, index: u32) -> LLVMTypeRef {
    match LLVMGetTypeKind(ty) {
        LLVMStructTypeKind => LLVMStructGetTypeAtIndex(ty, index),
        _ => LLVMGetElementType(ty),
    }
}

unsafe fn scalars(ty: LLVMTypeRef) -> u32 {
    members(ty).map_or(1, |count| (0..count).map(|i| scalars(member(ty, i))).sum())
}

/// How many scalars precede the member that an `insertvalue` or `extractvalue` names.
unsafe fn position(instruction: LLVMValueRef) -> u32 {
    let (mut ty, mut before) = (LLVMTypeOf(LLVMGetOperand(instruction, 0)), 0);
    let count = LLVMGetNumIndices(instruction) as usize;
    for &index in std::slice::from_raw_parts(LLVMGetIndices(instruction), count) {
        before += (0..index).map(|i| scalars(member(ty, i))).sum::<u32>();
        ty = member(ty, index);
    }
    before
}
