//! Makes new instructions.

use super::{Block, Call, Function, Instruction, Phi, Type, Value};
use libc::c_uint;
use llvm_sys::core::*;
use llvm_sys::debuginfo::{LLVMInstructionGetDebugLoc, LLVMInstructionSetDebugLoc};
use llvm_sys::prelude::LLVMBuilderRef;

unsafe extern "C" {
    safe fn shim_locate(call: Call);
}

/// Inserts instructions at one place.
pub struct Builder(LLVMBuilderRef);

const UNNAMED: *const libc::c_char = c"".as_ptr();

impl Builder {
    pub fn before(position: Instruction) -> Builder {
        // SAFETY: the builder is made in the instruction's own context.
        unsafe {
            let raw = LLVMCreateBuilderInContext(position.function().module().context());
            LLVMPositionBuilderBefore(raw, position.raw());
            Builder(raw)
        }
    }

    /// Before everything in a block, its debug records included, as a phi must be.
    pub fn at_top(block: Block) -> Builder {
        let builder = Builder::before(block.first());
        // SAFETY: the builder is in that block's context.
        unsafe { LLVMPositionBuilderBeforeInstrAndDbgRecords(builder.0, block.first().raw()) };
        builder
    }

    pub fn freeze(&self, value: Value) -> Value {
        // SAFETY: any operand can be frozen.
        Value::new(unsafe { LLVMBuildFreeze(self.0, value.raw(), UNNAMED) })
    }

    pub fn extract(&self, aggregate: Value, index: u32) -> Value {
        aggregate.type_of().member(index);
        // SAFETY: `member` has checked the index.
        Value::new(unsafe { LLVMBuildExtractValue(self.0, aggregate.raw(), index, UNNAMED) })
    }

    pub fn phi(&self, of: Type) -> Phi {
        // SAFETY: the builder folds no phi, so the result is one.
        Phi(Instruction(Value::new(unsafe { LLVMBuildPhi(self.0, of.raw(), UNNAMED) })))
    }

    pub fn select(&self, condition: Value, yes: Value, no: Value) -> Value {
        assert!(condition.type_of().is_integer(1) && yes.type_of() == no.type_of());
        // SAFETY: the types fit.
        Value::new(unsafe {
            LLVMBuildSelect(self.0, condition.raw(), yes.raw(), no.raw(), UNNAMED)
        })
    }

    /// Reads a byte in a way that LLVM neither deletes nor moves.
    pub fn touch(&self, address: Value) {
        assert!(address.type_of().is_pointer());
        // SAFETY: the address is a pointer, and the builder folds no load.
        unsafe {
            let byte = LLVMInt8TypeInContext(LLVMGetTypeContext(address.type_of().raw()));
            LLVMSetVolatile(LLVMBuildLoad2(self.0, byte, address.raw(), UNNAMED), 1)
        }
    }

    fn call_as(&self, signature: Type, callee: Value, arguments: &[Value]) -> Call {
        let mut raw: Vec<_> = arguments.iter().map(|each| each.raw()).collect();
        let (start, count) = (raw.as_mut_ptr(), raw.len() as c_uint);
        // SAFETY: the count is the array's, and the builder folds no call.
        let call =
            unsafe { LLVMBuildCall2(self.0, signature.raw(), callee.raw(), start, count, UNNAMED) };
        Call(Instruction(Value::new(call)))
    }

    pub fn call(&self, callee: Function, arguments: &[Value]) -> Call {
        let types = arguments.iter().map(|each| each.type_of());
        assert!(types.eq(callee.parameters().map(Value::type_of)));
        let call = self.call_as(callee.signature(), *callee, arguments);
        // SAFETY: one is a call, the other a function.
        unsafe { LLVMSetInstructionCallConv(call.raw(), LLVMGetFunctionCallConv(callee.raw())) };
        shim_locate(call);
        call
    }

    /// Calls what `sample` calls, from its source location, with another first argument. The
    /// sample's attributes are left behind: they may promise something of its own argument.
    pub fn call_like(&self, sample: Call, first: Value) -> Call {
        assert!(first.type_of() == sample.operand(0).type_of());
        let arguments: Vec<_> = [first].into_iter().chain(sample.arguments().skip(1)).collect();
        let call = self.call_as(sample.signature(), sample.callee(), &arguments);
        // SAFETY: both are calls.
        unsafe {
            LLVMSetInstructionCallConv(call.raw(), LLVMGetInstructionCallConv(sample.raw()));
            LLVMInstructionSetDebugLoc(call.raw(), LLVMInstructionGetDebugLoc(sample.raw()));
        }
        call
    }
}

impl Drop for Builder {
    fn drop(&mut self) {
        // SAFETY: the builder is ours alone.
        unsafe { LLVMDisposeBuilder(self.0) }
    }
}
