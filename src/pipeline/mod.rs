//! Runs the passes. Every change takes one way: read, plan, check, edit.

pub mod explain;
mod module;
mod place;
mod print;
mod upstream;

use crate::check::{self, Refusal};
use crate::guard::{attempt, take_panics, warn};
use crate::llvm::edit::{Buffered, Edited, Editor};
use crate::llvm::ir;
use crate::llvm::read::{Holders, Known, Reading};
use crate::model::{Changed, Loans, Plan, PruneStats, Subject, Work};
use crate::options::{Mode, Options};
use crate::passes::{self, Input, Pass, Sweep};
pub use module::prune_module;
pub use print::print_module;

/// One run may add this many instructions for each two that it is given.
const GROWTH: usize = 3;
/// A cleanup may add this many for each one of its function, whatever the run has left.
const CLEANUP_GROWTH: usize = 2;

#[derive(Clone, Copy, Debug, Default)]
pub struct Outcome {
    pub stats: PruneStats,
    /// How many plans the checker refused. Each is a bug in a pass.
    pub rejected: usize,
    /// How many panics the guard contained. Each is a bug, and left a function as it was.
    pub panics: usize,
    pub changed: Changed,
}

/// One run, on a module or on one function.
struct Run<'a> {
    options: &'a Options,
    work: Work,
    /// How many instructions may still be added.
    growth: usize,
    /// Numba runs LLVM's pipeline, and then us again, after the run that stamps its function.
    is_last: bool,
    editor: Editor,
    outcome: Outcome,
    notes: explain::Notes,
}

/// One function's turn in a sweep.
struct Turn<'a> {
    function: ir::Function,
    known: &'a Known,
    /// `None` once an equal copy has taken the function's place.
    reading: Option<Box<Reading<'a>>>,
    edited: bool,
    /// For each call of a borrower, its callee and the arguments that it holds.
    loans: Vec<(ir::Function, Vec<usize>)>,
    /// The copies of callees that it has come to call.
    copies: Vec<Buffered>,
}

pub fn prune_function(function: ir::Function, options: &Options) -> Outcome {
    let (mut run, known) = (Run::new(options, || function.size()), Known::default());
    if options.mode == Mode::Upstream {
        upstream::prune_function(function, options, &mut run.outcome);
    } else {
        run.sweep(Sweep::Prune, &mut Turn::new(function, &known));
    }
    run.explain_function(function, &known);
    run.finish()
}

impl<'a> Turn<'a> {
    fn new(function: ir::Function, known: &'a Known) -> Turn<'a> {
        let reading = Some(Reading::new(function, known).into());
        Turn { function, known, reading, edited: false, loans: Vec::new(), copies: Vec::new() }
    }

    fn read_again(&mut self) {
        (self.reading, self.edited) = (Some(Reading::new(self.function, self.known).into()), true);
    }

    fn into_loans(self) -> Vec<(ir::Function, Vec<usize>)> {
        self.loans
    }

    fn note_loans(&mut self, reading: &Reading, loans: &Loans) {
        let Ok((lender, calls)) = reading.lender_in_full() else { return };
        for (borrower, call) in lender.calls.iter().zip(calls).filter(|it| !it.0.is_recursive) {
            let held = (0..borrower.arguments.len()).filter(|&at| loans.cover(borrower, at));
            self.loans.extend(call.direct_callee().map(|callee| (callee, held.collect())));
        }
    }
}

impl Known {
    fn add_loan(&mut self, callee: ir::Function, held: &[usize]) {
        let wanted = || self.summaries[&callee].increfed.clone();
        let holders = self
            .holders
            .entry(callee)
            .or_insert_with(|| Holders { calls: 0, parameters: wanted() });
        holders.calls += 1;
        holders.parameters.retain(|at| held.binary_search(at).is_ok());
    }
}

impl<'a> Run<'a> {
    /// `size` counts the instructions that the run is given. Upstream mode has no budgets.
    fn new(options: &'a Options, size: impl FnOnce() -> usize) -> Run<'a> {
        let size = if options.mode == Mode::Upstream { 0 } else { size() };
        let (editor, outcome, notes) =
            (Editor::default(), Outcome::default(), explain::Notes::new());
        Run {
            options,
            work: Work::for_size(size),
            growth: size * GROWTH / 2,
            is_last: false,
            editor,
            outcome,
            notes,
        }
    }

    fn finish(self) -> Outcome {
        Outcome { panics: take_panics(), ..self.outcome }
    }

    fn sweep(&mut self, sweep: Sweep, turn: &mut Turn) {
        if !turn.function.is_optnone() {
            passes::ALL
                .iter()
                .filter(|pass| pass.sweep == sweep)
                .for_each(|pass| self.pass(pass, turn));
        }
    }

    fn pass(&mut self, pass: &Pass, turn: &mut Turn) {
        let Some(reading) = turn.reading.take() else { return };
        let Some(plan) = self.checked_plan(pass, &reading) else {
            return turn.reading = Some(reading);
        };
        match &plan {
            Plan::Prune(pruning) => self.outcome.stats += pruning.stats,
            Plan::Lend(loans) => turn.note_loans(&reading, loans),
            _ => {}
        }
        match self.editor.apply(reading, &plan) {
            Edited::Unchanged(reading) => turn.reading = Some(reading),
            Edited::Changed(changed) => self.follow_up(pass, turn, changed),
            Edited::Placed(copies) => {
                turn.copies.extend(copies);
                self.follow_up(pass, turn, Changed::Blocks)
            }
            Edited::Merged => self.outcome.changed = Changed::Blocks,
            Edited::Split(split) => {
                // What was removed counts less the decrefs that splitting has added.
                let before = std::mem::take(&mut self.outcome.stats);
                self.follow_up(pass, turn, Changed::Instructions);
                let removed = std::mem::replace(&mut self.outcome.stats, before);
                self.outcome.stats.fanout +=
                    (removed.fanout + removed.fanout_raise).saturating_sub(split.tidy());
                turn.read_again();
            }
        }
    }

    fn follow_up(&mut self, pass: &Pass, turn: &mut Turn, changed: Changed) {
        self.outcome.changed = self.outcome.changed.max(changed);
        turn.read_again();
        pass.then.iter().for_each(|next| self.pass(next, turn));
    }

    /// The pass's plan, if it has one that the checker accepts and the run has room for.
    fn checked_plan(&mut self, pass: &Pass, reading: &Reading) -> Option<Plan> {
        if !self.options.enables(pass) {
            return None;
        }
        let mut input = self.input(reading);
        if pass.name == passes::cleanup::PASS.name {
            input.growth = CLEANUP_GROWTH * reading.function.size();
        }
        let Input { subject, subpasses, growth, .. } = input;
        let (verdict, plan) = attempt(|| {
            let plan = self.notes.take_down(pass, reading.function, (pass.plan)(&input))?;
            Some((check::plan(subject, &plan, subpasses), plan))
        })?;
        let added = verdict.inspect_err(|&why| self.refuse(pass, reading.function, why)).ok()?;
        (added <= growth).then(|| {
            self.growth = self.growth.saturating_sub(added);
            plan
        })
    }

    fn input<'b>(&'b self, subject: &'b dyn Subject) -> Input<'b> {
        let Options { subpasses, subgraph_limit, .. } = *self.options;
        Input { subject, subpasses, subgraph_limit, growth: self.growth, work: &self.work }
    }

    fn refuse(&mut self, pass: &Pass, function: ir::Function, why: Refusal) {
        self.outcome.rejected += 1;
        let name = String::from_utf8_lossy(function.name());
        warn(&format!("dropped an unsafe plan for {name:?}, from the pass {}: {why}", pass.name));
    }
}
