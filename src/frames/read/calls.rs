//! What each call does with its pointers, and which calls make a new object.

use super::{Read, Reader, overlaps};
use crate::frames::model::{Action, Conduct, Kind, Offer, Part, RefopSite, Size, Stack, Usage};
use crate::llvm::{self, Call, Opcode, Shape, Traits, Value};
use crate::model::Val;
use crate::numba::allocators::{self, Allocator};
use crate::numba::calls::{
    Contents, helper_of, is_conventional, is_memset, makes_bare_instance, returns_reference,
};
use crate::numba::marks::FALLBACK;
use crate::numba::refops::Refop;
use crate::numba::{Helper, layout};
use crate::read::Known;
use std::collections::BTreeMap;

/// How a call makes its object.
#[derive(Clone)]
pub enum Maker {
    /// One of Numba's allocators, with a destructor if the object needs one.
    Allocator {
        size: Value,
        kind: Kind,
        destructor: Option<llvm::Function>,
    },
    Callee(llvm::Function, Offer),
}

impl Maker {
    pub fn size(&self) -> Size {
        match self {
            Maker::Allocator { size, .. } => {
                size.as_integer().map_or(Size::Variable, |bytes| Size::Constant(bytes as u64))
            }
            Maker::Callee(_, offer) => Size::Offered(offer.bytes),
        }
    }

    pub fn kind(&self) -> Kind {
        match self {
            Maker::Allocator { kind, .. } => *kind,
            Maker::Callee(..) => Kind::Other,
        }
    }

    pub fn growth(&self, known: &Known) -> usize {
        const AT_THE_SITE: usize = 16;
        let Maker::Callee(callee, _) = self else { return AT_THE_SITE };
        // The calls of one callee share one copy of it.
        let size = known.summaries.get(callee).map_or(0, |it| it.body.size);
        AT_THE_SITE + size / callee.users().take(64).count().max(1)
    }

    pub fn destructor(&self) -> Option<llvm::Function> {
        match self {
            Maker::Allocator { destructor, .. } => *destructor,
            Maker::Callee(..) => None,
        }
    }
}

/// `None` if the call makes no object that could live in a buffer.
pub fn maker(call: Call, known: &Known) -> Option<Maker> {
    let callee = call.direct_callee().filter(|_| call.opcode() == Opcode::Call)?;
    if let Some(offer) = known.conducts.get(&callee).and_then(|conduct| conduct.offer.as_ref()) {
        let can_change =
            returns_reference(call) && !call.traits().any(Traits::MUST_TAIL | Traits::BUNDLES);
        return can_change.then(|| Maker::Callee(callee, offer.clone()));
    }
    let allocator = allocators::allocator(callee.name(), call.arguments().len())?;
    let size = call.operand(0);
    let is_usual = callee.is_declaration()
        && call.type_of() == callee.module().pointer_type()
        && size.type_of().is_integer(64)
        && !call.traits().any(Traits::MUST_TAIL);
    let (kind, destructor) = match allocator {
        Allocator::Aligned => {
            let alignment = call.operand(1).as_integer()? as u64;
            (Stack::ALIGNMENT.checked_rem(alignment)? == 0).then_some(())?;
            (if call.has_attribute(FALLBACK) { Kind::Fallback } else { Kind::Array }, None)
        }
        _ if call.has_attribute(FALLBACK) => return None,
        Allocator::Plain => (Kind::Other, None),
        Allocator::Instance => makes_bare_instance(call).then_some((Kind::Other, None))?,
        Allocator::Raw => (Kind::Scratch, None),
        Allocator::Resizable => {
            let destructor = call.operand(1).as_function().filter(|&it| is_list_destructor(it))?;
            (Kind::List, Some(destructor).filter(|destructor| destructor.size() > 1))
        }
    };
    is_usual.then_some(Maker::Allocator { size, kind, destructor })
}

fn is_list_destructor(function: llvm::Function) -> bool {
    allocators::is_list_destructor(function.name())
        && function.parameters().map(Value::type_of).eq([function.module().pointer_type()])
        && function.can_be_inlined()
}

/// Whether a call at most reads and writes numbers through its pointers, and reads what they hold.
pub fn only_reads_through(call: Call) -> bool {
    let gives_no_address = matches!(call.type_of().shape(), Shape::Integer(..=32) | Shape::Other);
    match helper_of(call) {
        Some(Helper::Inert | Helper::EntersPython) => gives_no_address,
        // Any other key is compared by the user's `__eq__`, which may keep it.
        Some(_) if allocators::only_looks_up(call.callee().name()) => {
            Contents::of(call, 1) != Contents::Unknown
        }
        _ => false,
    }
}

/// Whether a call frees scratch memory, and can be left out.
fn is_free(call: Call) -> bool {
    let is_usual = |callee: llvm::Function| callee.signature() == callee.module().refop_signature();
    call.opcode() == Opcode::Call
        && call.callee().name() == allocators::FREE
        && call.direct_callee().is_some_and(is_usual)
        && !call.traits().any(Traits::MUST_TAIL)
}

/// Whether a vector of addresses is only gathered from or scattered to, perhaps at a further offset.
pub fn serves_lanes(addresses: Value) -> bool {
    let is_offset = |user: Value| user.opcode() == Opcode::Gep && user.users().all(is_lane_access);
    addresses.users().all(|user| is_lane_access(user) || is_offset(user))
}

/// Whether this is a gather or a scatter of numbers.
fn is_lane_access(user: Value) -> bool {
    user.as_plain_call().is_some_and(|call| {
        let numbers = match call.callee().name() {
            name if name.starts_with(b"llvm.masked.gather.") => call.type_of(),
            name if name.starts_with(b"llvm.masked.scatter.") => call.operand(0).type_of(),
            _ => return false,
        };
        matches!(numbers.shape(), Shape::Vector(lane) if !lane.is_pointer())
    })
}

/// Whether a call is one of LLVM's own that only reads or writes through its pointers.
fn is_memory_access(call: Call) -> bool {
    let starts: [&[u8]; 5] = [
        b"llvm.mem",
        b"llvm.masked.load.",
        b"llvm.masked.store.",
        b"llvm.lifetime.",
        b"llvm.prefetch",
    ];
    starts.iter().any(|start| call.callee().name().starts_with(start))
}

impl Reader<'_> {
    pub(super) fn read_call(&mut self, call: Call) -> Read {
        if let Some(refop) = self.refops.of(call) {
            return self.read_refop(call, refop);
        }
        let maker = maker(call, self.known)
            .filter(|it| it.kind() != Kind::Scratch || overlaps::is_likely(call));
        if let Some(maker @ Maker::Allocator { .. }) = maker {
            return self.read_allocator(call, maker);
        }
        if is_free(call) {
            let freed = self.pointer(call.operand(0), 0)?;
            self.found.frees.push((call, freed));
        } else if call.callee().name() == allocators::FREE {
            return call.operands().try_for_each(|each| self.use_all(each, Usage::Escape));
        }
        if layout::is_data_getter(call.callee().name())
            && call.opcode() == Opcode::Call
            && call.argument_count() == 1
            && self.fetch_data(*call, call.operand(0))?
        {
            return Ok(());
        }
        // A frame is gone before such a callee runs.
        let outlives_frame = call.traits().any(Traits::MUST_TAIL);
        let callee = call.direct_callee().filter(|_| !outlives_frame);
        match callee.and_then(|callee| self.known.conducts.get(&callee)) {
            Some(conduct) => self.read_known_call(call, conduct, maker),
            None if (only_reads_through(call) || is_memory_access(call)) && !outlives_frame => {
                self.read_access(call)
            }
            None => call.operands().try_for_each(|each| self.use_all(each, Usage::Escape)),
        }
    }

    fn read_allocator(&mut self, call: Call, maker: Maker) -> Read {
        let (result, is_scratch) = (self.pointer(**call, 0)?, maker.kind() == Kind::Scratch);
        let meminfo = if is_scratch { self.pointers.unnamed() } else { result };
        let at = self.allocate(call, maker, meminfo);
        if is_scratch {
            let data = self.found.uses.allocations[at].parts[Part::Data as usize];
            self.act(Action::Assign(result, vec![data]));
        }
        self.allocators.insert(**call, at);
        self.lose_integers(*call)
    }

    fn read_refop(&mut self, call: Call, refop: Refop) -> Read {
        let value = self.pointer(call.operand(0), 0)?;
        let is_decref = refop == Refop::Decref;
        self.act(Action::Use(value, if is_decref { Usage::Decref } else { Usage::Borrow }));
        if call.promises_non_null(0) {
            self.act(Action::Use(value, Usage::PromiseNonNull));
        }
        self.found.uses.refops.push(RefopSite { block: self.block, value, is_decref });
        self.found.refops.push(call);
        call.arguments().skip(1).try_for_each(|each| self.use_all(each, Usage::Escape))
    }

    fn read_access(&mut self, call: Call) -> Read {
        // A slot forgets what it held at either end of its life.
        if call.traits().any(Traits::LIFETIME)
            && let Some(held) = call.arguments().last().and_then(|slot| self.any_place(slot))
        {
            self.act(Action::Assign(held, Vec::new()));
        }
        for argument in call.arguments() {
            self.use_all(argument, if is_memset(call) { Usage::Fill } else { Usage::Inspect })?;
            if only_reads_through(call)
                && let Some(held) = self.any_place(self.addresses.root(argument))
            {
                self.act(Action::Use(held, Usage::Borrow));
            }
        }
        Ok(())
    }

    fn read_known_call(&mut self, call: Call, conduct: &Conduct, maker: Option<Maker>) -> Read {
        // What each offset of the result may hold.
        let mut result = BTreeMap::<i64, Vec<Val>>::new();
        // The callee uses its arguments while it fills the new object.
        if let Some(maker @ Maker::Callee(_, offer)) = &maker {
            let meminfo = self.pointers.unnamed();
            let at = self.allocate(call, maker.clone(), meminfo);
            for &(offset, part) in &offer.parts {
                let parts = self.found.uses.allocations[at].parts;
                result.entry(offset).or_default().push(parts[part as usize]);
            }
        }
        self.lose_integers(*call)?;
        for (at, argument) in call.operands().enumerate() {
            let Some(fate) = conduct.fates.get(at).filter(|_| at < call.arguments().len()) else {
                self.use_all(argument, Usage::Escape)?;
                continue;
            };
            for (_, value) in self.inside(argument)? {
                let usages = [
                    (true, Usage::Borrow),
                    (fate.stored, Usage::Store),
                    (
                        fate.escapes || !fate.returned.is_empty() && !is_conventional(call),
                        Usage::Escape,
                    ),
                    (fate.inspected || fate.promised_non_null, Usage::Inspect),
                    (fate.filled, Usage::Fill),
                    (call.promises_non_null(at), Usage::PromiseNonNull),
                ];
                let happen = usages.into_iter().filter(|usage| usage.0);
                happen.for_each(|(_, usage)| self.act(Action::Use(value, usage)));
                fate.returned.iter().for_each(|&at| result.entry(at).or_default().push(value));
            }
        }
        for (offset, values) in result {
            self.store(self.addresses.of(call.operand(0)), offset, values);
        }
        Ok(())
    }
}
