//! Reads a function as a caller and as a callee, for inlining and lending.

use super::cfg::Cfg;
use super::counts::{self, Counted};
use super::effects::has_convention;
use super::{Known, Reading, exits};
use crate::analysis::callees::Summary;
use crate::llvm::copies;
use crate::llvm::ir::{self, Call, Opcode, Traits};
use crate::model::{Body, Borrower, CallFacts, Lender, Op, TooLarge};
use crate::numba::convention;
use rustc_hash::FxHashMap;

impl Reading<'_> {
    /// The plain, direct calls of functions that have a summary, each with its callee's body.
    fn known_calls(&self) -> impl Iterator<Item = (Call, ir::Function, Body)> {
        self.survey().calls.iter().filter_map(|&(call, callee)| {
            let body = self.known.summaries.get(&callee)?.body;
            is_plain_call_of(call, callee).then_some((call, callee, body))
        })
    }

    /// For a function that does not recurse.
    pub fn body(&self, summary: &Summary) -> Body {
        let function = self.function;
        let marked = self.known_calls().filter(|each| each.0.traits().any(Traits::ALWAYS_INLINE));
        let lends = convention::lends_result(function.name(), function.parameters().len());
        let hands_over = summary.increfs_result || lends && self.survey().outline.increfs > 0;
        Body {
            size: marked.fold(function.size(), |size, each| size.saturating_add(each.2.size)),
            is_one_block: function.blocks().nth(1).is_none(),
            can_be_inlined: has_convention(function) && function.can_be_inlined(),
            hands_over,
            only_error: has_convention(function).then(|| exits::only_error(function)).flatten(),
            ..summary.body
        }
    }
}

/// The callee is called with its own type, and is not passed as an argument too.
fn is_plain_call_of(call: Call, callee: ir::Function) -> bool {
    call.opcode() == Opcode::Call
        && call.direct_callee() == Some(callee)
        && call.arguments().all(|argument| argument != *callee)
}

pub fn read(reading: &Reading) -> (Vec<CallFacts>, Vec<Call>) {
    let known: Vec<_> = reading.known_calls().collect();
    if known.is_empty() {
        return Default::default();
    }
    let cfg = Cfg::new(reading.function);
    let facts = known.iter().map(|&(call, callee, body)| CallFacts {
        block: cfg.ids[&call.block()],
        callee: body,
        buffers: reading.known.frames.get(&callee).map_or(0, |it| it.own),
        can_inline: body.can_be_inlined
            && !call.traits().any(Traits::ALWAYS_INLINE)
            && call.allows_inlining(),
        is_only_use: callee.is_linked_copy() && callee.users().nth(1).is_none(),
        is_tested: call.users().next().is_some() && !call.traits().any(Traits::MUST_TAIL),
    });
    (facts.collect(), known.iter().map(|each| each.0).collect())
}

/// Whether a function has a pair on a parameter that a loan might make needless.
pub fn is_borrower(function: ir::Function, known: &Known) -> bool {
    known.summaries.get(&function).is_some_and(|it| it.has_decref && !it.increfed.is_empty())
        && function.is_linked_copy()
        && !function.is_optnone()
        && has_convention(function)
}

pub fn read_lender(reading: &Reading) -> Result<(Lender, Vec<Call>), TooLarge> {
    let Reading { function, known, .. } = *reading;
    let counts = counts::read(function, &known.summaries, Counted::AndResults)?;
    let releases = counts.function.events.iter().filter(|event| event.op == Op::Release);
    let events: FxHashMap<_, _> =
        releases.map(|it| (counts.handles.insts[it.inst], it.inst)).collect();

    let borrowers = reading.known_calls().filter(|each| is_borrower(each.1, known));
    let borrowers = borrowers.map(|(call, callee, _)| {
        let arguments = call.arguments().map(|each| counts.pointers.find(each)).collect();
        let event = events.get(&*call).copied();
        (Borrower { event, is_recursive: callee == function, arguments }, call)
    });
    let mut borrowers: Vec<_> = borrowers.collect();
    borrowers.sort_by_key(|each| each.0.event);
    let (calls, insts): (Vec<_>, _) = borrowers.into_iter().unzip();

    let recursive = calls.iter().filter(|call| call.is_recursive).count();
    let holders = known.holders.get(&function);
    let all_in_view = holders.filter(|it| it.calls + recursive == function.users().count());
    let offered = all_in_view.into_iter().flat_map(|holders| &holders.parameters);
    let offered = offered.filter(|&&at| !function.parameter_has(at, copies::LENT));
    let offered = offered.map(|&at| (at, counts.interface.parameters[at][0])).collect();
    Ok((Lender { function: counts.function, offered, calls }, insts))
}
