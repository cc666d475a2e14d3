//! Safe handles on LLVM's IR.
//!
//! A handle is made only from a live object, by `from_raw` or by another handle's method, and is
//! dropped before the pass returns. A method that ends objects says so, and their handles are
//! only compared after that. A method that needs a certain kind of value says so, and its callers test `opcode` first.

use libc::{c_char, c_uint, c_void};
use llvm_sys::comdat::LLVMGetComdat;
use llvm_sys::core::*;
use llvm_sys::debuginfo::{LLVMInstructionGetDebugLoc, LLVMInstructionSetDebugLoc};
use llvm_sys::error::LLVMConsumeError;
use llvm_sys::prelude::*;
use llvm_sys::target::*;
use llvm_sys::transforms::pass_builder::*;
use llvm_sys::{LLVMIntPredicate, LLVMLinkage, LLVMOpcode, LLVMTypeKind};
use std::ffi::CStr;
use std::iter::successors;

unsafe extern "C" {
    // LLVM's enums grow between versions, so these two are read as numbers.
    #[link_name = "LLVMGetInstructionOpcode"]
    fn raw_opcode(value: LLVMValueRef) -> c_uint;
    #[link_name = "LLVMGetTypeKind"]
    fn raw_type_kind(of: LLVMTypeRef) -> c_uint;

    fn shim_call_traits(call: LLVMValueRef) -> u32;
    fn shim_may_return(call: LLVMValueRef, value: i64) -> bool;
    fn shim_synchronises(access: LLVMValueRef) -> bool;
    fn shim_is_replaceable(function: LLVMValueRef) -> bool;
    fn shim_is_noinline(call: LLVMValueRef) -> bool;
    fn shim_always_inline(call: LLVMValueRef);
    fn shim_inline(call: LLVMValueRef) -> bool;
    fn shim_erase_if_dead(function: LLVMValueRef);
    fn shim_annotated(
        module: LLVMModuleRef,
        annotate: *const c_void,
        context: *const c_void,
    ) -> *mut c_char;
    fn shim_write(stream: *mut c_void, text: *const u8, length: usize);
    fn shim_copy_metadata(to: LLVMValueRef, from: LLVMValueRef);
    fn shim_is_optnone(function: LLVMValueRef) -> bool;
    fn shim_switch_target(switch: LLVMValueRef, value: i64) -> LLVMBasicBlockRef;
    fn shim_block_end(block: LLVMBasicBlockRef) -> LLVMValueRef;
    fn shim_block_start(block: LLVMBasicBlockRef) -> LLVMValueRef;
    fn shim_named_local(function: LLVMValueRef, name: *const c_char) -> LLVMValueRef;
    fn shim_named_global(function: LLVMValueRef, name: *const c_char) -> LLVMValueRef;
    fn shim_strip_offset(
        pointer: LLVMValueRef,
        module: LLVMModuleRef,
        offset: &mut i64,
    ) -> LLVMValueRef;
    fn shim_move_before(moved: LLVMValueRef, position: LLVMValueRef);
    fn shim_split_predecessors(
        block: LLVMBasicBlockRef,
        predecessors: *const BasicBlock,
        count: usize,
    ) -> LLVMBasicBlockRef;
}

/// Calls into LLVM with live handles.
macro_rules! llvm {
    ($call:expr) => {
        // SAFETY: the rules in this module's description.
        unsafe { $call }
    };
}

macro_rules! handles {
    ($($name:ident($raw:ty),)*) => {$(
        #[repr(transparent)]
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        pub struct $name($raw);
    )*};
}

handles! {
    Module(LLVMModuleRef),
    BasicBlock(LLVMBasicBlockRef),
    Value(LLVMValueRef),
    Type(LLVMTypeRef),
}

macro_rules! opcodes {
    ($($name:ident = $raw:ident,)*) => {
        /// The instructions that we tell apart.
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub enum Opcode { $($name,)* Other, NotAnInstruction }

        impl Value {
            #[inline]
            pub fn opcode(self) -> Opcode {
                match llvm!(raw_opcode(self.0)) {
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
    InsertValue = LLVMInsertValue, ExtractValue = LLVMExtractValue,
    ICmp = LLVMICmp, Add = LLVMAdd, And = LLVMAnd, Or = LLVMOr, Xor = LLVMXor,
}

/// What a call's attributes say. The bits are those of `shim_call_traits`.
#[derive(Clone, Copy)]
pub struct Traits(u32);

impl Traits {
    pub const ONLY_READS: u32 = 1;
    pub const NO_MEMORY: u32 = 2;
    pub const NO_FREE: u32 = 4;
    pub const NO_SYNC: u32 = 8;
    pub const NO_RETURN: u32 = 16;
    pub const MUST_TAIL: u32 = 32;
    pub const LIFETIME: u32 = 64;

    pub fn any(self, bits: u32) -> bool {
        self.0 & bits != 0
    }
}

pub enum Shape {
    Pointer,
    Struct,
    Array(Type, u64),
    Vector(Type),
    Integer(u32),
    Other,
}

fn found(raw: LLVMValueRef) -> Option<Value> {
    (!raw.is_null()).then_some(Value(raw))
}

/// Takes over a string that LLVM allocated.
fn message(raw: *mut c_char) -> String {
    let text = llvm!(CStr::from_ptr(raw)).to_string_lossy().into_owned();
    llvm!(LLVMDisposeMessage(raw));
    text
}

impl Module {
    /// # Safety
    /// `raw` is a valid module, which nothing else uses until the pass returns.
    pub unsafe fn from_raw(raw: LLVMModuleRef) -> Module {
        Module(raw)
    }

    pub fn functions(self) -> impl Iterator<Item = Value> {
        successors(found(llvm!(LLVMGetFirstFunction(self.0))), |each| {
            found(llvm!(LLVMGetNextFunction(each.0)))
        })
    }

    /// No handle into the copy may outlive `work`.
    pub fn with_copy(self, work: impl FnOnce(Module)) {
        let copy = llvm!(LLVMCloneModule(self.0));
        work(Module(copy));
        llvm!(LLVMDisposeModule(copy));
    }

    /// The module's text, with `note` before each function and after each instruction.
    pub fn annotated(self, note: &dyn Fn(Value) -> String) -> String {
        extern "C" fn annotate(note: &&dyn Fn(Value) -> String, value: Value, stream: *mut c_void) {
            let text = note(value);
            llvm!(shim_write(stream, text.as_ptr(), text.len()));
        }
        message(llvm!(shim_annotated(self.0, annotate as *const c_void, (&raw const note).cast())))
    }

    pub fn metadata_kind(self, name: &str) -> u32 {
        llvm!(LLVMGetMDKindIDInContext(
            LLVMGetModuleContext(self.0),
            name.as_ptr().cast(),
            name.len() as c_uint
        ))
    }

    /// Of a sized type.
    pub fn size_of(self, of: Type) -> u64 {
        llvm!(LLVMABISizeOfType(LLVMGetModuleDataLayout(self.0), of.0))
    }

    /// The type and offset of a member of a sized struct or array.
    pub fn member(self, of: Type, index: u32) -> (Type, u64) {
        match of.shape() {
            Shape::Array(element, _) => (element, self.size_of(element) * u64::from(index)),
            _ => (
                of.field(index),
                llvm!(LLVMOffsetOfElement(LLVMGetModuleDataLayout(self.0), of.0, index)),
            ),
        }
    }

    /// The member of a sized struct or array that holds the byte at `offset`.
    pub fn member_at(self, of: Type, offset: u64) -> u32 {
        match of.shape() {
            Shape::Array(element, _) => (offset / self.size_of(element)) as u32,
            _ => llvm!(LLVMElementAtOffset(LLVMGetModuleDataLayout(self.0), of.0, offset)),
        }
    }

    /// A pointer as a base and a constant offset.
    pub fn strip_offset(self, pointer: Value) -> (Value, i64) {
        let mut offset = 0;
        (Value(llvm!(shim_strip_offset(pointer.0, self.0, &mut offset))), offset)
    }
}

impl Type {
    pub fn shape(self) -> Shape {
        let kind = llvm!(raw_type_kind(self.0));
        let is = |wanted: LLVMTypeKind| kind == wanted as c_uint;
        let element = || Type(llvm!(LLVMGetElementType(self.0)));
        match () {
            _ if is(LLVMTypeKind::LLVMPointerTypeKind) => Shape::Pointer,
            _ if is(LLVMTypeKind::LLVMIntegerTypeKind) => {
                Shape::Integer(llvm!(LLVMGetIntTypeWidth(self.0)))
            }
            _ if is(LLVMTypeKind::LLVMStructTypeKind) => Shape::Struct,
            _ if is(LLVMTypeKind::LLVMArrayTypeKind) => {
                Shape::Array(element(), llvm!(LLVMGetArrayLength2(self.0)))
            }
            _ if is(LLVMTypeKind::LLVMVectorTypeKind)
                || is(LLVMTypeKind::LLVMScalableVectorTypeKind) =>
            {
                Shape::Vector(element())
            }
            _ => Shape::Other,
        }
    }

    pub fn is_pointer(self) -> bool {
        matches!(self.shape(), Shape::Pointer)
    }

    pub fn is_sized(self) -> bool {
        llvm!(LLVMTypeIsSized(self.0)) != 0
    }

    /// Of a struct.
    pub fn field_count(self) -> u32 {
        llvm!(LLVMCountStructElementTypes(self.0))
    }

    /// Of a struct.
    pub fn field(self, index: u32) -> Type {
        Type(llvm!(LLVMStructGetTypeAtIndex(self.0, index)))
    }

    pub fn null(self) -> Value {
        Value(llvm!(LLVMConstNull(self.0)))
    }
}

impl BasicBlock {
    pub fn instructions(self) -> impl Iterator<Item = Value> {
        successors(found(llvm!(LLVMGetFirstInstruction(self.0))), |each| each.next())
    }

    pub fn function(self) -> Value {
        Value(llvm!(LLVMGetBasicBlockParent(self.0)))
    }

    fn first(self) -> Value {
        Value(llvm!(LLVMGetFirstInstruction(self.0)))
    }

    /// One for each edge.
    pub fn predecessors(self) -> impl Iterator<Item = BasicBlock> {
        let users = Value(llvm!(LLVMBasicBlockAsValue(self.0))).users();
        users.filter(|user| user.opcode() != Opcode::NotAnInstruction).map(Value::block)
    }

    pub fn terminator(self) -> Value {
        Value(llvm!(LLVMGetBasicBlockTerminator(self.0)))
    }

    pub fn successors(self) -> impl Iterator<Item = BasicBlock> {
        let last = self.terminator().0;
        (0..llvm!(LLVMGetNumSuccessors(last)))
            .map(move |index| BasicBlock(llvm!(LLVMGetSuccessor(last, index))))
    }

    /// The first instruction that a call may be put before.
    pub fn start(self) -> Value {
        Value(llvm!(shim_block_start(self.0)))
    }

    /// The last instruction that a call may be put before.
    pub fn end(self) -> Value {
        Value(llvm!(shim_block_end(self.0)))
    }

    /// Sends the branches and switches of `predecessors` here through a new block.
    pub fn split(self, predecessors: &[BasicBlock]) -> BasicBlock {
        BasicBlock(llvm!(shim_split_predecessors(
            self.0,
            predecessors.as_ptr(),
            predecessors.len()
        )))
    }
}

/// Any value.
impl Value {
    /// # Safety
    /// `raw` is part of a valid module, which nothing else uses until the pass returns.
    pub unsafe fn from_raw(raw: LLVMValueRef) -> Value {
        Value(raw)
    }

    pub fn type_of(self) -> Type {
        Type(llvm!(LLVMTypeOf(self.0)))
    }

    pub fn name(&self) -> &[u8] {
        let mut length = 0;
        let start = llvm!(LLVMGetValueName2(self.0, &mut length));
        if length == 0 { &[] } else { llvm!(std::slice::from_raw_parts(start.cast(), length)) }
    }

    pub fn rename(self, name: &[u8]) {
        llvm!(LLVMSetValueName2(self.0, name.as_ptr().cast(), name.len()))
    }

    pub fn text(self) -> String {
        message(llvm!(LLVMPrintValueToString(self.0)))
    }

    pub fn users(self) -> impl Iterator<Item = Value> {
        let present = |each: LLVMUseRef| (!each.is_null()).then_some(each);
        successors(present(llvm!(LLVMGetFirstUse(self.0))), move |&each| {
            present(llvm!(LLVMGetNextUse(each)))
        })
        .map(|each| Value(llvm!(LLVMGetUser(each))))
    }

    pub fn is_function(self) -> bool {
        !llvm!(LLVMIsAFunction(self.0)).is_null()
    }

    pub fn is_argument(self) -> bool {
        !llvm!(LLVMIsAArgument(self.0)).is_null()
    }

    pub fn is_constant(self) -> bool {
        llvm!(LLVMIsConstant(self.0)) != 0
    }

    pub fn is_null_pointer(self) -> bool {
        !llvm!(LLVMIsAConstantPointerNull(self.0)).is_null()
    }

    pub fn is_zero(self) -> bool {
        llvm!(LLVMIsNull(self.0)) != 0
    }

    /// Undef or poison.
    pub fn is_undefined(self) -> bool {
        llvm!(LLVMIsUndef(self.0)) != 0
    }

    /// A constant of at most 64 bits, sign-extended.
    pub fn as_integer(self) -> Option<i64> {
        found(llvm!(LLVMIsAConstantInt(self.0)))?;
        matches!(self.type_of().shape(), Shape::Integer(..=64))
            .then(|| llvm!(LLVMConstIntGetSExtValue(self.0)))
    }

    /// Of a constant aggregate.
    pub fn element(self, index: u32) -> Option<Value> {
        found(llvm!(LLVMGetAggregateElement(self.0, index)))
    }
}

/// Functions.
impl Value {
    pub fn module(self) -> Module {
        Module(llvm!(LLVMGetGlobalParent(self.0)))
    }

    pub fn blocks(self) -> impl Iterator<Item = BasicBlock> {
        let present = |each: LLVMBasicBlockRef| (!each.is_null()).then_some(BasicBlock(each));
        successors(present(llvm!(LLVMGetFirstBasicBlock(self.0))), move |each| {
            present(llvm!(LLVMGetNextBasicBlock(each.0)))
        })
    }

    pub fn parameters(self) -> impl Iterator<Item = Value> {
        (0..llvm!(LLVMCountParams(self.0)))
            .map(move |index| Value(llvm!(LLVMGetParam(self.0, index))))
    }

    pub fn result_type(self) -> Type {
        Type(llvm!(LLVMGetReturnType(LLVMGlobalGetValueType(self.0))))
    }

    pub fn is_declaration(self) -> bool {
        llvm!(LLVMIsDeclaration(self.0)) != 0
    }

    pub fn is_intrinsic(self) -> bool {
        llvm!(LLVMGetIntrinsicID(self.0)) != 0
    }

    /// The linker may pick a body that does something else.
    pub fn is_replaceable(self) -> bool {
        llvm!(shim_is_replaceable(self.0))
    }

    pub fn is_optnone(self) -> bool {
        llvm!(shim_is_optnone(self.0))
    }

    /// It is a copy, which is dropped if this module does not use it.
    pub fn is_linked_copy(self) -> bool {
        llvm!(LLVMGetLinkage(self.0)) == LLVMLinkage::LLVMLinkOnceODRLinkage
            && llvm!(LLVMGetComdat(self.0)).is_null()
    }

    /// The handle must not be used again.
    pub fn erase_if_dead(self) {
        llvm!(shim_erase_if_dead(self.0))
    }

    /// Turns stack slots into values. Handles on its instructions must not be used again.
    pub fn promote_slots(self) {
        let options = llvm!(LLVMCreatePassBuilderOptions());
        llvm!(LLVMConsumeError(LLVMRunPassesOnFunction(
            self.0,
            c"sroa".as_ptr(),
            std::ptr::null_mut(),
            options
        )));
        llvm!(LLVMDisposePassBuilderOptions(options));
    }

    pub fn is_exported(self) -> bool {
        llvm!(LLVMGetLinkage(self.0)) == LLVMLinkage::LLVMExternalLinkage
    }

    pub fn has_mark(self, parameter: usize, mark: &str) -> bool {
        !llvm!(LLVMGetStringAttributeAtIndex(
            self.0,
            parameter as c_uint + 1,
            mark.as_ptr().cast(),
            mark.len() as c_uint
        ))
        .is_null()
    }

    /// Adds or removes a string attribute of a parameter.
    pub fn set_mark(self, parameter: usize, mark: &str, present: bool) {
        let (index, key, length) =
            (parameter as c_uint + 1, mark.as_ptr().cast(), mark.len() as c_uint);
        if present {
            let attribute = llvm!(LLVMCreateStringAttribute(
                LLVMGetModuleContext(self.module().0),
                key,
                length,
                key,
                0
            ));
            llvm!(LLVMAddAttributeAtIndex(self.0, index, attribute))
        } else {
            llvm!(LLVMRemoveStringAttributeAtIndex(self.0, index, key, length))
        }
    }

    /// This function's value of that name, and its module's.
    pub fn named(self, name: &CStr) -> [Option<Value>; 2] {
        [
            llvm!(shim_named_local(self.0, name.as_ptr())),
            llvm!(shim_named_global(self.0, name.as_ptr())),
        ]
        .map(found)
    }
}

/// Instructions.
impl Value {
    pub fn block(self) -> BasicBlock {
        BasicBlock(llvm!(LLVMGetInstructionParent(self.0)))
    }

    pub fn next(self) -> Option<Value> {
        found(llvm!(LLVMGetNextInstruction(self.0)))
    }

    pub fn previous(self) -> Option<Value> {
        found(llvm!(LLVMGetPreviousInstruction(self.0)))
    }

    pub fn operand(self, index: u32) -> Value {
        Value(llvm!(LLVMGetOperand(self.0, index)))
    }

    pub fn operands(self) -> impl Iterator<Item = Value> {
        (0..llvm!(LLVMGetNumOperands(self.0)) as u32).map(move |index| self.operand(index))
    }

    pub fn has_metadata(self, kind: u32) -> bool {
        !llvm!(LLVMGetMetadata(self.0, kind)).is_null()
    }

    /// The source file and line, where there is debug info.
    pub fn location(self) -> Option<(String, u32)> {
        let (line, mut length) = (llvm!(LLVMGetDebugLocLine(self.0)), 0);
        let file = llvm!(LLVMGetDebugLocFilename(self.0, &mut length));
        let bytes = || llvm!(std::slice::from_raw_parts(file.cast(), length as usize));
        (line > 0 && length > 0).then(|| (String::from_utf8_lossy(bytes()).into_owned(), line))
    }

    pub fn set_tag(self, kind: u32, tag: usize) {
        let context = llvm!(LLVMGetTypeContext(self.type_of().0));
        let mut number = llvm!(LLVMValueAsMetadata(LLVMConstInt(
            LLVMInt64TypeInContext(context),
            tag as u64,
            0
        )));
        llvm!(LLVMSetMetadata(
            self.0,
            kind,
            LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, &mut number, 1))
        ))
    }

    /// What `set_tag` attached.
    pub fn tag(self, kind: u32) -> Option<usize> {
        found(llvm!(LLVMGetMetadata(self.0, kind)))?
            .operands()
            .next()?
            .as_integer()?
            .try_into()
            .ok()
    }

    pub fn copy_metadata(self, from: Value) {
        llvm!(shim_copy_metadata(self.0, from.0))
    }

    /// It is a fence, or an atomic access that orders others.
    pub fn synchronises(self) -> bool {
        llvm!(shim_synchronises(self.0))
    }

    /// Of a phi.
    pub fn incoming(self) -> impl Iterator<Item = (BasicBlock, Value)> {
        (0..llvm!(LLVMCountIncoming(self.0))).map(move |index| {
            (
                BasicBlock(llvm!(LLVMGetIncomingBlock(self.0, index))),
                Value(llvm!(LLVMGetIncomingValue(self.0, index))),
            )
        })
    }

    /// Of a phi.
    pub fn add_incoming(self, mut source: BasicBlock, mut value: Value) {
        llvm!(LLVMAddIncoming(self.0, &mut value.0, &mut source.0, 1))
    }

    /// Of an `alloca`.
    pub fn allocated_type(self) -> Type {
        Type(llvm!(LLVMGetAllocatedType(self.0)))
    }

    pub fn replace_uses(self, with: Value) {
        llvm!(LLVMReplaceAllUsesWith(self.0, with.0))
    }

    /// Of an `insertvalue` or `extractvalue`.
    pub fn indices(&self) -> &[u32] {
        llvm!(std::slice::from_raw_parts(
            LLVMGetIndices(self.0),
            LLVMGetNumIndices(self.0) as usize
        ))
    }

    /// Of an `icmp`.
    pub fn predicate(self) -> LLVMIntPredicate {
        llvm!(LLVMGetICmpPredicate(self.0))
    }

    /// Of a switch whose condition can hold `value`.
    pub fn switch_target(self, value: i64) -> BasicBlock {
        BasicBlock(llvm!(shim_switch_target(self.0, value)))
    }

    pub fn set_operand(self, index: u32, operand: Value) {
        llvm!(LLVMSetOperand(self.0, index, operand.0))
    }

    pub fn move_before(self, position: Value) {
        llvm!(shim_move_before(self.0, position.0))
    }

    /// Of an instruction without users. The handle must not be used again.
    pub fn erase(self) {
        llvm!(LLVMInstructionEraseFromParent(self.0))
    }
}

/// Calls and invokes.
impl Value {
    pub fn callee(self) -> Value {
        Value(llvm!(LLVMGetCalledValue(self.0)))
    }

    /// The callee, if it is a function and the call uses its own type.
    pub fn direct_callee(self) -> Option<Value> {
        let callee = self.callee();
        (callee.is_function()
            && llvm!(LLVMGetCalledFunctionType(self.0) == LLVMGlobalGetValueType(callee.0)))
        .then_some(callee)
    }

    /// The call or its callee forbids inlining.
    pub fn is_noinline(self) -> bool {
        llvm!(shim_is_noinline(self.0))
    }

    /// Returns whether it was inlined, after which the handle must not be used again.
    pub fn inline(self) -> bool {
        llvm!(shim_inline(self.0))
    }

    pub fn always_inline(self) {
        llvm!(shim_always_inline(self.0))
    }

    pub fn argument_count(self) -> u32 {
        llvm!(LLVMGetNumArgOperands(self.0))
    }

    pub fn traits(self) -> Traits {
        Traits(llvm!(shim_call_traits(self.0)))
    }

    /// Whether the range of an integer result allows `value`.
    pub fn may_return(self, value: i64) -> bool {
        llvm!(shim_may_return(self.0, value))
    }
}

/// Inserts instructions at one place.
pub struct Builder(LLVMBuilderRef);

impl Builder {
    pub fn before(position: Value) -> Builder {
        let builder =
            Builder(llvm!(LLVMCreateBuilderInContext(LLVMGetTypeContext(position.type_of().0))));
        llvm!(LLVMPositionBuilderBefore(builder.0, position.0));
        builder
    }

    /// Before everything in a block, its debug records included, as a phi must be.
    pub fn at_top(block: BasicBlock) -> Builder {
        let builder = Builder::before(block.first());
        llvm!(LLVMPositionBuilderBeforeInstrAndDbgRecords(builder.0, block.first().0));
        builder
    }

    pub fn freeze(&self, value: Value) -> Value {
        Value(llvm!(LLVMBuildFreeze(self.0, value.0, c"".as_ptr())))
    }

    pub fn extract(&self, aggregate: Value, index: u32) -> Value {
        Value(llvm!(LLVMBuildExtractValue(self.0, aggregate.0, index, c"".as_ptr())))
    }

    pub fn phi(&self, of: Type) -> Value {
        Value(llvm!(LLVMBuildPhi(self.0, of.0, c"".as_ptr())))
    }

    pub fn select(&self, condition: Value, yes: Value, no: Value) -> Value {
        Value(llvm!(LLVMBuildSelect(self.0, condition.0, yes.0, no.0, c"".as_ptr())))
    }

    /// Calls what `sample` calls, from its source location, with another first argument. The
    /// sample's attributes are left behind: they may promise something of its own argument.
    pub fn call_like(&self, sample: Value, first: Value) -> Value {
        let rest = sample.operands().take(sample.argument_count() as usize).skip(1);
        let mut arguments: Vec<_> = [first].into_iter().chain(rest).map(|each| each.0).collect();
        let (signature, count) =
            (llvm!(LLVMGetCalledFunctionType(sample.0)), arguments.len() as c_uint);
        let call = llvm!(LLVMBuildCall2(
            self.0,
            signature,
            sample.callee().0,
            arguments.as_mut_ptr(),
            count,
            c"".as_ptr()
        ));
        llvm!(LLVMSetInstructionCallConv(call, LLVMGetInstructionCallConv(sample.0)));
        llvm!(LLVMInstructionSetDebugLoc(call, LLVMInstructionGetDebugLoc(sample.0)));
        Value(call)
    }
}

impl Drop for Builder {
    fn drop(&mut self) {
        llvm!(LLVMDisposeBuilder(self.0))
    }
}
