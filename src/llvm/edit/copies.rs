//! Stamps and renames functions, so that two copies have one name only if they do the same.

use super::{Edited, Editor};
use crate::llvm::copies::{DRAW, LENT, STAMP, lent_parameters};
use crate::llvm::ir::{Function, Value};
use crate::model::{Changed, names};
use crate::numba::symbols::Symbol;

impl Editor {
    fn module_stamp(&self, function: Function) -> &str {
        self.stamp.get_or_init(|| names::stamp(function.module().hash()))
    }

    pub(super) fn stamp(&self, function: Function) -> Changed {
        function.set_attribute(STAMP, self.module_stamp(function));
        // The function's name is lost once it is inlined.
        if Symbol::parse(function.name()).is_some_and(|it| it.is_draw()) {
            let through_pointer = function.calls().filter(|it| it.callee().as_function().is_none());
            through_pointer.for_each(|call| call.add_attribute(DRAW));
        }
        Changed::Instructions
    }

    /// A copy's name with its stamp. One that came without a stamp takes this module's.
    fn stamped_name(&self, function: Function) -> Vec<u8> {
        let name = names::before_lending(function.name());
        match function.attribute(STAMP) {
            _ if names::is_stamped(name) => name.to_vec(),
            Some(stamp) => names::with_suffix(name, stamp),
            None => names::with_suffix(name, self.module_stamp(function).as_bytes()),
        }
    }

    /// The same, with all that it borrows.
    pub(super) fn full_name(&self, function: Function) -> Vec<u8> {
        let (name, lent) = (self.stamped_name(function), Vec::from_iter(lent_parameters(function)));
        match lent.is_empty() {
            true => name,
            false => names::with_suffix(&name, names::lent_suffix(&lent).as_bytes()),
        }
    }

    /// Names a copy after its stamp and all that it borrows, which now includes `borrowed`.
    pub(super) fn rename<'a>(&self, function: Function, borrowed: &[usize]) -> Edited<'a> {
        borrowed.iter().for_each(|&parameter| function.mark_parameter(parameter, LENT));
        let name = self.full_name(function);
        let twin = function.module().named(&name).and_then(Value::as_function);
        match twin.filter(|twin| twin.is_linked_copy() && twin.signature() == function.signature())
        {
            Some(twin) => {
                function.replace_uses(*twin);
                Edited::Merged
            }
            None => {
                function.rename(&name);
                Edited::Changed(Changed::Blocks)
            }
        }
    }
}
