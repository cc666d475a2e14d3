//! The passes. Each reads a function and returns a plan, or the reason why it has none.

pub mod flow;
pub mod pairing;
pub mod split;
#[cfg(test)]
mod tests;
