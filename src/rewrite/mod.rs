//! The rewrites: one file or folder each, with its matcher and its edit.

pub mod align;
pub mod characters;
pub mod choose;
pub mod containers;
pub mod expressions;
pub mod inline;
pub mod linalg;
pub mod masks;
pub mod once;
pub mod pages;
pub mod raises;
pub mod recursion;
pub mod reshape;
pub mod slices;
