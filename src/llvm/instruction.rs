//! An instruction, and the kinds of instruction that have methods of their own.

use super::{Block, Builder, Call, Function, Type, Value, kind_of, shim};
use libc::c_uint;
pub use llvm_sys::LLVMIntPredicate as Predicate;
use llvm_sys::LLVMOpcode;
use llvm_sys::core::*;

kind_of!(Instruction: Value);
kind_of!(Phi: Instruction);

shim! { Instruction:
    /// It is a fence, or an atomic access that orders others.
    fn synchronises() -> bool = shim_synchronises;
    /// Where a switch goes on a value that its condition can hold. `None` if this is no switch.
    fn switch_target(value: i64) -> Option<Block> = shim_switch_target;
    fn copy_metadata(from: Instruction) = shim_copy_metadata;
    /// Drops the metadata by which its result is not null.
    fn allow_null() = shim_allow_null;
    /// For a branch with two ways.
    fn set_odds(first: u32, second: u32) = shim_set_odds;
    fn move_before(position: Instruction) = shim_move_before;
}

unsafe extern "C" {
    // LLVM's enum grows between versions, so it is read as a number: 0 for no instruction.
    #[link_name = "LLVMGetInstructionOpcode"]
    safe fn raw_opcode(value: Value) -> c_uint;
    safe fn shim_operand(of: Instruction, index: u32) -> Option<Value>;
    safe fn shim_constant_step(address: Instruction, step: &mut i64) -> bool;
    fn shim_rare_branch_before(position: Instruction, condition: Value) -> Instruction;
}

macro_rules! opcodes {
    ($($name:ident = $raw:ident,)*) => {
        /// The instructions that we tell apart.
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub enum Opcode { $($name,)* Other, NotAnInstruction }

        impl Opcode {
            pub(super) fn raw(self) -> LLVMOpcode {
                match self {
                    $(Opcode::$name => LLVMOpcode::$raw,)*
                    _ => unreachable!("it stands for no one instruction"),
                }
            }
        }

        impl Value {
            #[inline]
            pub fn opcode(self) -> Opcode {
                match raw_opcode(self) {
                    0 => Opcode::NotAnInstruction,
                    $(code if code == LLVMOpcode::$raw as c_uint => Opcode::$name,)*
                    _ => Opcode::Other,
                }
            }
        }
    };
}

opcodes! {
    Ret = LLVMRet, Br = LLVMBr, Switch = LLVMSwitch, Unreachable = LLVMUnreachable,
    Call = LLVMCall, Invoke = LLVMInvoke, CallBr = LLVMCallBr,
    Alloca = LLVMAlloca, Load = LLVMLoad, Store = LLVMStore, Gep = LLVMGetElementPtr,
    Fence = LLVMFence, AtomicRmw = LLVMAtomicRMW, CmpXchg = LLVMAtomicCmpXchg,
    Phi = LLVMPHI, Select = LLVMSelect, Freeze = LLVMFreeze, BitCast = LLVMBitCast,
    PtrToInt = LLVMPtrToInt, IntToPtr = LLVMIntToPtr, FpToSi = LLVMFPToSI, FpToUi = LLVMFPToUI,
    InsertValue = LLVMInsertValue, ExtractValue = LLVMExtractValue,
    ICmp = LLVMICmp, Add = LLVMAdd, Sub = LLVMSub, And = LLVMAnd, Or = LLVMOr, Xor = LLVMXor,
    Mul = LLVMMul, Shl = LLVMShl, AShr = LLVMAShr, SExt = LLVMSExt,
    SDiv = LLVMSDiv, SRem = LLVMSRem, URem = LLVMURem, Trunc = LLVMTrunc, FCmp = LLVMFCmp,
    FDiv = LLVMFDiv, FAdd = LLVMFAdd, FSub = LLVMFSub, FMul = LLVMFMul, UDiv = LLVMUDiv,
    SiToFp = LLVMSIToFP, UiToFp = LLVMUIToFP, LShr = LLVMLShr, ZExt = LLVMZExt, FNeg = LLVMFNeg,
    FRem = LLVMFRem, FpTrunc = LLVMFPTrunc, FpExt = LLVMFPExt, ExtractElement = LLVMExtractElement,
    InsertElement = LLVMInsertElement, ShuffleVector = LLVMShuffleVector,
}

impl Value {
    /// The instruction, if this is one with that opcode.
    #[inline]
    pub fn of_kind(self, opcode: Opcode) -> Option<Instruction> {
        (opcode != Opcode::NotAnInstruction && self.opcode() == opcode).then_some(Instruction(self))
    }

    /// A call, an invoke or a `callbr`.
    #[inline]
    pub fn as_call(self) -> Option<Call> {
        matches!(self.opcode(), Opcode::Call | Opcode::Invoke | Opcode::CallBr)
            .then_some(Call(Instruction(self)))
    }

    /// A call that is no terminator.
    #[inline]
    pub fn as_plain_call(self) -> Option<Call> {
        self.of_kind(Opcode::Call).map(Call)
    }

    pub fn as_phi(self) -> Option<Phi> {
        self.of_kind(Opcode::Phi).map(Phi)
    }

    /// What it holds, if this is an `alloca`.
    pub fn allocated_type(self) -> Option<Type> {
        // SAFETY: it is an `alloca`.
        self.of_kind(Opcode::Alloca)
            .map(|slot| Type::new(unsafe { LLVMGetAllocatedType(slot.raw()) }))
    }
}

impl Instruction {
    pub fn block(self) -> Block {
        // SAFETY: every instruction that we see is in a block.
        Block::new(unsafe { LLVMGetInstructionParent(self.raw()) })
    }

    pub fn function(self) -> Function {
        self.block().function()
    }

    pub fn next(self) -> Option<Instruction> {
        // SAFETY: it returns an instruction or null.
        Value::found(unsafe { LLVMGetNextInstruction(self.raw()) }).map(Instruction)
    }

    pub fn previous(self) -> Option<Instruction> {
        // SAFETY: it returns an instruction or null.
        Value::found(unsafe { LLVMGetPreviousInstruction(self.raw()) }).map(Instruction)
    }

    pub fn operand(self, index: u32) -> Value {
        shim_operand(self, index).expect("the instruction has that operand")
    }

    pub fn operands(self) -> impl Iterator<Item = Value> {
        (0..).map_while(move |index| shim_operand(self, index))
    }

    pub fn set_operand(self, index: u32, operand: Value) {
        assert!(self.operand(index).type_of() == operand.type_of());
        // SAFETY: the operand exists, and has that type.
        unsafe { LLVMSetOperand(self.raw(), index, operand.raw()) }
    }

    /// Of a load or a store.
    pub fn alignment(self) -> u64 {
        assert!(matches!(self.opcode(), Opcode::Load | Opcode::Store));
        // SAFETY: both have one.
        unsafe { LLVMGetAlignment(self.raw()) }.into()
    }

    /// Gives its users the value that `make` builds right after it, which may use it too.
    pub fn replace_with(self, make: impl FnOnce(&Builder) -> Value) {
        let code = Builder::before(self.next().expect("it is no terminator"));
        let placeholder = Instruction(code.freeze(*self));
        self.replace_uses(*placeholder);
        placeholder.replace_uses(make(&code));
        placeholder.erase();
    }

    /// What a `getelementptr` adds to its base, if that is a constant.
    pub fn constant_step(self) -> Option<i64> {
        let mut step = 0;
        shim_constant_step(self, &mut step).then_some(step)
    }

    /// The path to the member that an `insertvalue` or `extractvalue` names.
    pub fn indices(&self) -> &[u32] {
        assert!(matches!(self.opcode(), Opcode::InsertValue | Opcode::ExtractValue));
        // SAFETY: those two have at least one index, which lasts as long as they do.
        unsafe {
            let count = LLVMGetNumIndices(self.raw()) as usize;
            std::slice::from_raw_parts(LLVMGetIndices(self.raw()), count)
        }
    }

    /// `None` if this is no `icmp`.
    pub fn predicate(self) -> Option<Predicate> {
        // SAFETY: it is an `icmp`.
        self.of_kind(Opcode::ICmp).map(|test| unsafe { LLVMGetICmpPredicate(test.raw()) })
    }

    fn metadata(self, kind: u32) -> Option<Value> {
        // SAFETY: this takes any instruction and any kind.
        Value::found(unsafe { LLVMGetMetadata(self.raw(), kind) })
    }

    pub fn has_metadata(self, kind: u32) -> bool {
        self.metadata(kind).is_some()
    }

    /// Attaches a number as metadata.
    pub fn set_tag(self, kind: u32, tag: usize) {
        let context = self.function().module().context();
        // SAFETY: every part is made in the instruction's own context.
        unsafe {
            let number = LLVMConstInt(LLVMInt64TypeInContext(context), tag as u64, 0);
            let node = LLVMMDNodeInContext2(context, &mut LLVMValueAsMetadata(number), 1);
            LLVMSetMetadata(self.raw(), kind, LLVMMetadataAsValue(context, node))
        }
    }

    /// What `set_tag` attached.
    pub fn tag(self, kind: u32) -> Option<usize> {
        (*self.numbers(kind).first()?).try_into().ok()
    }

    /// The integers among the operands of its metadata of this kind, such as a branch's weights.
    pub fn numbers(self, kind: u32) -> Vec<i64> {
        let Some(node) = self.metadata(kind).map(Value::raw) else { return Vec::new() };
        // SAFETY: both take a metadata node, and each index is below the count.
        let operands =
            unsafe { (0..LLVMGetNumOperands(node)).map(|at| LLVMGetOperand(node, at as c_uint)) };
        operands.filter_map(|operand| Value::found(operand)?.as_integer()).collect()
    }

    /// Splits its block here, and puts a new block in between that runs if `condition` holds.
    /// Returns that block's terminator.
    pub fn rare_branch_before(self, condition: Value) -> Instruction {
        assert!(condition.type_of().is_integer(1) && self.opcode() != Opcode::Phi);
        // SAFETY: the condition is a truth value, and the block can be split here.
        unsafe { shim_rare_branch_before(self, condition) }
    }

    /// The handle must not be used again.
    pub fn erase(self) {
        assert!(self.users().next().is_none());
        // SAFETY: nothing uses it.
        unsafe { LLVMInstructionEraseFromParent(self.raw()) }
    }
}

impl Phi {
    pub fn incoming(self) -> impl Iterator<Item = (Block, Value)> {
        let phi = self.raw();
        // SAFETY: it is a phi, and each index is below the count.
        unsafe {
            (0..LLVMCountIncoming(phi)).map(move |at| {
                (
                    Block::new(LLVMGetIncomingBlock(phi, at)),
                    Value::new(LLVMGetIncomingValue(phi, at)),
                )
            })
        }
    }

    pub fn value_from(self, source: Block) -> Option<Value> {
        self.incoming().find(|it| it.0 == source).map(|it| it.1)
    }

    pub fn add_incoming(self, source: Block, value: Value) {
        assert!(self.type_of() == value.type_of());
        // SAFETY: it is a phi of the value's type, and each array has one element.
        unsafe { LLVMAddIncoming(self.raw(), &mut value.raw(), &mut source.raw(), 1) }
    }
}
