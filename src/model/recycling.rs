//! A plan to use the memory of dead arrays again.

/// Each entry ends with the number of its spare.
#[derive(Clone, Debug, Default)]
pub struct Recycling {
    /// By their index in `Uses::allocations`.
    pub allocations: Vec<(usize, usize)>,
    /// By their index in `Uses::refops`.
    pub decrefs: Vec<(usize, usize)>,
}

/// A dead array that a function keeps, until it needs one of that size or returns.
pub struct Spare;

impl Spare {
    /// In bytes. Filling a larger array costs far more than allocating it.
    pub const LARGEST: u64 = 8 << 10;
    /// For one function.
    pub const MOST: usize = 16;
}
