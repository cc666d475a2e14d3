//! What only reports and profiles need: source lines, text, and calls of our own functions.

use super::{Builder, Function, Instruction, Module, Opcode, Type, Value, bytes, message, shim};
use libc::{c_char, c_uint};
use llvm_sys::core::*;
use llvm_sys::debuginfo::*;
use llvm_sys::execution_engine::LLVMExecutionEngineRef;
use llvm_sys::prelude::LLVMMetadataRef;
use std::iter::successors;

unsafe extern "C" {
    fn shim_texts(insts: *const Instruction, count: usize, separator: u8) -> *mut c_char;
    fn shim_number(module: Module, numbered: *const Numbered, count: usize);
    /// Tells `loaded` the numbers in each module that the engine loads, until it is given `None`.
    #[link_name = "shim_read_numbers"]
    pub fn read_numbers(engine: LLVMExecutionEngineRef, loaded: Option<Loaded>);
}

/// Takes the addresses from `start` up to `end`, and the number that a sample there stands for.
type Loaded = extern "C" fn(start: u64, end: u64, number: u32);

/// An instruction, and a number above 0 for its machine code.
#[repr(C)]
pub struct Numbered(pub Instruction, pub u32);

shim! { Instruction:
    fn mark_slow(is_slow: bool) = shim_mark_slow;
    /// Whether it is marked so, or a call by which it was inlined was.
    fn is_in_slow_loop() -> bool = shim_is_in_slow_loop;
}

impl Module {
    /// Replaces all debug information by a line table of these numbers, given in layout order.
    pub fn number(self, numbered: &[Numbered]) {
        // SAFETY: the pointer and the length are one slice's.
        unsafe { shim_number(self, numbered.as_ptr(), numbered.len()) }
    }
}

/// The text of some instructions of one function. A call takes time in proportion to the function.
pub fn texts(insts: &[Instruction]) -> Vec<String> {
    // LLVM escapes this character wherever the IR holds it.
    const SEPARATOR: char = '\x01';
    if insts.is_empty() {
        return Vec::new();
    }
    // SAFETY: the pointer and the length are one slice's, and the string is ours.
    let all = unsafe { message(shim_texts(insts.as_ptr(), insts.len(), SEPARATOR as u8)) };
    all.split_terminator(SEPARATOR).map(|text| text.trim().to_owned()).collect()
}

fn present(node: LLVMMetadataRef) -> Option<LLVMMetadataRef> {
    (!node.is_null()).then_some(node)
}

impl Function {
    pub fn has_debug_info(self) -> bool {
        // SAFETY: it is a function.
        present(unsafe { LLVMGetSubprogram(self.raw()) }).is_some()
    }
}

impl Instruction {
    /// Its directory, file and line, and then those of the calls by which it was inlined.
    pub fn locations(self) -> impl Iterator<Item = (String, String, u32)> {
        type Getter = unsafe extern "C" fn(LLVMMetadataRef, *mut c_uint) -> *const c_char;
        // SAFETY: each node has the kind that its getter takes, and lasts as long as the context.
        unsafe {
            let text = |getter: Getter, file| {
                let mut length = 0;
                String::from_utf8_lossy(bytes(getter(file, &mut length), length as usize)).into()
            };
            let own = present(LLVMInstructionGetDebugLoc(self.raw()));
            successors(own, |&inner| present(LLVMDILocationGetInlinedAt(inner))).filter_map(
                move |at| {
                    let line = Some(LLVMDILocationGetLine(at)).filter(|&line| line > 0)?;
                    let file = present(LLVMDIScopeGetFile(LLVMDILocationGetScope(at)))?;
                    Some((
                        text(LLVMDIFileGetDirectory, file),
                        text(LLVMDIFileGetFilename, file),
                        line,
                    ))
                },
            )
        }
    }

    /// Before this instruction, calls a function of this process. Each argument is a pointer or a
    /// 64-bit integer. The module can then run in no other process.
    pub fn call_before(self, hook: *const (), arguments: &[Value]) -> Value {
        assert!(
            arguments.iter().all(|it| it.type_of().is_pointer() || it.type_of().is_integer(64))
        );
        let (module, code) = (self.function().module(), Builder::before(self));
        let pointer = module.pointer_type();
        let callee = code.cast(Opcode::IntToPtr, code.word(hook as u64), pointer);
        let mut types = Vec::from_iter(arguments.iter().map(|it| it.type_of().raw()));
        // SAFETY: all the types are of one context, and the length is the list's.
        let signature = unsafe {
            LLVMFunctionType(pointer.raw(), types.as_mut_ptr(), types.len() as c_uint, 0)
        };
        **code.call_as(Type::new(signature), callee, arguments)
    }

    /// Before this instruction, stores a value that a signal's handler may read.
    pub fn publish_before(self, value: Value, address: Value) {
        Builder::before(self).store(value, address);
        // SAFETY: it is the store.
        unsafe { LLVMSetVolatile(self.previous().expect("it has just been made").raw(), 1) }
    }
}
