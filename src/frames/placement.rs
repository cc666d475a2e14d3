//! A plan to take objects off the heap, with the evidence that the checker needs.

use super::model::{Part, Stack};
use crate::model::{Block, Counts, Table};
use std::fmt;

#[derive(Clone, Debug)]
pub struct Placement {
    pub homes: Vec<Home>,
    /// By `Val`: the objects that it may point to, with the bits of each `Home::origin`.
    pub reach: Vec<Origins>,
    /// The refops to skip when their operand is null, by their index in `Uses::refops`.
    pub guarded: Vec<usize>,
}

/// A set of pointers from which others derive: parameters, or the parts of allocations.
pub type Origins = u128;

/// The bit for one part of the allocation that has this rank.
pub fn origin(rank: usize, part: Part) -> Origins {
    1 << (2 * rank + part as usize)
}

/// Where the objects of one allocation live. Their `MemInfo` is null.
#[derive(Clone, Debug)]
pub struct Home {
    /// By its index in `Uses::allocations`.
    pub allocation: usize,
    /// Names its bits in `Placement::reach`.
    pub rank: usize,
    /// The size of one buffer, its slack included. A larger object goes on the heap, as before.
    pub capacity: u64,
    /// How many buffers take turns.
    pub buffers: u64,
    pub storage: Storage,
    /// On entry to each block, the *age* of each pointer to the data: how many objects the
    /// allocation has made since it made that one, that one included.
    pub ages: Table<Block, Counts>,
}

impl Home {
    /// The bit of its `MemInfo`.
    pub fn meminfo(&self) -> Origins {
        origin(self.rank, Part::MemInfo)
    }

    /// The size of the largest object that fits.
    pub fn largest(&self) -> u64 {
        self.capacity - Stack::SLACK
    }

    pub fn bytes(&self) -> u64 {
        self.capacity * self.buffers
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Frame,
    /// At this offset in the buffer that the caller passes.
    Caller(u64),
}

/// Why an allocation stays on the heap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stay {
    Returned,
    Stored,
    Escapes,
    Inspected,
    Unused,
    Once,
    Destructor,
    TooLarge,
    ManyAlive,
    MayRecurse,
    NoRoom,
    Cold,
    OverBudget,
}

impl fmt::Display for Stay {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Stay::Returned => "it is returned to the caller",
            Stay::Stored => "it is stored in a container, a field or an exception",
            Stay::Escapes => "it is passed to code that may keep it",
            Stay::Inspected => "it may be resized, or is used in a way that refprune cannot follow",
            Stay::Unused => "nothing uses it",
            Stay::Once => "it is made once, by a function without arguments",
            Stay::Destructor => "it owns other objects, and is shared or has no constant size",
            Stay::TooLarge => "it is too large for the stack",
            Stay::ManyAlive => "an old one may still be in use, however many are made",
            Stay::MayRecurse => "the function may recurse, or calls through a pointer",
            Stay::NoRoom => "the function has used up its share of the stack",
            Stay::Cold => "it is made only on the way to an error, or as seldom",
            Stay::OverBudget => "the function has too many allocations to follow",
        })
    }
}
