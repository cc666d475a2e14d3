//! The passes. Each reads a function and returns a plan, or the reason why it has none.

use crate::model::{Budget, Function, Plan, Reason, Subject, Work};

macro_rules! passes {
    ($($name:ident,)*) => {
        $(pub mod $name;)*
        pub const ALL: &[&Pass] = &[$(&$name::PASS),*];
    };
}

// Within a sweep, they run in this order.
passes! {
    restore,
    identify,
    delay,
    reshape,
    pairing,
    flow,
    cleanup,
    raises,
    inline,
    recursion,
    lend,
    split,
    temporaries,
    arithmetic,
    recycle,
}

pub struct Pass {
    /// As `REFPRUNE_SKIP` knows it.
    pub name: &'static str,
    pub sweep: Sweep,
    pub modes: Modes,
    pub plan: fn(&Input) -> Result<Plan, Reason>,
    /// What runs again if this pass has changed the function.
    pub then: &'static [&'static Pass],
}

/// The passes that remove the pairs which another has exposed.
const PRUNERS: &[&Pass] = &[&delay::PASS, &pairing::PASS, &flow::PASS];

/// The times that a run goes through a module's functions, in order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sweep {
    /// In any order, and only in a module that has recycled code.
    Restore,
    /// In any order, before the call graph is read.
    Name,
    /// Callees first. A run on one function has only this sweep.
    Prune,
    /// On each function right after `Prune`, and before it is summarised for its callers.
    Expose,
    /// Callers first.
    Lend,
    /// Callees first again, for what would hide from the earlier sweeps what a function holds.
    Finish,
    /// Callees first, once LLVM's own pipeline has run: only then are most allocations in view.
    Place,
    /// In any order, right before LLVM's own pipeline.
    Settle,
    /// In any order. No other pass can read its output.
    Recycle,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Modes {
    ClassicAndFlow,
    /// And only with every subpass on.
    Flow,
}

#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub subject: &'a dyn Subject,
    pub subpasses: u32,
    pub subgraph_limit: usize,
    /// How many instructions the module may still gain.
    pub growth: usize,
    pub work: &'a Work,
}

impl Input<'_> {
    /// The model of a function that has a pair to remove, and a budget for working on it.
    fn with_pairs(&self) -> Result<(&Function, Budget), Reason> {
        let outline = self.subject.outline();
        if outline.increfs == 0 || outline.decrefs == 0 {
            return Err(Reason::NothingToDo);
        }
        if !outline.numba {
            return Err(Reason::NotNumba);
        }
        let function = self.subject.function()?;
        Ok((function, self.work.budget(function)))
    }
}
