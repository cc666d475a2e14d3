//! Finds the objects that an error must leak, because something may use their memory uncounted.
//!
//! ```text
//!   a = allocate; b = allocate
//!   out[0] = ptrtoint a.data      a is exposed, and b is not
//! ```
//!
//! Two pointers are linked if one is computed from the other, loaded or stored through it, or given
//! to the same call. Whatever is linked to an exposed pointer, however far, is exposed too.

use super::loose::{self, Integers};
use super::needed_leaks::raises_with;
use crate::llvm::{Block, Call, Function, Instruction, Opcode, Shape, Type, Value};
use crate::numba::calls::is_conventional;
use crate::numba::refops::Refops;
use crate::numba::symbols::Symbol;
use crate::numba::{self, Helper, helper, marks};
use crate::read::addresses::near_root;
use rustc_hash::{FxHashMap, FxHashSet};

/// The place of `%excinfo` among the parameters. Every error passes it, so it links nothing.
const EXCINFO: usize = 1;

#[derive(Default)]
pub struct Exposed {
    pointers: FxHashSet<Value>,
    /// An error that none of these blocks leads to comes before any memory is let out.
    pub blocks: Vec<Block>,
}

impl Exposed {
    pub fn of(function: Function) -> Exposed {
        let integers = Integers::of(function);
        let (mut links, mut causes) = (integers.steps, loose::holders(function));
        if !loose::is_routine(function) {
            causes.extend(integers.let_out);
        }
        if let Some(entry) = function.blocks().next().filter(|_| is_of_chain(function.name())) {
            let pointers = function.parameters().filter(|it| holds_pointer(it.type_of()));
            causes.extend(pointers.map(|it| (it, entry)));
        }
        let raises_record = raises_with(function.module(), numba::RECORD_BOXER);
        let refops = Refops::new(function);
        for inst in function.instructions() {
            let mut here = Vec::new();
            match inst.as_call() {
                Some(call) if refops.of(call).is_some() => continue,
                Some(call) => {
                    here.extend(exposes(call).then_some(*inst));
                    here.extend(loose::views_passed(call).map(|at| call.operand(at as u32)));
                }
                None => {}
            }
            let boxes = |it: Value| it.name().starts_with(numba::BOX_EXCEPTION);
            if raises_record && inst.operands().any(boxes) {
                here.extend(function.parameters().nth(EXCINFO));
            }
            causes.extend(here.into_iter().map(|it| (it, inst.block())));
            links.extend(linked_by(inst).into_iter().map(|operand| (*inst, operand)));
        }

        let (mut pending, blocks): (Vec<Value>, _) = causes.into_iter().unzip();
        let mut neighbours = FxHashMap::<Value, Vec<Value>>::default();
        for (one, other) in links.into_iter().filter(|it| !it.0.is_constant()) {
            neighbours.entry(one).or_default().push(other);
            neighbours.entry(other).or_default().push(one);
        }
        let (mut found, retptr) = (FxHashSet::default(), function.parameters().next());
        while let Some(value) = pending.pop() {
            // An error returns nothing, so two objects are not linked by being returned together.
            if Some(near_root(value)) == retptr {
                found.extend(retptr);
            } else {
                found.insert(value);
                pending.extend(neighbours.remove(&value).into_iter().flatten());
            }
        }
        Exposed { pointers: found, blocks }
    }

    pub fn contains(&self, value: Value) -> bool {
        self.pointers.contains(&value)
    }

    /// Whether it exposes an argument or its result, which its callers must then leak too.
    pub fn concerns_callers(&self, function: Function) -> bool {
        function.parameters().enumerate().any(|(at, it)| at != EXCINFO && self.contains(it))
    }
}

fn linked_by(inst: Instruction) -> Vec<Value> {
    let is_pointer = |it: &Value| !it.is_constant() && holds_pointer(it.type_of());
    let mut operands: Vec<Value> = inst.operands().collect();
    match (inst.opcode(), inst.as_call()) {
        (_, Some(call)) if is_conventional(call) => _ = operands.remove(EXCINFO),
        (_, Some(_)) => {}
        (Opcode::Store, _) if is_pointer(&operands[0]) => {}
        // LLVM copies a lone pointer as an integer.
        (Opcode::Store, _) => match operands[0].of_kind(Opcode::Load).map(|it| it.operand(0)) {
            Some(source) if near_root(source).opcode() == Opcode::Alloca => operands[0] = source,
            _ => operands.clear(),
        },
        _ if holds_pointer(inst.type_of()) => {}
        _ => operands.clear(),
    }
    operands.retain(is_pointer);
    operands
}

/// Whether a call may let out the memory of what it is given or returns.
fn exposes(call: Call) -> bool {
    let Some(callee) = call.direct_callee() else { return !call.has_attribute(marks::DRAW) };
    match helper(callee.name()) {
        Some(Helper::Releases) => true,
        Some(_) => call.arguments().any(|it| it.is_constant() && is_of_chain(it.name())),
        None => !callee.is_intrinsic() && !marks::exposes_nothing(callee),
    }
}

/// A function or a destructor for a chain, whose release would recurse once for each link.
fn is_of_chain(name: &[u8]) -> bool {
    let symbol = Symbol::of_destructor(name).or_else(|| Symbol::parse(name));
    symbol.is_some_and(|it| it.takes_deferred_type())
}

fn holds_pointer(of: Type) -> bool {
    let mut pending = vec![of];
    while let Some(of) = pending.pop() {
        match of.shape() {
            Shape::Pointer => return true,
            Shape::Struct(fields) => pending.extend((0..fields).map(|index| of.member(index))),
            Shape::Array(element, _) | Shape::Vector(element) => pending.push(element),
            _ => {}
        }
    }
    false
}
