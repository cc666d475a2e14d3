//! Makes new instructions.

use super::{Block, Call, Function, Instruction, Opcode, Phi, Predicate, Shape, Type, Value};
use libc::{c_char, c_uint};
use llvm_sys::core::*;
use llvm_sys::debuginfo::{LLVMInstructionGetDebugLoc, LLVMInstructionSetDebugLoc};
use llvm_sys::prelude::{LLVMBuilderRef, LLVMContextRef};
use std::ffi::CStr;

unsafe extern "C" {
    safe fn shim_locate(call: Call);
    fn shim_is_constant(builder: LLVMBuilderRef, value: Value) -> Value;
    fn shim_intrinsic(
        builder: LLVMBuilderRef,
        name: *const c_char,
        of: *const Value,
        count: usize,
    ) -> Value;
}

/// Inserts instructions at one place.
pub struct Builder(pub(super) LLVMBuilderRef);

const UNNAMED: *const c_char = c"".as_ptr();

impl Builder {
    pub fn before(position: Instruction) -> Builder {
        // SAFETY: the builder is made in the instruction's own context.
        unsafe {
            let raw = LLVMCreateBuilderInContext(position.function().module().context());
            LLVMPositionBuilderBefore(raw, position.raw());
            Builder(raw)
        }
    }

    /// Where the stack slots of a function with a body belong.
    pub fn on_entry(function: Function) -> Builder {
        Builder::before(function.blocks().next().expect("it has a body").first())
    }

    /// Before everything in a block, its debug records included, as a phi must be.
    pub fn at_top(block: Block) -> Builder {
        let builder = Builder::before(block.first());
        // SAFETY: the builder is in that block's context.
        unsafe { LLVMPositionBuilderBeforeInstrAndDbgRecords(builder.0, block.first().raw()) };
        builder
    }

    /// For a block that has no terminator yet.
    pub fn at_end(block: Block) -> Builder {
        // SAFETY: the builder is made in the block's own context.
        unsafe {
            let raw = LLVMCreateBuilderInContext(block.function().module().context());
            LLVMPositionBuilderAtEnd(raw, block.raw());
            Builder(raw)
        }
    }

    pub fn jump(&self, to: Block) -> Instruction {
        // SAFETY: any block can be named.
        Instruction(Value::new(unsafe { LLVMBuildBr(self.0, to.raw()) }))
    }

    pub fn branch(&self, condition: Value, yes: Block, no: Block) -> Instruction {
        assert!(condition.type_of().is_integer(1));
        // SAFETY: the type fits.
        Instruction(Value::new(unsafe {
            LLVMBuildCondBr(self.0, condition.raw(), yes.raw(), no.raw())
        }))
    }

    /// Returns from the function.
    pub fn leave(&self, result: Option<Value>) {
        // SAFETY: any value can be named.
        unsafe {
            match result {
                Some(result) => LLVMBuildRet(self.0, result.raw()),
                None => LLVMBuildRetVoid(self.0),
            }
        };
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
        assert!(condition.type_of().lane().is_integer(1) && yes.type_of() == no.type_of());
        // SAFETY: the types fit.
        Value::new(unsafe {
            LLVMBuildSelect(self.0, condition.raw(), yes.raw(), no.raw(), UNNAMED)
        })
    }

    fn context(&self) -> LLVMContextRef {
        // SAFETY: every builder has a context.
        unsafe { LLVMGetBuilderContext(self.0) }
    }

    pub fn integer(&self, bits: u32, value: u64) -> Value {
        // SAFETY: the type is an integer type.
        Value::new(unsafe { LLVMConstInt(LLVMIntTypeInContext(self.context(), bits), value, 0) })
    }

    pub fn double(&self) -> Type {
        // SAFETY: every context has that type.
        Type::new(unsafe { LLVMDoubleTypeInContext(self.context()) })
    }

    pub fn float(&self) -> Type {
        // SAFETY: every context has that type.
        Type::new(unsafe { LLVMFloatTypeInContext(self.context()) })
    }

    pub fn word(&self, value: u64) -> Value {
        self.integer(64, value)
    }

    pub fn truth(&self, value: bool) -> Value {
        self.integer(1, value.into())
    }

    /// On two numbers of one type, or vectors of them.
    pub fn binary(&self, opcode: Opcode, a: Value, b: Value) -> Value {
        assert!(a.type_of() == b.type_of() && a.type_of().bits() > 0);
        // SAFETY: the types fit.
        Value::new(unsafe { LLVMBuildBinOp(self.0, opcode.raw(), a.raw(), b.raw(), UNNAMED) })
    }

    pub fn add(&self, a: Value, b: Value) -> Value {
        self.binary(Opcode::Add, a, b)
    }

    pub fn sub(&self, a: Value, b: Value) -> Value {
        self.binary(Opcode::Sub, a, b)
    }

    pub fn mul(&self, a: Value, b: Value) -> Value {
        self.binary(Opcode::Mul, a, b)
    }

    pub fn and(&self, a: Value, b: Value) -> Value {
        self.binary(Opcode::And, a, b)
    }

    /// Leaves a value that has the type already as it is.
    pub fn cast(&self, opcode: Opcode, value: Value, to: Type) -> Value {
        // SAFETY: this takes any value and type. LLVM's verifier checks that they fit.
        Value::new(unsafe { LLVMBuildCast(self.0, opcode.raw(), value.raw(), to.raw(), UNNAMED) })
    }

    /// Whether a float, or each in a vector, lies strictly between two numbers.
    pub fn is_between(&self, number: Value, [low, high]: [f64; 2]) -> Value {
        let [low, high] = [low, high].map(|end| number.type_of().real(end));
        self.and(self.exceeds(number, low), self.exceeds(high, number))
    }

    /// On floats. It is false for a NaN.
    pub fn exceeds(&self, a: Value, b: Value) -> Value {
        assert!(a.type_of() == b.type_of());
        let test = llvm_sys::LLVMRealPredicate::LLVMRealOGT;
        // SAFETY: the types fit.
        Value::new(unsafe { LLVMBuildFCmp(self.0, test, a.raw(), b.raw(), UNNAMED) })
    }

    /// One of LLVM's functions whose result and arguments all have one type, such as `llvm.sqrt`.
    pub fn intrinsic(&self, name: &CStr, arguments: &[Value]) -> Value {
        assert!(arguments.iter().all(|it| it.type_of() == arguments[0].type_of()));
        // SAFETY: the types fit, and the count is the slice's.
        unsafe { shim_intrinsic(self.0, name.as_ptr(), arguments.as_ptr(), arguments.len()) }
    }

    /// Asks LLVM whether it has come to know a value.
    pub fn is_known(&self, value: Value) -> Value {
        // SAFETY: the builder is alive.
        unsafe { shim_is_constant(self.0, value) }
    }

    pub fn is_zero(&self, value: Value) -> Value {
        self.compare(Predicate::LLVMIntEQ, value, value.type_of().null())
    }

    pub fn compare(&self, predicate: Predicate, a: Value, b: Value) -> Value {
        assert!(a.type_of() == b.type_of());
        assert!(matches!(a.type_of().lane().shape(), Shape::Integer(_) | Shape::Pointer));
        // SAFETY: the types fit.
        Value::new(unsafe { LLVMBuildICmp(self.0, predicate, a.raw(), b.raw(), UNNAMED) })
    }

    /// The comparison that `sample` makes, of other values.
    pub fn compare_like(&self, sample: Instruction, a: Value, b: Value) -> Value {
        if let Some(predicate) = sample.predicate() {
            return self.compare(predicate, a, b);
        }
        assert!(sample.opcode() == Opcode::FCmp && a.type_of() == b.type_of());
        // SAFETY: the sample compares floats, and the types fit.
        Value::new(unsafe {
            LLVMBuildFCmp(self.0, LLVMGetFCmpPredicate(sample.raw()), a.raw(), b.raw(), UNNAMED)
        })
    }

    /// A vector with one number in each lane.
    pub fn splat(&self, number: Value, lanes: u32) -> Value {
        let first = self.integer(32, 0);
        let [blank, firsts] = [number, first].map(|it| it.type_of().vector(lanes).null().raw());
        // SAFETY: the types fit.
        Value::new(unsafe {
            let one = LLVMBuildInsertElement(self.0, blank, number.raw(), first.raw(), UNNAMED);
            LLVMBuildShuffleVector(self.0, one, blank, firsts, UNNAMED)
        })
    }

    /// An address that is `bytes` further on.
    pub fn offset(&self, address: Value, bytes: Value) -> Value {
        assert!(address.type_of().is_pointer() && bytes.type_of().is_integer(64));
        let byte = self.integer(8, 0).type_of().raw();
        // SAFETY: the types fit, and there is one index.
        Value::new(unsafe {
            LLVMBuildGEP2(self.0, byte, address.raw(), &mut bytes.raw(), 1, UNNAMED)
        })
    }

    pub fn stack_bytes(&self, count: u64, alignment: u64) -> Instruction {
        assert!(alignment.is_power_of_two());
        // SAFETY: the builder folds no `alloca`, and the alignment is a valid one.
        unsafe {
            let bytes = LLVMArrayType2(self.integer(8, 0).type_of().raw(), count);
            let slot = LLVMBuildAlloca(self.0, bytes, c"buffer".as_ptr());
            LLVMSetAlignment(slot, alignment as c_uint);
            Instruction(Value::new(slot))
        }
    }

    pub fn stack_slot(&self, of: Type) -> Value {
        assert!(of.is_sized());
        // SAFETY: the type has a size.
        Value::new(unsafe { LLVMBuildAlloca(self.0, of.raw(), UNNAMED) })
    }

    pub fn load(&self, of: Type, address: Value) -> Value {
        assert!(address.type_of().is_pointer() && of.is_sized());
        // SAFETY: the types fit.
        Value::new(unsafe { LLVMBuildLoad2(self.0, of.raw(), address.raw(), UNNAMED) })
    }

    pub fn load_unaligned(&self, of: Type, address: Value) -> Value {
        let load = self.load(of, address);
        // SAFETY: the builder folds no load.
        unsafe { LLVMSetAlignment(load.raw(), 1) };
        load
    }

    pub fn store_unaligned(&self, value: Value, address: Value) {
        // SAFETY: the builder folds no store.
        unsafe { LLVMSetAlignment(self.store(value, address).raw(), 1) };
    }

    /// Loads a word, and then sees all that other threads did before they released it.
    pub fn load_and_acquire(&self, address: Value) -> Value {
        let load = self.load(self.word(0).type_of(), address);
        // SAFETY: the builder folds no load.
        unsafe {
            LLVMSetAlignment(load.raw(), 8);
            LLVMSetOrdering(load.raw(), llvm_sys::LLVMAtomicOrdering::LLVMAtomicOrderingAcquire);
        }
        load
    }

    pub fn store(&self, value: Value, address: Value) -> Value {
        assert!(address.type_of().is_pointer() && value.type_of().is_sized());
        // SAFETY: the types fit.
        Value::new(unsafe { LLVMBuildStore(self.0, value.raw(), address.raw()) })
    }

    pub fn zero(&self, address: Value, bytes: u64) {
        assert!(address.type_of().is_pointer());
        // SAFETY: the types fit.
        unsafe {
            LLVMBuildMemSet(
                self.0,
                address.raw(),
                self.integer(8, 0).raw(),
                self.word(bytes).raw(),
                1,
            )
        };
    }

    pub fn copy(&self, to: Value, from: Value, bytes: u64) -> Value {
        assert!(to.type_of().is_pointer() && from.type_of().is_pointer());
        // SAFETY: the types fit.
        Value::new(unsafe {
            LLVMBuildMemCpy(self.0, to.raw(), 1, from.raw(), 1, self.word(bytes).raw())
        })
    }

    /// A load that LLVM neither deletes, moves nor predicts.
    pub fn load_unseen(&self, of: Type, address: Value) -> Value {
        let load = self.load(of, address);
        // SAFETY: the builder folds no load.
        unsafe { LLVMSetVolatile(load.raw(), 1) };
        load
    }

    pub(super) fn call_as(&self, signature: Type, callee: Value, arguments: &[Value]) -> Call {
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
