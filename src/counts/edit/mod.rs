//! Carries out the plans that the checker has accepted.

pub mod pruning;
pub mod split;
