//! Judges one pruning against the C++'s, which `Mode::Upstream` repeats exactly.
//!
//! Numba may release a value just before it uses its memory, and the C++ hides that by moving
//! decrefs to the end of their block. So a run that is faulty as written can be right on stock.
//! Every run that is right after one pruning by the C++ must be right, with the same result, after
//! one of ours. There are four exceptions, which are counted:
//!
//! - The C++ leaks a reference in that run, which may live on it.
//! - Wild code increfs and decrefs an object that is already dead, and the C++ deletes that pair.
//!   We keep a pair that has a release inside, for the runs in which the object is alive.
//! - Wild code is right as written, but only as its inputs alias: `Code::Wild` excuses that too.
//! - Wild code returns an error, and all that differs is an object that only one of us leaks.

use crate::execute::{Function, Input, Machine, Program, Run, World, describe, lower};
use crate::judge::{Code, FUEL, Fault, Kind, Step, Tally, Trial, only_frees_leaks};
use crate::llvm::Module;
use refprune::{Mode, Options};

/// Carries out `steps` up to the first pruning, and judges that.
pub fn judge(
    trial: &Trial,
    module: &Module,
    steps: &[Step],
    tally: &mut Tally,
) -> Result<(), Fault> {
    let step = steps.iter().position(|step| !matches!(step, Step::Optimise(_))).unwrap();
    let fault = |kind, detail, runs| Fault { kind, step, detail, runs };
    let apply =
        |step| trial.apply(module, step).map_err(|kind| fault(kind, "in the pruner".into(), None));
    steps[..step].iter().try_for_each(apply)?;
    if module.has_vectors() {
        return Ok(());
    }
    let upstream = |subpasses| {
        let options = Options { subpasses, ..Options::new(Mode::Upstream) };
        let copy = module.clone();
        Trial { options: &options, ..*trial }.apply(&copy, &steps[step]).unwrap();
        lower(&copy)
    };
    let (unpruned, stock) = (lower(module), upstream(Options::new(Mode::Upstream).subpasses));
    let only_delayed = (trial.code == Code::Wild).then(|| upstream(0));
    apply(&steps[step])?;
    module.verify().map_err(|error| fault(Kind::InvalidModule, error, None))?;
    let (ours, mut machine) = (lower(module), Machine::default());
    tally.functions += unpruned.functions.len();
    for function in unpruned.functions.iter().filter(|function| function.exported) {
        let mut run =
            |program, input, fuel| machine.run(program, namesake(program, function), input, fuel);
        for input in trial.each_input() {
            let reference = run(&stock, input, FUEL);
            if reference.stop.is_some() {
                tally.skipped_inputs += 1;
                continue;
            }
            tally.executions += 1;
            let rescued = run(&unpruned, input, FUEL).stop.is_some();
            tally.rescued += usize::from(rescued);
            let pruned = run(&ours, input, 10 * FUEL);
            if pruned.stop.is_none() && !pruned.differs_from(&reference) {
                continue;
            }
            let whole = run(&unpruned, Input { world: World::Immortal, ..input }, FUEL);
            if rescued && balance(&reference) > balance(&whole) {
                tally.rescued_by_leak += 1;
                continue;
            }
            // Where its delays alone would rescue the run too, the dead incref shows the case.
            let increfs_the_dead = trial.code == Code::Wild && rescued && pruned.stopped_at_incref;
            if increfs_the_dead
                || only_delayed.as_ref().is_some_and(|code| run(code, input, FUEL).stop.is_some())
            {
                tally.rescued_by_deletion += 1;
                continue;
            }
            let apart = Input { world: World::Apart, ..input };
            let aliases = !rescued && run(&unpruned, apart, FUEL).stop.is_some();
            let one_leaks = pruned.stop.is_none()
                && (only_frees_leaks(&pruned, &reference) || only_frees_leaks(&reference, &pruned));
            if trial.code == Code::Wild && (aliases || one_leaks) {
                tally.excused += 1;
                continue;
            }
            let runs = Some(Box::new([reference, pruned]));
            return Err(fault(Kind::WorseThanStock, describe(function, input), runs));
        }
    }
    Ok(())
}

fn namesake<'a>(program: &'a Program, function: &Function) -> &'a Function {
    let found = program.functions.iter().find(|other| other.name == function.name);
    found.unwrap_or_else(|| panic!("@{} is gone", function.name))
}

fn balance(run: &Run) -> isize {
    run.increfs as isize - run.decrefs as isize
}
