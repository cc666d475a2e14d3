//! Makes a module smaller for as long as it keeps a property.

use crate::llvm::{Context, Module, is_refop, operands};
use llvm_sys::core::*;
use llvm_sys::prelude::*;

const CLEANUPS: [&str; 4] =
    ["strip-dead-prototypes,globaldce", "sroa", "instsimplify,adce", "simplifycfg"];

/// Functions and instructions are named by their position in the module.
#[derive(Clone, Copy)]
pub enum Edit {
    Passes(&'static str),
    DeleteFunction(usize),
    /// Deletes an instruction. Its users get the given operand, or else zero.
    Delete(usize, Option<usize>),
    /// Deleting one refop of a pair would make the input faulty.
    DeletePair(usize, usize),
    /// Fixes the condition of a branch or a switch.
    Decide(usize, u64),
}

pub fn shrink(mut text: String, holds: impl Fn(&Module) -> bool) -> String {
    let context = Context::new();
    let size = |text: &str| text.lines().count();
    loop {
        let (before, mut next) = (size(&text), 0);
        loop {
            let module = context.parse(&text);
            let Some(&edit) = edits(&module).get(next) else { break };
            apply(&module, edit);
            let smaller =
                module.verify().ok().map(|()| module.text()).filter(|new| size(new) < size(&text));
            // Parsed again, so that what is judged is exactly what will be printed.
            match smaller.filter(|new| holds(&context.parse(new))) {
                Some(new) => text = new,
                None => next += 1,
            }
        }
        if size(&text) == before {
            return text;
        }
    }
}

fn edits(module: &Module) -> Vec<Edit> {
    let mut edits: Vec<_> = (0..module.functions().count()).map(Edit::DeleteFunction).collect();
    let all: Vec<_> = module.instructions().collect();
    for (i, &instruction) in all.iter().enumerate().rev() {
        unsafe {
            if LLVMIsATerminatorInst(instruction).is_null() {
                edits.push(Edit::Delete(i, None));
                let alike = |&(_, v): &(usize, LLVMValueRef)| {
                    v != instruction
                        && LLVMIsAFunction(v).is_null()
                        && LLVMTypeOf(v) == LLVMTypeOf(instruction)
                };
                edits.extend(
                    operands(instruction)
                        .enumerate()
                        .filter(alike)
                        .map(|(n, _)| Edit::Delete(i, Some(n))),
                );
            } else if LLVMGetNumSuccessors(instruction) > 1 {
                edits.extend(
                    (0..LLVMGetNumSuccessors(instruction)).map(|n| Edit::Decide(i, n.into())),
                );
            }
        }
        if is_refop(instruction) {
            let near = (i.saturating_sub(24)..i).filter(|&j| is_refop(all[j]));
            edits.extend(near.map(|j| Edit::DeletePair(i, j)));
        }
    }
    edits.extend(CLEANUPS.map(Edit::Passes));
    edits
}

pub fn apply(module: &Module, edit: Edit) {
    let all: Vec<_> = module.instructions().collect();
    unsafe {
        match edit {
            Edit::Passes(passes) => module.optimise(passes),
            Edit::DeleteFunction(i) => {
                let function = module.functions().nth(i).unwrap();
                if LLVMGetFirstUse(function).is_null() {
                    LLVMDeleteFunction(function);
                }
            }
            Edit::Delete(i, operand) => {
                if !LLVMGetFirstUse(all[i]).is_null() {
                    let operand = operand.and_then(|n| operands(all[i]).nth(n));
                    LLVMReplaceAllUsesWith(
                        all[i],
                        operand.unwrap_or_else(|| LLVMConstNull(LLVMTypeOf(all[i]))),
                    );
                }
                LLVMInstructionEraseFromParent(all[i]);
            }
            Edit::DeletePair(i, j) => {
                [i, j].into_iter().for_each(|n| LLVMInstructionEraseFromParent(all[n]))
            }
            Edit::Decide(i, value) => {
                let ty = LLVMTypeOf(LLVMGetOperand(all[i], 0));
                LLVMSetOperand(all[i], 0, LLVMConstInt(ty, value, 0));
                module.optimise("simplifycfg");
            }
        }
    }
}
