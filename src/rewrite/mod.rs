//! The rewrites: one file each, with its matcher and its edit.

pub mod expressions;
pub mod inline;
pub mod raises;
pub mod recursion;
pub mod reshape;
pub mod slices;
