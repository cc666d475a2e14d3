//! The planners. Each takes a model, and returns a plan or the reason why it has none.

pub mod cleanup;
pub mod flow;
pub mod lend;
pub mod pairing;
pub mod split;
#[cfg(test)]
mod tests;
