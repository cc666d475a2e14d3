//! Reads a function into the model. Nothing here changes the IR.

pub mod addresses;
mod branches;
mod calls;
pub mod cfg;
pub mod counts;
pub mod effects;
mod exits;
mod layouts;
mod loose;
mod needed_leaks;
mod pointers;
pub mod refops;
pub mod shapes;
mod slots;
mod timelines;
pub mod upstream;
pub mod uses;

use super::ir::{self, Call, Traits, Value};
use super::recycler::Recycler;
use super::{Handles, copies, frames};
use crate::analysis::callees::Summary;
use crate::model::{
    Block, Branches, CallFacts, Conduct, Function, Identity, Lender, Offer, Outline, Stack, Step,
    Subject, TooLarge, Unwinding, Uses,
};
use crate::numba::{RESHAPER, allocators, convention, symbols};
use cfg::Cfg;
use counts::{Counted, Counts};
use effects::has_convention;
use refops::{Refop, Refops};
use rustc_hash::FxHashMap;
use std::cell::OnceCell;
use timelines::Timelines;
use uses::{Maker, UsesInFull};

pub type Summaries = FxHashMap<ir::Function, Summary>;

/// What one run has learnt of a module's other functions.
#[derive(Default)]
pub struct Known {
    /// Of the callees that are done.
    pub summaries: Summaries,
    /// From the callers that are done.
    pub holders: FxHashMap<ir::Function, Holders>,
    pub frames: FxHashMap<ir::Function, Frame>,
    /// Of the callees whose temporaries are placed.
    pub conducts: FxHashMap<ir::Function, Conduct>,
    /// The new copies that have yet to use their buffer.
    pub buffers: FxHashMap<ir::Function, Offer>,
    /// Whether no error path of the module may be cleaned up.
    pub needs_leaks: OnceCell<bool>,
    pub minds_alignment: OnceCell<bool>,
}

impl Known {
    /// Takes an unused function out of the module.
    pub fn erase(&mut self, function: ir::Function) {
        self.summaries.remove(&function);
        self.holders.remove(&function);
        self.frames.remove(&function);
        self.conducts.remove(&function);
        function.erase_if_dead();
    }
}

/// What a call of a function means for the stack.
#[derive(Clone, Copy, Default)]
pub struct Frame {
    /// For its temporaries and those of its deepest chain of callees.
    pub bytes: u64,
    /// Those of them that are in its own frame.
    pub own: u64,
    /// It or a callee runs code that we cannot see, which may call any function again.
    pub reenters: bool,
    pub is_recursive: bool,
}

/// Some calls of one function, and the parameters that all of them hold.
pub struct Holders {
    pub calls: usize,
    pub parameters: Vec<usize>,
}

/// One state of one function. The editor takes it, so no view outlives a change.
pub struct Reading<'a> {
    pub function: ir::Function,
    known: &'a Known,
    survey: OnceCell<Survey>,
    counts: OnceCell<Result<Counts, TooLarge>>,
    timelines: OnceCell<Timelines>,
    branches: OnceCell<(Branches, Cfg)>,
    calls: OnceCell<(Vec<CallFacts>, Vec<Call>)>,
    lender: OnceCell<Result<(Lender, Vec<Call>), TooLarge>>,
    uses: OnceCell<Result<UsesInFull, TooLarge>>,
    unwinding: OnceCell<Result<(Unwinding, Handles), TooLarge>>,
}

/// What one quick look at each call shows.
#[derive(Default)]
struct Survey {
    outline: Outline,
    with_decrefs: Vec<ir::Block>,
    calls_allocator: bool,
    /// It calls through a pointer, or into Python.
    reenters: bool,
    /// The calls of functions that the module defines, other than refops.
    calls: Vec<(Call, ir::Function)>,
}

impl<'a> Reading<'a> {
    pub fn new(function: ir::Function, known: &'a Known) -> Reading<'a> {
        let (survey, counts, timelines, branches, calls, lender) = Default::default();
        Reading {
            function,
            known,
            uses: OnceCell::new(),
            unwinding: OnceCell::new(),
            survey,
            counts,
            timelines,
            branches,
            calls,
            lender,
        }
    }

    fn survey(&self) -> &Survey {
        self.survey.get_or_init(|| {
            let (refops, mut survey) = (Refops::new(self.function), Survey::default());
            survey.outline.numba = has_convention(self.function);
            survey.outline.is_bare_entry = self.function.is_exported()
                && convention::takes_nothing(self.function.parameters().len())
                && symbols::is_made_by_numba(self.function.name());
            let ends = self.function.blocks().map(|block| block.terminator().opcode());
            survey.outline.returns = ends.filter(|&end| end == ir::Opcode::Ret).count();
            for call in self.function.calls() {
                match refops.named_by(call) {
                    Some(Refop::Incref) => survey.outline.increfs += 1,
                    Some(Refop::Decref) => {
                        survey.outline.decrefs += 1;
                        survey.outline.releases_null |= call.arguments().any(may_be_null_constant);
                        survey.with_decrefs.push(call.block());
                    }
                    None => match call.callee().as_function() {
                        Some(callee) if callee.is_declaration() => {
                            let (name, arguments) = (callee.name(), call.arguments().len());
                            survey.calls_allocator |=
                                allocators::allocator(name, arguments).is_some();
                            survey.reenters |= symbols::calls_python(name);
                            if name == RESHAPER {
                                survey.outline.lent_shapes += shapes::lent_by(call).len();
                            }
                        }
                        Some(callee) => survey.calls.push((call, callee)),
                        None => {
                            survey.reenters |=
                                !call.is_assembly() && !call.has_attribute(copies::DRAW)
                        }
                    },
                }
            }
            survey.with_decrefs.dedup();
            survey
        })
    }

    /// With repeats.
    pub fn callees(&self) -> impl Iterator<Item = ir::Function> {
        self.survey().calls.iter().map(|&(_, callee)| callee)
    }

    /// Its calls of functions that the module defines, each with what is known of its frame.
    pub fn callee_frames(&self) -> impl Iterator<Item = (Call, Frame)> {
        let frame = |callee| self.known.frames.get(callee).copied().unwrap_or_default();
        self.survey().calls.iter().map(move |(call, callee)| (*call, frame(callee)))
    }

    /// Its callees' frames must be known, unless it `is_recursive`.
    pub fn frame(&self, is_recursive: bool) -> Frame {
        let Stack { own, below, .. } = self.stack();
        Frame { bytes: own.saturating_add(below), own, reenters: self.reenters(), is_recursive }
    }

    /// The calls whose buffers LLVM may still bring into this frame, beyond its budget.
    pub fn unbudgeted_calls(&self) -> impl Iterator<Item = Call> {
        let is_open = |call: Call| !call.traits().any(Traits::ALWAYS_INLINE | Traits::NO_INLINE);
        self.callee_frames().filter(move |it| it.1.own > 0 && is_open(it.0)).map(|it| it.0)
    }

    /// More than the stack's own costs the whole function a register, with which to realign its
    /// frame. So a buffer has the heap's only if some code can tell.
    pub fn alignment_for_buffers(&self) -> u64 {
        let mut code = self.function.module().definitions().flat_map(ir::Function::instructions);
        let can_tell =
            *self.known.minds_alignment.get_or_init(|| code.any(addresses::minds_alignment));
        if can_tell { Stack::ALIGNMENT } else { addresses::STACK_ALIGNMENT }
    }

    pub fn needs_leaks(&self) -> bool {
        self.known.needs_leaks.get() == Some(&true)
    }

    fn reenters(&self) -> bool {
        self.survey().reenters || self.callee_frames().any(|each| each.1.reenters)
    }

    pub fn uses_in_full(&self) -> Result<&UsesInFull, TooLarge> {
        self.uses.get_or_init(|| uses::read(self.function, self.known)).as_ref().map_err(|&why| why)
    }

    pub fn counts(&self) -> Result<&Counts, TooLarge> {
        let read = || counts::read(self.function, &self.known.summaries, Counted::WithRefops);
        self.counts.get_or_init(read).as_ref().map_err(|&why| why)
    }

    pub fn timelines_in_full(&self) -> &Timelines {
        self.timelines.get_or_init(|| {
            // Dead code never runs, and may be its own operand.
            let cfg = Cfg::new(self.function);
            let mut reachable = vec![false; cfg.blocks.len()];
            cfg.successors.postorder([Block(0)], &mut reachable);
            let blocks = self.survey().with_decrefs.iter().copied();
            timelines::read(self.function, blocks.filter(|block| reachable[cfg.ids[block]]))
        })
    }

    /// With the blocks that its ids stand for.
    pub fn branches_in_full(&self) -> &(Branches, Cfg) {
        self.branches.get_or_init(|| branches::read(self.function))
    }

    /// With the instruction of each.
    pub fn calls_in_full(&self) -> &(Vec<CallFacts>, Vec<Call>) {
        self.calls.get_or_init(|| calls::read(self))
    }

    pub fn unwinding_in_full(&self) -> Result<&(Unwinding, Handles), TooLarge> {
        let read = || counts::unwinding::read(self.function, self.known);
        self.unwinding.get_or_init(read).as_ref().map_err(|&why| why)
    }

    /// With the instruction of each of its calls.
    pub fn lender_in_full(&self) -> Result<&(Lender, Vec<Call>), TooLarge> {
        self.lender.get_or_init(|| calls::read_lender(self)).as_ref().map_err(|&why| why)
    }
}

/// Whether the model may see null in a value: it looks through copies and aggregates.
fn may_be_null_constant(value: Value) -> bool {
    use ir::Opcode::*;
    value.is_zero() || matches!(value.opcode(), ExtractValue | Freeze | BitCast | Gep)
}

impl Subject for Reading<'_> {
    fn identity(&self) -> Identity {
        copies::identity(self.function)
    }

    fn outline(&self) -> Outline {
        self.survey().outline
    }

    fn function(&self) -> Result<&Function, TooLarge> {
        Ok(&self.counts()?.function)
    }

    fn timelines(&self) -> &[Vec<Step>] {
        &self.timelines_in_full().steps
    }

    fn calls(&self) -> &[CallFacts] {
        &self.calls_in_full().0
    }

    fn branches(&self) -> &Branches {
        &self.branches_in_full().0
    }

    fn may_lend_or_borrow(&self) -> bool {
        self.known.holders.get(&self.function).is_some_and(|it| !it.parameters.is_empty())
            || self.callees().any(|callee| calls::is_borrower(callee, self.known))
    }

    fn awaits_arithmetic(&self) -> bool {
        crate::rewrite::arithmetic::is_due(self.function)
    }

    fn recycles(&self) -> bool {
        let recycler = Recycler::of(self.function.module());
        recycler.is_some_and(|it| it.calls_in(self.function).next().is_some())
    }

    fn awaits_cleanup(&self) -> bool {
        copies::awaits_cleanup(self.function)
    }

    fn unwinding(&self) -> Result<&Unwinding, TooLarge> {
        Ok(&self.unwinding_in_full()?.0)
    }

    fn lender(&self) -> Result<&Lender, TooLarge> {
        Ok(&self.lender_in_full()?.0)
    }

    fn may_allocate(&self) -> bool {
        let offers = |callee| self.known.conducts.get(&callee).is_some_and(|it| it.offer.is_some());
        self.survey().calls_allocator || self.callees().any(offers)
    }

    fn uses(&self) -> Result<&Uses, TooLarge> {
        Ok(&self.uses_in_full()?.uses)
    }

    fn stack(&self) -> Stack {
        let frame = self.known.frames.get(&self.function);
        let (mut own, mut below) = (frames::buffer_bytes(self.function), 0);
        for (call, frame) in self.callee_frames() {
            let moves_in = if call.traits().any(Traits::ALWAYS_INLINE) { frame.own } else { 0 };
            (own, below) = (own.saturating_add(moves_in), below.max(frame.bytes - moves_in));
        }
        Stack {
            own,
            below,
            may_recurse: frame.is_none_or(|frame| frame.is_recursive)
                || self.reenters()
                || self.function.is_always_inline(),
        }
    }

    fn has_unbudgeted_calls(&self) -> bool {
        self.unbudgeted_calls().next().is_some()
    }

    fn can_take_buffer(&self) -> bool {
        let function = self.function;
        !convention::lends_result(function.name(), function.parameters().len())
            && !function.is_optnone()
            && function.can_be_inlined()
    }

    fn buffer(&self) -> Option<&Offer> {
        self.known.buffers.get(&self.function)
    }

    fn growth_to_place(&self, allocation: usize) -> usize {
        const AT_THE_SITE: usize = 16;
        match self.uses_in_full().map(|read| &read.allocations[allocation].maker) {
            // The calls of one callee share one copy of it.
            Ok(Maker::Callee(callee, _)) => {
                let size = self.known.summaries.get(callee).map_or(0, |it| it.body.size);
                AT_THE_SITE + size / callee.users().take(64).count().max(1)
            }
            _ => AT_THE_SITE,
        }
    }
}
