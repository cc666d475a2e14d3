//! The text form of a function and of the plans. Tests read it back, in `parse`.
//!
//! ```text
//! function numba can_insert
//! value v1 argument counted          # its origin, and what is known of its web
//! value v2 merge counted
//! b0:                                # n0
//!   i0: incref v1
//!   to b1 (v2 = v1)                  # e0, with the move of a phi
//!   to b2 fails                      # e1
//! b1:                                # n1
//!   i1: decref v2
//! b2: raises heap_unused             # n2
//! ```
//!
//! A plan for it:
//!
//! ```text
//! drop i0 i1
//! payback e1 v1
//! deficit n1 v2=1
//! ```

mod function;
#[cfg(test)]
pub mod parse;
mod plans;
#[cfg(test)]
mod tests;
