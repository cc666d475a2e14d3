//! Takes a module through prunings and LLVM's passes, runs it after each, and names what went wrong.

use crate::execute::{Function, Input, Machine, Program, Run, Stop, World, describe, lower};
use crate::llvm::{self, Module};
use refprune::{Mode, Options, Outcome, Stage, prune_function, prune_module};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// A run that needs more branches and calls than this before pruning is not judged.
pub const FUEL: usize = 400;
/// What recycled code calls for the allocator.
const TAKE: &str = "refprune.take";

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    PruneFunctions,
    PruneModule(Stage),
    Optimise(String),
}

impl Step {
    pub const WHOLE: Step = Step::PruneModule(Stage::Whole);

    /// Numba's four runs of us, with its `-O3` before the last.
    pub fn as_in_numba() -> Vec<Step> {
        let [lowered, linked, optimised] =
            [Stage::Lowered, Stage::Linked, Stage::Optimised].map(Step::PruneModule);
        vec![lowered, Step::PruneFunctions, linked, Step::Optimise("default<O3>".into()), optimised]
    }

    pub fn prunes_module(&self) -> bool {
        matches!(self, &Step::PruneModule(stage) if stage != Stage::Lowered)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    UseAfterFree,
    DoubleFree,
    /// A stack slot is used, or can still be reached, after its frame or its lifetime ended.
    DeadStack,
    /// A bad pointer, a false `tail` or `nonnull`, `unreachable`, or a run that no longer ends.
    Undefined,
    /// A branch, an address, a refop or a result depends on poison or `undef`, and did not before.
    Poison,
    /// A reference outlives the call without its count.
    Uncounted,
    DifferentResult,
    /// A count ends higher, and no function left by an error exit.
    Leak,
    /// A count ends lower, and no function left by an error exit.
    LowerCount,
    ErrorExitLeaksMore,
    /// A reference is left over after an error. See `Trial::errors_must_not_leak`.
    ErrorExitLeaks,
    MoreRefops,
    MoreAllocations,
    /// A run is right after the C++'s pruning, and after ours it is faulty or has another result.
    WorseThanStock,
    InvalidModule,
    RejectedPlan,
    /// Code that should be right on every input was faulty before any pruning.
    FaultyInput,
    /// LLVM's passes changed the behaviour, so the code had undefined behaviour or the model is wrong.
    ChangedByLlvm,
    /// In the pruner, even if its guard contained it.
    Panic,
    /// The executor met something that it does not know.
    CannotExecute,
}

#[derive(Debug)]
pub struct Fault {
    pub kind: Kind,
    /// The index of the step to blame.
    pub step: usize,
    pub detail: String,
    /// The run before and after that step, if a run showed the fault.
    pub runs: Option<Box<[Run; 2]>>,
}

#[derive(Debug, Default)]
pub struct Tally {
    /// Functions that ran in at least one judged run.
    pub functions: usize,
    /// Comparisons of a run before and after a pruning.
    pub executions: usize,
    pub skipped_inputs: usize,
    pub excused: usize,
    pub refops: usize,
    pub removed: isize,
    /// The arrays that judged runs put on the heap at first, and how many of them no longer are.
    pub allocations: usize,
    pub avoided: usize,
    /// Runs that are faulty until the C++ prunes them, and those of them that `stock` excuses.
    pub rescued: usize,
    pub rescued_by_leak: usize,
    pub rescued_by_deletion: usize,
}

/// What may be expected of a module before it is pruned.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Code {
    /// It is right on every input.
    NumbaLike,
    /// As `NumbaLike`, and it leaks only by leaving a function with an error.
    Arrays,
    /// Only its fault-free runs are judged.
    Written,
    /// As `Written`, but a run is excused if the unpruned code is itself faulty once each input is
    /// an object of its own, with an item that nothing else holds: it lived on another's reference.
    Wild,
}

/// The terms on which a module is judged.
#[derive(Clone, Copy)]
pub struct Trial<'a> {
    pub options: &'a Options,
    /// Each exported function is called on `inputs` inputs, made from `seed`.
    pub seed: u64,
    pub inputs: u64,
    pub code: Code,
    /// Whether any leak after an error is a fault, once the module has been pruned as a whole.
    pub errors_must_not_leak: bool,
}

struct Case {
    input: Input,
    last: Run,
    /// How many arrays the unpruned code allocated. No limit, if it came to us recycled.
    most_allocations: usize,
}

impl<'o> Trial<'o> {
    pub fn new(options: &'o Options, seed: u64, inputs: u64, code: Code) -> Self {
        let errors_must_not_leak = options.mode == Mode::Flow && code == Code::Arrays;
        Self { options, seed, inputs, code, errors_must_not_leak }
    }

    pub fn each_input(&self) -> impl Iterator<Item = Input> {
        let mut rng = fastrand::Rng::with_seed(self.seed);
        (0..self.inputs).map(move |_| Input { seed: rng.u64(..), world: World::Plain })
    }

    /// Carries out a step. Fails if the pruner itself reports a bug.
    pub fn apply(&self, module: &Module, step: &Step) -> Result<(), Kind> {
        let admitted = |outcome: Outcome| match outcome {
            Outcome { panics: 1.., .. } => Err(Kind::Panic),
            Outcome { rejected: 1.., .. } => Err(Kind::RejectedPlan),
            _ => Ok(()),
        };
        match step {
            Step::PruneFunctions => {
                let functions: Vec<_> = module.functions().collect();
                let prune = |function| admitted(unsafe { prune_function(function, self.options) });
                functions.into_iter().try_for_each(prune)
            }
            &Step::PruneModule(stage) => {
                admitted(unsafe { prune_module(module.raw, &Options { stage, ..*self.options }) })
            }
            Step::Optimise(passes) => {
                module.optimise(passes);
                Ok(())
            }
        }
    }

    pub fn judge(&self, module: &Module, steps: &[Step], tally: &mut Tally) -> Result<(), Fault> {
        self.judge_changes(module, steps, tally, |step| self.apply(module, step))
    }

    /// As `judge`, with `change` carrying out each step.
    pub fn judge_changes(
        &self,
        module: &Module,
        steps: &[Step],
        tally: &mut Tally,
        change: impl Fn(&Step) -> Result<(), Kind>,
    ) -> Result<(), Fault> {
        let mut machine = Machine::default();
        let original = lower(module);
        let mut functions = self.first_runs(&mut machine, &original, tally)?;
        let mut refops = original.refops();
        tally.refops += refops;
        for (index, step) in steps.iter().enumerate() {
            let fault = |kind, detail, runs| Fault { kind, step: index, detail, runs };
            let prunes = !matches!(step, Step::Optimise(_));
            // Recycling is decided anew in each run, and LLVM may have unrolled the loop.
            let was_recycled = module.functions().any(|it| llvm::name(it) == TAKE);
            let changed = catch_unwind(AssertUnwindSafe(|| change(step)));
            changed
                .unwrap_or(Err(Kind::Panic))
                .map_err(|kind| fault(kind, "in the pruner".into(), None))?;
            if prunes {
                module.verify().map_err(|error| fault(Kind::InvalidModule, error, None))?;
            }
            // The executor has no vectors. LLVM seldom makes one of this code.
            if !prunes && module.has_vectors() {
                tally.skipped_inputs +=
                    functions.iter().map(|(_, cases)| cases.len()).sum::<usize>();
                break;
            }
            let program = lower(module);
            let before = std::mem::replace(&mut refops, program.refops());
            if prunes {
                tally.removed += before as isize - refops as isize;
            }
            for (first, cases) in &mut functions {
                let name = &first.name;
                let function = program.functions.iter().find(|function| function.name == *name);
                let function = function
                    .ok_or_else(|| fault(Kind::InvalidModule, format!("@{name} is gone"), None))?;
                for Case { input, last, most_allocations } in std::mem::take(cases) {
                    let mut run = machine.run(&program, function, input, 10 * FUEL);
                    // An error exit is still one after its function was inlined.
                    run.error_exit |= last.error_exit;
                    let kind = if prunes {
                        tally.executions += 1;
                        let strict = self.errors_must_not_leak && step.prunes_module();
                        let leaks = strict && run.error_exit && run.remains.leaked;
                        let most = if was_recycled { most_allocations } else { last.allocations };
                        compare(&last, &run, most).or(leaks.then_some(Kind::ErrorExitLeaks))
                    } else {
                        changed_by_llvm(&last, &run).then_some(Kind::ChangedByLlvm)
                    };
                    let Some(kind) = kind else {
                        tally.avoided += last.allocations.saturating_sub(run.allocations);
                        cases.push(Case { input, last: run, most_allocations });
                        continue;
                    };
                    // LLVM may load from freed memory ahead of a choice that then ignores the value.
                    let scribbled = Input { world: World::Scribbled, ..input };
                    if !prunes
                        && !changed_by_llvm(
                            &last,
                            &machine.run(&program, function, scribbled, 10 * FUEL),
                        )
                    {
                        tally.skipped_inputs += 1;
                        continue;
                    }
                    let apart = Input { world: World::Apart, ..input };
                    if self.code != Code::Wild
                        || machine.run(&original, first, apart, FUEL).stop.is_none()
                    {
                        return Err(fault(
                            kind,
                            describe(function, input),
                            Some(Box::new([last, run])),
                        ));
                    }
                    tally.excused += 1;
                }
            }
        }
        Ok(())
    }

    /// The fault-free runs of each exported function, before anything changes it.
    fn first_runs<'a>(
        &self,
        machine: &mut Machine,
        program: &'a Program,
        tally: &mut Tally,
    ) -> Result<Vec<(&'a Function, Vec<Case>)>, Fault> {
        let (mut functions, mut ran) = (Vec::new(), 0u64);
        let is_recycled = program.functions.iter().any(|it| it.name == TAKE);
        for (index, function) in program.functions.iter().enumerate().filter(|(_, f)| f.exported) {
            let mut cases = Vec::new();
            for input in self.each_input() {
                let last = machine.run(program, function, input, FUEL);
                match last.stop {
                    None => {
                        tally.allocations += last.allocations;
                        let most_allocations =
                            if is_recycled { usize::MAX } else { last.allocations };
                        cases.push(Case { input, most_allocations, last });
                    }
                    Some(stop)
                        if matches!(self.code, Code::NumbaLike | Code::Arrays)
                            && stop != Stop::OutOfFuel =>
                    {
                        let detail = format!("{stop:?} in {}", describe(function, input));
                        return Err(Fault { kind: Kind::FaultyInput, step: 0, detail, runs: None });
                    }
                    Some(_) => tally.skipped_inputs += 1,
                }
            }
            ran = cases.iter().fold(ran, |ran, case| ran | case.last.called | 1 << (index % 64));
            functions.push((function, cases));
        }
        tally.functions += ran.count_ones() as usize;
        Ok(functions)
    }
}

/// LLVM may drop and reorder stores, so the effects are not compared.
fn changed_by_llvm(before: &Run, after: &Run) -> bool {
    after.stop.is_some() || Run { effects: before.effects, ..after.clone() }.differs_from(before)
}

/// When an object is freed does not matter, only that nothing touches it afterwards. An error exit
/// may leak less than it did, and so may an array that left the heap, provided that every reference
/// which remains has its count.
fn compare(before: &Run, after: &Run, most_allocations: usize) -> Option<Kind> {
    let counts = before.remains.paired_counts(&after.remains);
    Some(match after.stop {
        Some(Stop::UseAfterFree(_)) => Kind::UseAfterFree,
        Some(Stop::DoubleFree(_)) => Kind::DoubleFree,
        Some(Stop::DeadStack) => Kind::DeadStack,
        Some(Stop::Uncounted) => Kind::Uncounted,
        Some(Stop::Poison) => Kind::Poison,
        Some(_) => Kind::Undefined,
        None if before.raced || after.raced => return None,
        None if after.differs_from(before) && !only_frees_leaks(before, after) => {
            Kind::DifferentResult
        }
        None if counts.iter().any(|(old, new)| new > old) => {
            if before.error_exit {
                Kind::ErrorExitLeaksMore
            } else {
                Kind::Leak
            }
        }
        None if after.allocations > most_allocations => Kind::MoreAllocations,
        None if before.error_exit || after.allocations > before.allocations => return None,
        None if after.allocations == before.allocations
            && counts.iter().any(|(old, new)| new < old) =>
        {
            Kind::LowerCount
        }
        None if after.increfs + after.decrefs > before.increfs + before.decrefs => Kind::MoreRefops,
        None => return None,
    })
}

/// An object that leaked after an error is now freed. A pointer to its data that holds no reference
/// no longer leads there, so what the caller can reach is not compared.
pub fn only_frees_leaks(before: &Run, after: &Run) -> bool {
    let mut counts = before.remains.objects.iter().zip(&after.remains.objects);
    before.error_exit
        && (before.result, before.effects) == (after.result, after.effects)
        && counts.any(|(&old, &new)| old > 0 && new == 0)
}

impl std::fmt::Display for Fault {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{:?}: {}", self.kind, self.detail)?;
        match self.runs.as_deref() {
            Some([before, after]) => write!(f, "\nbefore: {before}\nafter:  {after}"),
            None => Ok(()),
        }
    }
}
