//! What every pass may ask of a function. Nothing here changes the IR.

pub mod addresses;
mod branches;
pub mod cfg;
pub mod exits;
mod layouts;
pub mod nests;
pub mod pointers;

use crate::counts::analysis::callees::Body;
use crate::counts::{self, Summary};
use crate::frames::{self, Buffered, Conduct, Offer, Stack};
use crate::llvm::{self, Call, Function, Opcode, Traits, Value};
use crate::model::frequency::{self, Frequencies, Frequency};
use crate::numba::calls::has_convention;
use crate::numba::refops::{Refop, Refops};
use crate::numba::{convention, marks, symbols};
use crate::stock::delay::Timelines;
use cfg::Cfg;
use rustc_hash::FxHashMap;
use std::cell::OnceCell;

/// What one run has learnt of a module and its functions.
#[derive(Default)]
pub struct Known {
    /// Of the callees that are done.
    pub summaries: FxHashMap<Function, Summary>,
    /// From the callers that are done: how many calls they make, and the parameters that all hold.
    pub holders: FxHashMap<Function, (usize, Vec<usize>)>,
    pub frames: FxHashMap<Function, Frame>,
    /// Of the callees whose temporaries are placed.
    pub conducts: FxHashMap<Function, Conduct>,
    /// The new copies that have yet to use their buffer.
    pub buffers: FxHashMap<Function, Offer>,
    /// The module's own stamp. It is taken when the first function needs it.
    pub stamp: OnceCell<String>,
    pub needs_leaks: OnceCell<bool>,
    pub makes_objects: OnceCell<bool>,
    pub minds_alignment: OnceCell<bool>,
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
    /// It or a callee may allocate.
    pub takes_memory: bool,
}

impl Known {
    /// Takes an unused function out of the module.
    pub fn erase(&mut self, function: Function) {
        self.summaries.remove(&function);
        self.holders.remove(&function);
        self.frames.remove(&function);
        self.conducts.remove(&function);
        function.erase_if_dead();
    }

    pub fn add_loan(&mut self, callee: Function, held: &[usize]) {
        let wanted = || (0, self.summaries[&callee].increfed.clone());
        let (calls, parameters) = self.holders.entry(callee).or_insert_with(wanted);
        *calls += 1;
        parameters.retain(|at| held.binary_search(at).is_ok());
    }

    /// A copy does what its original does. Returns it if it has yet to use its buffer.
    pub fn add_copy(
        &mut self,
        Buffered { original, copy, offer, is_finished }: &Buffered,
    ) -> Option<Function> {
        self.conducts.insert(*copy, self.conducts[original].with_buffer(offer));
        self.frames.extend(self.frames.get(original).map(|&frame| (*copy, frame)));
        self.summaries.extend(self.summaries.get(original).map(|it| (*copy, it.clone())));
        self.buffers.extend((!is_finished).then(|| (*copy, offer.clone())));
        (!is_finished).then_some(*copy)
    }
}

/// One state of one function. Each view of it is read when a pass first asks.
pub struct Reading<'a> {
    pub function: Function,
    pub known: &'a Known,
    survey: OnceCell<Survey>,
    frequencies: OnceCell<(Frequencies, Cfg)>,
    pub timelines: OnceCell<Timelines>,
    pub counts: counts::Views,
    pub uses: frames::View,
}

/// What one quick look at each call shows.
#[derive(Default)]
pub struct Survey {
    pub increfs: usize,
    pub decrefs: usize,
    pub with_decrefs: Vec<llvm::Block>,
    /// A decref of null may be among them.
    pub releases_null: bool,
    /// It calls through a pointer, or into Python.
    reenters: bool,
    /// The calls of functions that the module defines, other than refops.
    calls: Vec<(Call, Function)>,
    /// The calls of functions that it only declares.
    pub runtime_calls: Vec<Call>,
}

impl<'a> Reading<'a> {
    pub fn new(function: Function, known: &'a Known) -> Reading<'a> {
        let (survey, frequencies, timelines, counts, uses) = Default::default();
        Reading { function, known, survey, frequencies, timelines, counts, uses }
    }

    pub fn survey(&self) -> &Survey {
        self.survey.get_or_init(|| {
            let (refops, mut survey) = (Refops::new(self.function), Survey::default());
            for call in self.function.calls() {
                match (refops.named_by(call), call.callee().as_function()) {
                    (Some(Refop::Incref), _) => survey.increfs += 1,
                    (Some(Refop::Decref), _) => {
                        survey.decrefs += 1;
                        survey.releases_null |= call.arguments().any(may_be_null_constant);
                        survey.with_decrefs.push(call.block());
                    }
                    (None, Some(callee)) if callee.is_declaration() => {
                        survey.reenters |= symbols::calls_python(callee.name());
                        survey.runtime_calls.push(call);
                    }
                    (None, Some(callee)) => survey.calls.push((call, callee)),
                    (None, None) => {
                        survey.reenters |= !call.is_assembly() && !call.has_attribute(marks::DRAW)
                    }
                }
            }
            survey.with_decrefs.dedup();
            survey
        })
    }

    /// With repeats.
    pub fn callees(&self) -> impl Iterator<Item = Function> {
        self.survey().calls.iter().map(|&(_, callee)| callee)
    }

    /// The plain, direct calls of functions that have a summary, and are not also an argument.
    pub fn known_calls(&self) -> impl Iterator<Item = (Call, Function, &Summary)> {
        self.survey().calls.iter().filter_map(|&(call, callee)| {
            let is_plain = call.opcode() == Opcode::Call
                && call.direct_callee() == Some(callee)
                && call.arguments().all(|argument| argument != *callee);
            Some((call, callee, self.known.summaries.get(&callee).filter(|_| is_plain)?))
        })
    }

    pub fn body(&self, summary: &Summary) -> Body {
        let function = self.function;
        let marked = self.known_calls().filter(|each| each.0.traits().any(Traits::ALWAYS_INLINE));
        let lends = convention::lends_result(function.name(), function.parameters().len());
        Body {
            size: marked.fold(function.size(), |size, each| size.saturating_add(each.2.body.size)),
            can_be_inlined: has_convention(function) && function.can_be_inlined(),
            hands_over: summary.increfs_result || lends && self.survey().increfs > 0,
            only_error: has_convention(function).then(|| exits::only_error(function)).flatten(),
        }
    }

    /// By `Block`, how often each is estimated to run.
    pub fn frequencies(&self) -> &(Frequencies, Cfg) {
        self.frequencies.get_or_init(|| {
            let (branches, cfg) = branches::read(self.function);
            (frequency::estimate(&branches), cfg)
        })
    }

    pub fn frequency(&self, call: Call) -> Frequency {
        let (frequencies, cfg) = self.frequencies();
        frequencies[cfg.ids[&call.block()]]
    }

    /// Its calls of functions that the module defines, each with what is known of its frame.
    pub fn callee_frames(&self) -> impl Iterator<Item = (Call, Frame)> {
        let frame = |callee| self.known.frames.get(callee).copied().unwrap_or_default();
        self.survey().calls.iter().map(move |(call, callee)| (*call, frame(callee)))
    }

    /// Its callees' frames must be known, unless it `is_recursive`.
    pub fn frame(&self, is_recursive: bool) -> Frame {
        let (mut own, mut below) = (marks::buffer_bytes(self.function), 0);
        let mut reenters = self.survey().reenters;
        for (call, frame) in self.callee_frames() {
            let moves_in = if call.traits().any(Traits::ALWAYS_INLINE) { frame.own } else { 0 };
            (own, below) = (own.saturating_add(moves_in), below.max(frame.bytes - moves_in));
            reenters |= frame.reenters;
        }
        let calls =
            self.survey().runtime_calls.iter().chain(self.survey().calls.iter().map(|it| &it.0));
        let takes_memory =
            reenters || is_recursive || calls.copied().any(|it| self.takes_memory(it));
        Frame { bytes: own.saturating_add(below), own, reenters, is_recursive, takes_memory }
    }

    /// Whether a call may allocate. LLVM knows of the functions of mathematics that they free nothing.
    pub fn takes_memory(&self, call: Call) -> bool {
        match call.direct_callee().filter(|it| !it.is_declaration()) {
            Some(callee) => self.known.frames.get(&callee).is_none_or(|it| it.takes_memory),
            None => !call.traits().any(Traits::NO_FREE | Traits::NO_MEMORY),
        }
    }

    pub fn stack(&self) -> Stack {
        let is_recursive = self.known.frames.get(&self.function).is_none_or(|it| it.is_recursive);
        let Frame { bytes, own, reenters, .. } = self.frame(is_recursive);
        let may_recurse = is_recursive || reenters || self.function.is_always_inline();
        Stack { own, below: bytes - own, may_recurse }
    }
}

/// Whether the model may see null in a value: it looks through copies and aggregates.
fn may_be_null_constant(value: Value) -> bool {
    use Opcode::*;
    value.is_zero() || matches!(value.opcode(), ExtractValue | Freeze | BitCast | Gep)
}
