//! Calls between compiled functions: the arguments, the status and the result at +1.

use super::builder::{Value, Value::*, ZERO};
use super::control::Convention;
use super::numba::{EMPTY, Function, GENERATOR, Reference, Returns};

impl Function {
    pub fn call_function(&mut self) {
        if self.is_generator {
            return self.touch();
        }
        let own = self.callees.len() - 1;
        let index = if own == 0 || self.flow.one_in(8) { own } else { self.flow.rng.usize(..own) };
        if index != own {
            return self.call(index);
        }
        let condition = self.flow.fresh_condition();
        let rest = self.flow.fork(condition);
        self.side_path(rest, |f| f.call(index));
    }

    fn call(&mut self, index: usize) {
        let callee = self.callees[index];
        let mut operands = vec![self.item_slot, self.exception_slot];
        let mut text = match callee.convention {
            Convention::Numba => format!("call i32 @f{index}(ptr $, ptr $"),
            Convention::Status => format!("call i32 @f{index}(ptr $"),
            Convention::Void => format!("call void @f{index}(ptr $"),
        };
        if callee.convention != Convention::Numba {
            operands.remove(0);
        }
        for _ in 0..callee.arguments {
            let mut argument = self.borrow();
            // A caller that the C++ pruned lends an item without holding it.
            if self.flow.one_in(4) && !self.holds_arguments {
                argument = self.load(argument.data);
            }
            operands.extend([argument.meminfo, argument.data]);
            text += ", ptr $, ptr $";
        }
        text += ", i1 $, i1 $, i32 $)";
        operands.extend([self.flow.condition(), self.flow.condition(), self.flow.tape()]);
        match callee.convention {
            Convention::Numba => self.checked_call(text, &operands, callee.returns),
            Convention::Status => _ = self.flow.code.call(text, &operands),
            Convention::Void => self.flow.code.emit(text, &operands),
        }
    }

    /// Calls a function in Numba's convention whose body is not in the module.
    pub fn call_compiled(&mut self) {
        let Reference { meminfo, data, .. } = self.borrow();
        let operands = [self.item_slot, self.exception_slot, meminfo, data, self.flow.consume(3)];
        let text = "call i32 @compiled(ptr $, ptr $, ptr $, ptr $, i32 $)";
        self.checked_call(text.into(), &operands, Returns::Aggregate);
    }

    /// Resumes a generator. Its result alone is borrowed, so the caller takes a reference.
    pub fn call_next(&mut self) {
        let operands = [self.item_slot, self.exception_slot, self.borrow().data];
        let name = if self.has_generator { GENERATOR } else { "_ZN8__main__3gen4nextE5State" };
        if self.has_generator {
            // It may stop without a result, and the caller may go on.
            self.store(EMPTY, self.item_slot);
        }
        let text = format!("call i32 @{name}(ptr $, ptr $, ptr $)");
        let status = self.flow.code.call(text, &operands);
        self.check(status);
        let item = self.load(self.item_slot);
        self.incref(item);
        self.assign_any(item);
    }

    fn checked_call(&mut self, text: String, operands: &[Value], returns: Returns) {
        // Numba zero-fills the slot. A result of None leaves it so, and must not be dereferenced.
        let zeroed = returns != Returns::Aggregate || self.flow.rng.bool();
        if returns != Returns::Nothing {
            let initial = if zeroed { ZERO } else { EMPTY.whole };
            self.flow.code.emit("store {ptr, ptr} $, ptr $", &[initial, self.item_slot]);
        }
        let status = self.flow.code.call(text, operands);
        let early = self.flow.rng.bool().then(|| self.load(self.item_slot));
        self.check(status);
        let mut result = early.unwrap_or_else(|| self.load(self.item_slot));
        let code = &mut self.flow.code;
        let data = match returns {
            Returns::Nothing => return,
            Returns::Meminfo => code.pure("call ptr @NRT_MemInfo_data(ptr $)", &[result.meminfo]),
            Returns::Aggregate if zeroed => {
                let present = code.pure("icmp eq i32 $, 0", &[status]);
                code.pure("select i1 $, ptr $, ptr @empty", &[present, result.data])
            }
            Returns::Aggregate => result.data,
        };
        if zeroed {
            result = self.pair(result.meminfo, data);
        }
        if self.flow.one_in(3) {
            self.access(result);
            self.decref(result);
        } else {
            self.assign_any(result);
        }
    }

    /// Goes on when the call succeeded. Otherwise forwards its status or catches it.
    fn check(&mut self, status: Value) {
        let code = &mut self.flow.code;
        let (failed, rest, defined) = (code.block(), code.block(), self.defined);
        let is_zero = code.pure("icmp eq i32 $, 0", &[status]);
        match self.flow.rng.u8(..8) {
            0 | 1 => {
                let is_none = code.pure("icmp eq i32 $, -2", &[status]);
                let ok = code.pure("or i1 $, $", &[is_zero, is_none]);
                let error = code.pure("xor i1 $, true", &[ok]);
                code.branch(error, failed, rest);
            }
            // This forwards None as well, which is a normal return.
            2 => code.branch(is_zero, rest, failed),
            3 => {
                let text = "switch i32 $, label $ [i32 0, label $ i32 -2, label $ i32 -3, label $]";
                code.emit(text, &[status, Label(failed), Label(rest), Label(rest), Label(rest)]);
            }
            _ => {
                let text = "switch i32 $, label $ [i32 0, label $ i32 -2, label $]";
                code.emit(text, &[status, Label(failed), Label(rest), Label(rest)]);
            }
        }
        code.enter(failed);
        match self.flow.rng.u8(..8) {
            0 | 1 => self.catch(rest),
            2 => {
                self.delete_all();
                self.flow.exit(status);
            }
            3 | 4 => {
                let exception = self.flow.code.pure("load ptr, ptr $", &[self.exception_slot]);
                self.flow.code.emit("store ptr $, ptr %excinfo", &[exception]);
                self.flow.exit(status);
            }
            _ => self.flow.exit(status),
        }
        self.flow.code.enter(rest);
        self.defined = defined;
    }
}
