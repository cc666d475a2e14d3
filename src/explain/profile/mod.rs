//! Measures what each of the user's lines costs while the program runs.
//!
//! Each instruction of a finished module belongs to a *spot*: a line, with what it may lose time
//! to. A timer samples each thread's address, which the line table turns into a spot. Before a call,
//! the code notes the call's spot in its thread, so time and counts in a callee find their way back
//! to the line with no unwinding. A sample in the counters themselves is dropped.

pub mod counters;
#[allow(unsafe_code)]
mod sampler;
mod spots;
mod sums;
pub mod tally;
mod threads;

pub use threads::{is_on, switch};
