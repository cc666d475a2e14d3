//! Removes what only a caller and its callee together show to be redundant.
//!
//! **Lent arguments.** If every call of a linked copy holds an argument until it returns, the copy
//! needs no reference of its own.
//!
//! **Results.** A small callee that increfs its result is inlined, so that one function has both
//! ends of the pair. One with branches is only marked: it needs LLVM's whole pipeline afterwards,
//! which Numba runs before our last run.

use super::{Changed, Pruner};
use crate::analysis::owned;
use crate::analysis::sites::Sites;
use crate::guard::attempt;
use crate::llvm::copies as lending;
use crate::llvm::ir::{self, Call, Opcode, Value};
use crate::llvm::read::{
    cfg::Cfg,
    counts::{self, Counted},
    effects::has_convention as has_numba_convention,
};
use crate::model::{Budget, Graph, NULL, Op};
use crate::{check, numba};
use rustc_hash::{FxHashMap, FxHashSet};

/// The most instructions that a callee may have to be inlined anywhere, in a loop, and at its
/// only call.
const INLINE_ANYWHERE: usize = 64;
const INLINE_IN_LOOP: usize = 160;
const INLINE_ONLY_CALL: usize = 3000;

/// For the calls of one function, which arguments it is sure to hold.
pub type Held = FxHashMap<Call, Vec<bool>>;

#[derive(Default)]
struct Callers {
    held: FxHashMap<ir::Function, Held>,
    calls_in_loops: FxHashMap<ir::Function, FxHashSet<Call>>,
}

impl Pruner<'_> {
    /// Takes the functions callers first, each with whether it calls itself.
    pub(super) fn work_across_calls(
        &mut self,
        functions: impl Iterator<Item = (ir::Function, bool)>,
    ) {
        let mut callers = Callers::default();
        for (function, recursive) in functions {
            let Some(summary) =
                self.summaries.get(&function).filter(|summary| summary.increfs).cloned()
            else {
                continue;
            };
            let is_call = |user: &Call| {
                user.opcode() == Opcode::Call
                    && user.direct_callee() == Some(function)
                    && user.operands().filter(|&each| each == *function).count() == 1
            };
            let calls: Vec<Call> =
                function.users().filter_map(Value::as_plain_call).filter(is_call).collect();
            if !has_numba_convention(function) || function.is_optnone() {
                continue;
            }
            let all_in_view = function.is_linked_copy() && calls.len() == function.users().count();
            if all_in_view && summary.releases {
                self.lend(function, &calls, summary.increfed, &mut callers);
            }
            if !recursive
                && (summary.increfs_result
                    || numba::symbols::is_generator_step(
                        function.name(),
                        function.parameters().count(),
                    ))
            {
                self.inline(function, &calls, all_in_view, &mut callers);
            }
        }
    }

    fn lend(
        &mut self,
        function: ir::Function,
        calls: &[Call],
        mut parameters: Vec<usize>,
        callers: &mut Callers,
    ) {
        parameters.retain(|&at| !lending::is_lent(function, at));
        let (own, others): (Vec<Call>, Vec<Call>) =
            calls.iter().partition(|call| call.block().function() == function);
        for call in others {
            let caller = call.block().function();
            let held = callers.held.entry(caller).or_insert_with(|| self.held_at_calls(caller));
            let proofs = [Some(&*held), self.held_before_split.get(&caller)];
            parameters.retain(|&at| {
                proofs.iter().flatten().any(|held| held.get(&call).is_some_and(|held| held[at]))
            });
        }
        // Its calls of itself may rely on the loan, so assume it and withdraw what fails.
        lending::mark(function, &parameters, true);
        while !own.is_empty() && !parameters.is_empty() {
            let held = self.held_at_calls(function);
            let holds = |at: &mut usize| {
                own.iter().all(|call| held.get(call).is_some_and(|held| held[*at]))
            };
            let failed: Vec<usize> = parameters.extract_if(.., |at| !holds(at)).collect();
            lending::mark(function, &failed, false);
            if failed.is_empty() {
                break;
            }
        }
        let proved_without_loan = self.held_before_split.contains_key(&function);
        if !parameters.is_empty() && self.prune_safely(function, true) {
            lending::rename(function, &parameters);
        } else {
            lending::mark(function, &parameters, false);
            if !proved_without_loan {
                self.held_before_split.remove(&function);
            }
        }
    }

    pub(super) fn held_at_calls(&mut self, caller: ir::Function) -> Held {
        let found = attempt(|| {
            let read = counts::read(caller, &self.summaries, Counted::AndResults).ok()?;
            let function = &read.function;
            let (graph, sites, budget) =
                (Graph::new(function), Sites::new(function), Budget::of(function));
            let ownership = owned::analyse(function, &graph, &budget).ok()?;
            let (mut held, mut loans) = (Held::default(), Vec::new());
            owned::visit_sites(function, &graph, &ownership, &sites, &budget, |site, holdings| {
                let event = function.events[sites.spans[site].start];
                let call = read.handles.insts[event.inst];
                if event.op == Op::Release
                    && let Some(call) = call.as_plain_call()
                {
                    let holds = |argument| {
                        let value =
                            read.pointers.find(argument).filter(|&value| holdings.holds(value));
                        loans.extend(
                            value.filter(|&value| value != NULL).map(|value| (event.inst, value)),
                        );
                        value.is_some()
                    };
                    held.insert(call, call.operands().map(holds).collect());
                }
            })
            .ok()?;
            Some((held, check::loans(function, &ownership, &loans)))
        });
        found
            .filter(|(_, verdict)| self.accepts(caller, *verdict))
            .map(|found| found.0)
            .unwrap_or_default()
    }

    fn inline(
        &mut self,
        function: ir::Function,
        calls: &[Call],
        all_in_view: bool,
        callers: &mut Callers,
    ) {
        let size = function
            .blocks()
            .flat_map(|block| block.instructions())
            .take(INLINE_ONLY_CALL + 1)
            .count();
        let straight = size <= INLINE_ANYWHERE && function.blocks().count() == 1;
        let mut touched = Vec::new();
        for &call in calls.iter().filter(|call| call.allows_inlining()) {
            let caller = call.block().function();
            let in_loop = callers
                .calls_in_loops
                .entry(caller)
                .or_insert_with(|| calls_in_loops(caller))
                .contains(&call);
            let limit = match in_loop {
                true if all_in_view && calls.len() == 1 => INLINE_ONLY_CALL,
                true => INLINE_IN_LOOP,
                false => INLINE_ANYWHERE,
            };
            // A wrapper runs once for each call from Python.
            if size > limit || !has_numba_convention(caller) || caller.is_optnone() {
                continue;
            }
            self.outcome.changed = Changed::Blocks;
            if straight && call.inline() {
                touched.push(caller);
            } else {
                call.always_inline();
            }
        }
        if touched.is_empty() {
            return;
        }
        let mut seen = FxHashSet::default();
        for caller in touched.into_iter().filter(|&caller| seen.insert(caller)) {
            callers.held.remove(&caller);
            self.held_before_split.remove(&caller);
            callers.calls_in_loops.remove(&caller);
            caller.optimise(c"sroa");
            self.prune_safely(caller, true);
        }
        self.summaries.remove(&function);
        function.erase_if_dead();
    }
}

fn calls_in_loops(function: ir::Function) -> FxHashSet<Call> {
    let Cfg { blocks, successors, .. } = Cfg::new(function);
    let loops = successors.cycles().into_iter();
    loops
        .flatten()
        .flat_map(|block| blocks[block].instructions())
        .filter_map(|inst| inst.as_plain_call())
        .collect()
}
