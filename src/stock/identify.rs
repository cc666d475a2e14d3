//! Gives each linked copy a name that no different body has.
//!
//! Numba's symbols hold a counter, which starts again in each process. So a function from the cache
//! and a new one can share a name, and the JIT binds every call to one of them. What we learn from a
//! callee's body would then be wrong. A function is therefore stamped with a hash of the module that
//! it is compiled in, and each copy of it is renamed after that stamp.
//!
//! ```text
//!   define @f                     ⇒   define @f "refprune-stamp"="h5e…"
//!   define linkonce_odr @f "…"    ⇒   define linkonce_odr @f.h5e… "…"
//! ```

use crate::llvm::{Function, Value};
use crate::model::{Changed, Reason, names};
use crate::numba::calls::{Contents, has_convention};
use crate::numba::marks::{DRAW, STAMP, lent_parameters};
use crate::numba::symbols::{self, Symbol};
use crate::pass::{Limits, Needs, Rewrite};
use crate::read::{Known, Reading};

pub struct Identify;

pub enum Due {
    Stamp(String),
    Name(Vec<u8>),
}

impl Rewrite for Identify {
    const NAME: &str = "identify";
    const NEEDS: Needs = Needs::Nothing;
    type Found = Due;

    fn find(&Reading { function, known, .. }: &Reading, _: &Limits) -> Result<Due, Reason> {
        if is_unstamped(function) {
            return Ok(Due::Stamp(module_stamp(function, known).into()));
        }
        let is_copy = function.is_linked_copy() && function.attribute(STAMP).is_some();
        Reason::NothingToDo.unless(is_copy && !names::is_stamped(function.name()))?;
        Ok(Due::Name(full_name(function, known)))
    }

    fn edit(function: Function, due: Due) -> Changed {
        match due {
            Due::Name(name) => {
                _ = rename_or_merge(function, &name).then(|| function.erase_if_dead())
            }
            Due::Stamp(stamp) => {
                Contents::note_all(function);
                function.set_attribute(STAMP, &stamp);
                // The function's name is lost once it is inlined.
                if Symbol::parse(function.name()).is_some_and(|it| it.is_draw()) {
                    let through_pointer =
                        function.calls().filter(|it| it.callee().as_function().is_none());
                    through_pointer.for_each(|call| call.add_attribute(DRAW));
                }
            }
        }
        Changed::Blocks
    }
}

/// Numba compiled it in this module, and will link copies of it into others.
pub fn is_unstamped(function: Function) -> bool {
    function.is_exported()
        && function.attribute(STAMP).is_none()
        && has_convention(function)
        && symbols::is_made_by_numba(function.name())
}

fn module_stamp(function: Function, known: &Known) -> &str {
    known.stamp.get_or_init(|| names::stamp(function.module().hash()))
}

/// A copy's name with its stamp and all that it borrows. One without a stamp takes this module's.
pub fn full_name(function: Function, known: &Known) -> Vec<u8> {
    let name = names::before_lending(function.name());
    let name = match function.attribute(STAMP) {
        _ if names::is_stamped(name) => name.to_vec(),
        Some(stamp) => names::with_suffix(name, stamp),
        None => names::with_suffix(name, module_stamp(function, known).as_bytes()),
    };
    let lent = Vec::from_iter(lent_parameters(function));
    if lent.is_empty() {
        name
    } else {
        names::with_suffix(&name, names::lent_suffix(&lent).as_bytes())
    }
}

/// Returns whether the module had such a copy already, which has then taken this one's uses.
pub fn rename_or_merge(function: Function, name: &[u8]) -> bool {
    let twin = function.module().named(name).and_then(Value::as_function);
    let twin =
        twin.filter(|twin| twin.is_linked_copy() && twin.signature() == function.signature());
    twin.map_or_else(|| function.rename(name), |twin| function.replace_uses(*twin));
    twin.is_some()
}
