//! Lets the lookup of a literal string leave its loop, even from behind another that may raise.
//!
//! LLVM moves a call that might not have run only if it is *speculatable*. That costs time where a
//! lookup seldom runs, so only one that runs on every turn gets such a callee.

use super::hashing::HASH;
use super::probing::is_lookup;
use crate::llvm::{Call, Code, Function, Value};
use crate::model::{Changed, Reason};
use crate::pass::{Limits, Needs, Rewrite};
use crate::read::Reading;

pub struct Literals;

impl Rewrite for Literals {
    const NAME: &str = super::Containers::NAME;
    const NEEDS: Needs = Needs::KnownNumba;
    type Found = Vec<Call>;

    fn find(reading: &Reading, _: &Limits) -> Result<Vec<Call>, Reason> {
        reading.function.module().named(HASH).ok_or(Reason::NothingToDo)?;
        let hashes = reading.function.calls().filter(|call| {
            call.callee().name() == HASH && call.arguments().all(Value::is_constant)
        });
        let calls = hashes.flat_map(|hash| {
            hash.users().filter_map(Value::as_call).filter(|&it| is_lookup(it)).chain([hash])
        });
        let is_due = |call: &Call| {
            let frequency = reading.frequency(*call);
            frequency.depth > 0 && frequency.every_iteration
        };
        Reason::if_none(calls.filter(is_due))
    }

    /// Both calls are safe wherever their arguments are known: a table stays whole until it changes.
    fn edit(_: Function, calls: Vec<Call>) -> Changed {
        for call in calls {
            call.direct_callee().and_then(speculatable).inspect(|&twin| call.set_callee(twin));
        }
        Changed::Instructions
    }
}

fn speculatable(original: Function) -> Option<Function> {
    let name = [original.name(), b".early"].concat();
    let twin = original.module().function(&name, original.signature())?;
    if twin.is_declaration() {
        Code::define(twin, |code| **code.call(original, &Vec::from_iter(twin.parameters())));
        twin.add_flag("speculatable");
    }
    Some(twin)
}
