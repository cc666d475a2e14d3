//! A module, and its data layout.

use super::{Function, Shape, Type, Value, message, shim};
use libc::{c_char, c_uint, c_void};
use llvm_sys::core::*;
use llvm_sys::prelude::{LLVMContextRef, LLVMModuleRef};
use llvm_sys::target::*;
use llvm_sys::{LLVMLinkage, LLVMModule, LLVMUnnamedAddr};
use std::iter::successors;
use std::ptr::NonNull;

#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Module(NonNull<LLVMModule>);

type Note<'a> = &'a dyn Fn(Value) -> String;

shim! { Module:
    /// Covers all that the module holds.
    fn hash() -> u64 = shim_module_hash;
}

unsafe extern "C" {
    fn shim_named_global(module: Module, name: *const u8, length: usize) -> Option<Value>;
    fn shim_annotated(module: Module, annotate: *const c_void, note: *const c_void) -> *mut c_char;
    fn shim_write(stream: *mut c_void, text: *const u8, length: usize);
}

impl Module {
    /// # Safety
    /// `raw` is a valid module, which nothing else uses until the pass returns.
    pub unsafe fn from_raw(raw: LLVMModuleRef) -> Module {
        Module(NonNull::new(raw).expect("a module is not null"))
    }

    pub(super) fn raw(self) -> LLVMModuleRef {
        self.0.as_ptr()
    }

    pub(super) fn context(self) -> LLVMContextRef {
        // SAFETY: every module has a context.
        unsafe { LLVMGetModuleContext(self.raw()) }
    }

    pub fn functions(self) -> impl Iterator<Item = Function> {
        // SAFETY: both return a function or null.
        unsafe {
            successors(Value::found(LLVMGetFirstFunction(self.raw())), |each| {
                Value::found(LLVMGetNextFunction(each.raw()))
            })
        }
        .map(Function)
    }

    pub fn variables(self) -> impl Iterator<Item = Value> {
        // SAFETY: both return a global variable or null.
        unsafe {
            successors(Value::found(LLVMGetFirstGlobal(self.raw())), |each| {
                Value::found(LLVMGetNextGlobal(each.raw()))
            })
        }
    }

    /// The functions that have a body.
    pub fn definitions(self) -> impl Iterator<Item = Function> {
        self.functions().filter(|function| !function.is_declaration())
    }

    pub fn named(self, name: &[u8]) -> Option<Value> {
        // SAFETY: the pointer and the length are one slice's.
        unsafe { shim_named_global(self, name.as_ptr(), name.len()) }
    }

    /// The address of a new private constant.
    pub fn constant_bytes(self, bytes: &[u8]) -> Value {
        // SAFETY: the length is the slice's, and the variable has its contents' type.
        unsafe {
            let contents =
                LLVMConstStringInContext2(self.context(), bytes.as_ptr().cast(), bytes.len(), 1);
            let variable =
                LLVMAddGlobal(self.raw(), LLVMTypeOf(contents), c"refprune.table".as_ptr());
            LLVMSetInitializer(variable, contents);
            LLVMSetGlobalConstant(variable, 1);
            LLVMSetLinkage(variable, LLVMLinkage::LLVMPrivateLinkage);
            LLVMSetUnnamedAddress(variable, LLVMUnnamedAddr::LLVMGlobalUnnamedAddr);
            Value::new(variable)
        }
    }

    /// The type of a function that takes one pointer and returns nothing.
    pub fn refop_signature(self) -> Type {
        // SAFETY: every part is made in the module's own context, and there is one parameter.
        unsafe {
            let mut pointer = LLVMPointerTypeInContext(self.context(), 0);
            Type::new(LLVMFunctionType(LLVMVoidTypeInContext(self.context()), &mut pointer, 1, 0))
        }
    }

    /// The function of that name, which is declared with `refop_signature` if there is none.
    pub fn refop(self, name: &[u8]) -> Function {
        self.named(name).and_then(Value::as_function).unwrap_or_else(|| {
            let signature = self.refop_signature().raw();
            // SAFETY: the type is a function's, in the module's context.
            let new = Value::new(unsafe { LLVMAddFunction(self.raw(), c"".as_ptr(), signature) });
            new.rename(name);
            Function(new)
        })
    }

    /// The function of that name, declared if need be. `None` if it has another type.
    pub fn function(self, name: &[u8], signature: Type) -> Option<Function> {
        // An intrinsic gets its attributes only if it has its name from the start.
        let spelt = std::ffi::CString::new(name).ok()?;
        // SAFETY: LLVM copies the name.
        let declare = || unsafe { LLVMAddFunction(self.raw(), spelt.as_ptr(), signature.raw()) };
        let found = self.named(name).unwrap_or_else(|| Value::new(declare()));
        found.as_function().filter(|function| function.signature() == signature)
    }

    /// The same, for `void name(void)`.
    pub fn procedure(self, name: &[u8]) -> Option<Function> {
        // SAFETY: every module has a context.
        let nothing = Type::new(unsafe { LLVMVoidTypeInContext(self.context()) });
        self.function(name, nothing.of_function(&[]))
    }

    /// No handle into the copy may outlive `work`.
    pub fn with_copy(self, work: impl FnOnce(Module)) {
        // SAFETY: the copy is ours alone, and is disposed of once.
        unsafe {
            let copy = LLVMCloneModule(self.raw());
            work(Module::from_raw(copy));
            LLVMDisposeModule(copy);
        }
    }

    /// The module's text, with `note` before each function and after each instruction.
    pub fn annotated(self, note: Note) -> String {
        extern "C" fn annotate(note: &Note, value: Value, stream: *mut c_void) {
            let text = note(value);
            // SAFETY: the shim passes the stream that it prints to.
            unsafe { shim_write(stream, text.as_ptr(), text.len()) };
        }
        // SAFETY: the shim hands `note` back to `annotate` only during this call.
        unsafe {
            message(shim_annotated(self, annotate as *const c_void, (&raw const note).cast()))
        }
    }

    pub fn pointer_type(self) -> Type {
        // SAFETY: every context has that type.
        Type::new(unsafe { LLVMPointerTypeInContext(self.context(), 0) })
    }

    pub fn metadata_kind(self, name: &str) -> u32 {
        // SAFETY: the pointer and the length are one string's.
        unsafe {
            LLVMGetMDKindIDInContext(self.context(), name.as_ptr().cast(), name.len() as c_uint)
        }
    }

    fn layout(self, of: Type) -> LLVMTargetDataRef {
        assert!(of.is_sized());
        // SAFETY: every module has a layout.
        unsafe { LLVMGetModuleDataLayout(self.raw()) }
    }

    pub fn is_little_endian(self) -> bool {
        // SAFETY: every module has a layout.
        let order = unsafe { LLVMByteOrder(LLVMGetModuleDataLayout(self.raw())) };
        order == LLVMByteOrdering::LLVMLittleEndian
    }

    pub fn size_of(self, of: Type) -> u64 {
        // SAFETY: `layout` checks that the type has a size.
        unsafe { LLVMABISizeOfType(self.layout(of), of.raw()) }
    }

    /// The type and offset of a member of a struct or array.
    pub fn member(self, of: Type, index: u32) -> (Type, u64) {
        let member = of.member(index);
        let offset = match of.shape() {
            // SAFETY: it is a sized struct, and `member` has checked the index.
            Shape::Struct(_) => unsafe { LLVMOffsetOfElement(self.layout(of), of.raw(), index) },
            _ => self.size_of(member) * u64::from(index),
        };
        (member, offset)
    }

    /// The member of a struct or array that holds the byte at `offset`.
    pub fn member_at(self, of: Type, offset: u64) -> u32 {
        match of.shape() {
            // SAFETY: it is a sized struct.
            Shape::Struct(_) => unsafe { LLVMElementAtOffset(self.layout(of), of.raw(), offset) },
            _ => (offset / self.size_of(of.member(0))) as u32,
        }
    }
}

/// The address that a JIT in this process gives to a name.
pub fn host_symbol(name: &std::ffi::CStr) -> Option<NonNull<c_void>> {
    // SAFETY: the name ends in a zero.
    NonNull::new(unsafe { llvm_sys::support::LLVMSearchForAddressOfSymbol(name.as_ptr()) })
}
