//! What runs when. Each pass returns whether it has changed the function.

use crate::counts::results::Results;
use crate::counts::{Cleanup, Flow, Lend, Pairing, Split};
use crate::frames::{Recycle, Restore, Temporaries, recycler};
use crate::pass::{Order::*, Passes, Sweeps};
use crate::rewrite::*;
use crate::stock::{Arithmetic, Delay, Identify};

/// How far the code is on its way through Numba, which runs us four times.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// A function as Numba has made it, which LLVM has not touched.
    Lowered,
    /// The module, with a copy of each callee linked in. LLVM's `-O3` comes next.
    Linked,
    /// The same after `-O3`, which has brought the allocations into view. Nothing comes next.
    Optimised,
    /// `Linked` and `Optimised` in one go, for a host that runs us once.
    Whole,
}

pub fn lowered(f: &mut dyn Passes) {
    f.rewrite(slices::Slices);
    f.rewrite(expressions::Expressions);
    f.rewrite(choose::Where);
    f.rewrite(containers::Containers);
    f.rewrite(characters::Characters);
}

/// After LLVM has simplified a function whose callees are only declarations.
pub fn function(f: &mut dyn Passes) {
    f.checked(Delay);
    f.rewrite(reshape::Reshape);
    f.rewrite(reshape::OneItem);
    f.rewrite(containers::Iteration);
    f.rewrite(containers::Waits);
    f.checked(Pairing);
    f.checked(Flow);
}

pub fn module(module: &mut dyn Sweeps, stage: Stage) {
    if stage == Stage::Lowered {
        return module.sweep(Any, lowered);
    }
    module.sweep(Any, |f| _ = f.rewrite(Restore));
    module.once(recycler::erase_if_unused);
    module.once(linalg::erase_kernels);
    module.once(pages::erase_advice);
    module.sweep(Any, |f| _ = f.rewrite(Identify));
    if stage != Stage::Linked {
        module.sweep(Any, |f| _ = f.rewrite(linalg::InPlace));
    }
    module.sweep(CalleesFirst, |f| {
        function(f);
        f.rewrite(Results);
        f.checked(Cleanup);
        f.rewrite(raises::Raises).then(|| prune(f));
        f.rewrite(inline::Inline).then(|| prune(f));
        f.rewrite(recursion::Recursion);
    });
    module.sweep(CallersFirst, |f| _ = f.checked(Lend).then(|| prune(f)));
    module.sweep(CalleesAgain, |f| {
        f.knows_more_of_a_callee().then(|| function(f));
        f.checked(Split);
    });
    if stage != Stage::Optimised {
        module.sweep(Any, |f| {
            f.rewrite(once::Once);
            f.rewrite(pages::Mark);
            f.rewrite(Arithmetic);
            f.rewrite(containers::Literals);
            f.rewrite(masks::Masks);
        });
    }
    if stage != Stage::Linked {
        module.sweep(Placing, |f| _ = f.checked(Temporaries).then(|| prune(f)));
    }
}

/// After the report is made, since no other pass can read what this leaves.
pub fn last(module: &mut dyn Sweeps, stage: Stage) {
    if matches!(stage, Stage::Optimised | Stage::Whole) {
        module.sweep(Any, |f| _ = f.rewrite(Recycle));
        module.sweep(Any, |f| _ = f.rewrite(linalg::Kernels));
        module.sweep(Any, |f| _ = f.rewrite(pages::Advise));
        module.sweep(Any, |f| _ = f.rewrite(align::Align));
    }
}

/// Removes the pairs that another pass has exposed.
fn prune(f: &mut dyn Passes) {
    f.checked(Delay);
    f.checked(Pairing);
    f.checked(Flow);
}
