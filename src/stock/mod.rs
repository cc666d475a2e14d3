//! What keeps stock's behaviour. These passes run in classic mode too, whatever the budget for growth.

pub mod arithmetic;
pub mod delay;
pub mod identify;
pub mod upstream;

use crate::llvm::Function;
use crate::options::Options;
use crate::pass::{Needs, Rewrite};
pub use arithmetic::Arithmetic;
pub use delay::Delay;
pub use identify::Identify;

/// Whether a pass that runs once on each of Numba's functions has yet to run on this one.
pub fn awaits_turn(function: Function, options: &Options) -> bool {
    options.enables(Identify::NAME, Needs::Nothing) && identify::is_unstamped(function)
        || options.enables(Arithmetic::NAME, Needs::Nothing) && arithmetic::is_due(function)
}
