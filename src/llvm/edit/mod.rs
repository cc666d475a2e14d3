pub mod pruning;
pub mod split;
