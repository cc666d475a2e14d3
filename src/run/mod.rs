//! Runs the schedule on a module or a function, and keeps the budgets.

mod sweeps;
mod turn;

use crate::explain::inquiry::{self, Notes};
use crate::guard::{attempt, take_panics};
use crate::llvm::{Function, Module};
use crate::model::{Changed, PruneStats, Work};
use crate::options::{Mode, Options};
use crate::pass::Limits;
use crate::read::Known;
use crate::schedule::{self, Stage};
use crate::stock::upstream;
pub use sweeps::ModuleRun;
pub use turn::Turn;

/// One run may add this many instructions for each two that it is given.
const GROWTH: usize = 3;

#[derive(Clone, Copy, Debug, Default)]
pub struct Outcome {
    pub stats: PruneStats,
    /// How many plans the checker refused. Each is a bug in a pass.
    pub rejected: usize,
    /// How many panics the guard contained. Each is a bug.
    pub panics: usize,
    pub changed: Changed,
}

pub struct Run {
    pub options: Options,
    pub limits: Limits,
    pub outcome: Outcome,
    pub notes: Notes,
}

pub fn prune_function(function: Function, options: &Options) -> Outcome {
    let (mut run, known) = (Run::new(options, [function].into_iter()), Known::default());
    if options.stage == Stage::Lowered {
        schedule::lowered(&mut Turn::new(&mut run, function, &known));
        return run.finish();
    }
    match options.mode {
        Mode::Upstream => upstream::prune_function(function, options, &mut run.outcome),
        _ => schedule::function(&mut Turn::new(&mut run, function, &known)),
    }
    inquiry::report_function(&run, &known, function);
    run.finish()
}

pub fn prune_module(module: Module, options: &Options) -> Outcome {
    let mut sweeps = until_report(module, Run::new(options, module.definitions()));
    inquiry::report_module(&sweeps.run, &sweeps.known, module);
    if options.mode != Mode::Upstream {
        schedule::last(&mut sweeps, options.stage);
    }
    sweeps.run.finish()
}

pub fn until_report(module: Module, run: Run) -> ModuleRun {
    let (options, mut sweeps) = (run.options, ModuleRun::new(module, run));
    match options.mode {
        Mode::Upstream if options.stage == Stage::Lowered => {}
        Mode::Upstream => upstream::prune_module(module, &options, &mut sweeps.run.outcome),
        _ => schedule::module(&mut sweeps, options.stage),
    }
    sweeps
}

/// llvmlite does not say which of Numba's two runs on a module this is. In the first, the module's
/// own function still awaits the passes that run only once.
pub fn stage_in_numba(module: Module, options: &Options) -> Stage {
    let is_new =
        |function| !Function::is_optnone(function) && crate::stock::awaits_turn(function, options);
    match attempt(|| Some(options.mode != Mode::Upstream && module.definitions().any(is_new))) {
        Some(true) => Stage::Linked,
        _ => Stage::Optimised,
    }
}

impl Run {
    /// Upstream mode has no budgets.
    pub fn new(options: &Options, given: impl Iterator<Item = Function>) -> Run {
        let size = if options.mode == Mode::Upstream { 0 } else { given.map(Function::size).sum() };
        let Options { subpasses, subgraph_limit, .. } = *options;
        let (growth, work) = (size * GROWTH / 2, Work::for_size(size));
        let limits = Limits { subpasses, subgraph_limit, growth, work };
        Run { options: *options, limits, outcome: Outcome::default(), notes: Notes::if_wanted() }
    }

    fn finish(self) -> Outcome {
        Outcome { panics: take_panics(), ..self.outcome }
    }
}
