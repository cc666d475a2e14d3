//! What only reports and profiles need: source lines, text, and calls of our own functions.

use super::{Function, Instruction, Value, bytes, message};
use libc::{c_char, c_uint};
use llvm_sys::core::*;
use llvm_sys::debuginfo::*;
use llvm_sys::prelude::LLVMMetadataRef;
use std::iter::successors;

unsafe extern "C" {
    fn shim_texts(insts: *const Instruction, count: usize, separator: u8) -> *mut c_char;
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

    /// A 64-bit constant.
    pub fn word(self, number: u64) -> Value {
        let context = self.function().module().context();
        // SAFETY: the type is an integer's.
        Value::new(unsafe { LLVMConstInt(LLVMInt64TypeInContext(context), number, 0) })
    }

    /// Before this instruction, calls a function of this process. Each argument is a pointer or a
    /// 64-bit integer. The module can then run in no other process.
    pub fn call_before(self, hook: extern "C" fn(u64, u64) -> u64, arguments: [Value; 2]) -> Value {
        assert!(
            arguments.iter().all(|it| it.type_of().is_pointer() || it.type_of().is_integer(64))
        );
        let (context, address) =
            (self.function().module().context(), self.word(hook as usize as u64));
        let (word, unnamed) = (address.type_of().raw(), c"".as_ptr());
        // SAFETY: all is made in the instruction's context, and the signature is the hook's.
        unsafe {
            let builder = LLVMCreateBuilderInContext(context);
            LLVMPositionBuilderBefore(builder, self.raw());
            let mut words = arguments.map(|it| match it.type_of().is_pointer() {
                true => LLVMBuildPtrToInt(builder, it.raw(), word, unnamed),
                false => it.raw(),
            });
            let signature = LLVMFunctionType(word, [word; 2].as_mut_ptr(), 2, 0);
            let callee = LLVMConstIntToPtr(address.raw(), LLVMPointerTypeInContext(context, 0));
            let call = LLVMBuildCall2(builder, signature, callee, words.as_mut_ptr(), 2, unnamed);
            LLVMDisposeBuilder(builder);
            Value::new(call)
        }
    }
}
