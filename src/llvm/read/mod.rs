//! Reads a function into the model. Nothing here changes the IR.

pub mod addresses;
pub mod cfg;
pub mod counts;
pub mod effects;
mod exits;
mod layouts;
mod pointers;
pub mod refops;
mod slots;
pub mod upstream;
