//! Tells which of the C++ pass's six faults a module shows.
//!
//! Each subpass runs alone, on a run that stays in one function, so that the rule to blame is known.
//! The symptom then leaves one cause.

use crate::execute::{FreedBy, Run, Stop};
use crate::judge::{Kind, Step, Tally, Trial};
use crate::llvm::Context;
use refprune::{Mode, Options};

const PER_BLOCK: u32 = 1;
const DIAMOND: u32 = 2;
const FANOUT: u32 = 4;
const FANOUT_RAISE: u32 = 8;

/// The numbers, 1 to 6, of the faults that the module shows under the terms of `trial`.
pub fn faults(context: &Context, text: &str, trial: Trial) -> Vec<usize> {
    let judge = |subpasses| {
        let options = Options { subpasses, ..Options::new(Mode::Upstream) };
        let trial = Trial { options: &options, ..trial };
        trial.judge(&context.parse(text), &[Step::WHOLE], &mut Tally::default()).err()
    };
    let mut found = Vec::new();
    for subpass in [PER_BLOCK, DIAMOND, FANOUT, FANOUT_RAISE] {
        let Some(fault) = judge(subpass) else { continue };
        if let Some([before, after]) = fault.runs.as_deref().filter(|runs| runs[0].called == 0) {
            found.extend(classify(subpass, fault.kind, before, after));
        }
        // Fanout with raise does all that fanout does, and must not be blamed for that.
        if subpass == FANOUT {
            break;
        }
    }
    found
}

fn classify(subpass: u32, kind: Kind, before: &Run, after: &Run) -> Option<usize> {
    // On a run that finishes: the increfs that no longer run, less the decrefs that no longer run.
    let deficit =
        (before.increfs + after.decrefs) as isize - (before.decrefs + after.increfs) as isize;
    let too_low = matches!(kind, Kind::Uncounted | Kind::LowerCount) && deficit > 0;
    if subpass == FANOUT_RAISE {
        return match kind {
            _ if !before.tagged_raise || before.looped => None,
            // The incref went for a raise, after which the function returned normally.
            _ if too_low && !before.error_exit => Some(3),
            // A decref went, on a path through a raising block that never met the incref.
            Kind::Leak if deficit < 0 => Some(4),
            // The function did leave by the raise, and a reference that it left has no count.
            Kind::Uncounted if too_low && after.escaped => Some(6),
            _ => None,
        };
    }
    match after.stop {
        // With no loop and no raise forgiven, the pair did match, and a release lay inside it.
        Some(Stop::UseAfterFree(FreedBy::Decref)) if !before.looped && subpass != PER_BLOCK => {
            Some(1)
        }
        Some(Stop::UseAfterFree(FreedBy::Helper)) if !before.looped => Some(2),
        // A diamond's decref follows its incref on every path, so the incref must have run twice.
        _ if too_low && subpass == DIAMOND && before.looped => Some(5),
        _ => None,
    }
}
