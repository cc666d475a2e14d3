//! Calls between the functions that compute with arrays.

use super::arrays::{Array, Function};
use super::builder::{Value, Value::*};

impl Function {
    pub fn call_function(&mut self) {
        match self.callees.len() - 1 {
            0 => self.expression(),
            own => {
                let index = self.flow.rng.usize(..own);
                self.call(index);
            }
        }
    }

    pub fn recurse(&mut self) {
        let condition = self.flow.fresh_condition();
        self.when(condition, |f| f.call(f.callees.len() - 1));
    }

    /// As when the shapes in an assignment do not match: the callee always raises.
    pub fn mismatch(&mut self) {
        let condition = self.seldom();
        self.when(condition, |f| {
            let status =
                f.flow.code.call("call i32 @refuse(ptr $, ptr %excinfo)", &[f.result_slot]);
            if let Some(rest) = f.check(status, f.pending.len()) {
                f.flow.code.jump(rest);
                f.flow.code.enter(rest);
            }
        });
    }

    fn call(&mut self, index: usize) {
        let callee = self.callees[index];
        // With no result, no stack slot of this frame is passed, so LLVM would mark the call.
        let (marker, slot) = match callee.results {
            0 => ("tail ", Text("%retptr")),
            _ => ("", self.result_slot),
        };
        let (mut text, mut operands) =
            (format!("{marker}call i32 @f{index}(ptr $, ptr %excinfo"), vec![slot]);
        let outer = self.pending.len();
        for _ in 0..callee.arguments {
            let is_temporary = self.flow.one_in(3);
            let Array { meminfo, data, length } =
                if is_temporary { self.compute() } else { self.borrow() };
            self.pending.extend(is_temporary.then_some(meminfo));
            text += if is_temporary {
                ", ptr nonnull $, ptr $, i64 $"
            } else {
                ", ptr $, ptr $, i64 $"
            };
            operands.extend([meminfo, data, length]);
        }
        text += ", ptr %box, i64 %n, i1 $, i1 $, i32 $)";
        operands.extend([self.flow.condition(), self.flow.condition(), self.flow.tape()]);
        if callee.results > 0 {
            self.flow.code.emit("store [2 x {ptr, ptr, i64}] zeroinitializer, ptr $", &[slot]);
        }
        let status = self.flow.code.call(text, &operands);
        let (caught, defined) = (self.check(status, outer), self.defined);
        let results: Vec<_> = (0..callee.results)
            .map(|result| {
                let at = self.field(slot, 24 * result);
                self.load(at)
            })
            .collect();
        for meminfo in self.pending.split_off(outer) {
            self.decref(meminfo);
        }
        for result in results {
            if self.flow.one_in(3) {
                self.read(result);
                self.decref(result.meminfo);
            } else {
                self.assign_any(result);
            }
        }
        if let Some(rest) = caught {
            self.flow.code.jump(rest);
            self.flow.code.enter(rest);
            self.defined &= defined;
        }
    }

    /// Goes on when the call succeeded. Otherwise forwards its status, or catches it, releases what
    /// is pending from `outer` on, and goes to the block that is returned.
    fn check(&mut self, status: Value, outer: usize) -> Option<usize> {
        let code = &mut self.flow.code;
        let (failed, succeeded) = (code.block(), code.block());
        let text = "switch i32 $, label $ [i32 0, label $ i32 -2, label $]";
        code.emit(text, &[status, Label(failed), Label(succeeded), Label(succeeded)]);
        code.enter(failed);
        let caught = self.flow.one_in(4).then(|| self.flow.code.block());
        match caught {
            Some(rest) => {
                (outer..self.pending.len()).for_each(|index| self.decref(self.pending[index]));
                self.flow.code.jump(rest);
            }
            None => self.fail(status),
        }
        self.flow.code.enter(succeeded);
        caught
    }
}
