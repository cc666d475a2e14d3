//! Where a function's pointers go, whether they are counted or not. It tells which objects never
//! leave their frame.
//!
//! Here a `Val` is a pointer with all that are offsets from it, an integer made from a pointer, or a
//! place in a stack slot. The reader has already replaced each call by what its callee does.

use crate::model::{Block, Lists, Move, Val};
use crate::model::{Budget, Work};

pub struct Uses {
    pub successors: Lists<Block>,
    /// The reachable blocks, successors first.
    pub postorder: Vec<Block>,
    /// By `Block`, in order.
    pub actions: Vec<Vec<Action>>,
    /// By `Block`: the moves into the phis of its successors, sorted by successor.
    pub moves: Vec<Vec<(Block, Move)>>,
    pub value_count: usize,
    /// The pointers in each parameter.
    pub parameters: Vec<Vec<Val>>,
    pub allocations: Vec<Allocation>,
    pub refops: Vec<RefopSite>,
}

#[derive(Clone, Copy, Debug)]
pub struct RefopSite {
    pub block: Block,
    pub value: Val,
    pub is_decref: bool,
}

impl Uses {
    /// Of a function with these blocks, and no pointer yet.
    pub fn new(successors: Lists<Block>, postorder: Vec<Block>) -> Uses {
        Uses {
            actions: vec![Vec::new(); successors.len()],
            moves: vec![Vec::new(); successors.len()],
            successors,
            postorder,
            value_count: 0,
            parameters: Vec::new(),
            allocations: Vec::new(),
            refops: Vec::new(),
        }
    }

    pub fn budget(&self, work: &Work) -> Budget {
        work.budget_for(self.actions.len() + self.actions.iter().map(Vec::len).sum::<usize>())
    }

    pub fn moves_on(&self, from: Block, to: Block) -> impl Iterator<Item = Move> {
        let later = &self.moves[from][self.moves[from].partition_point(|each| each.0 < to)..];
        later.iter().take_while(move |each| each.0 == to).map(|each| each.1)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// By its index in `Uses::allocations`.
    Allocate(usize),
    /// From here on the value is one of the others.
    Assign(Val, Vec<Val>),
    Use(Val, Usage),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    Decref,
    /// It is increfed, or is given to a callee that at most counts it and reads its data.
    Borrow,
    /// It is read or written through, or compared. That works on data, but not on a null `MemInfo`.
    Inspect,
    /// As `Inspect`, but it is only cleared.
    Fill,
    /// An attribute says that it is not null.
    PromiseNonNull,
    /// It is at this offset in the result when the function returns.
    Return(i64),
    /// It is written to memory that we do not follow.
    Store,
    /// It goes to a callee that may keep it, or into an operation that we do not follow.
    Escape,
}

/// A call that makes a new object.
#[derive(Clone, Debug)]
pub struct Allocation {
    pub block: Block,
    /// The object's two pointers, by `Part`.
    pub parts: [Val; 2],
    pub size: Size,
    pub kind: Kind,
    /// Its last decref runs a destructor that releases what it holds.
    pub has_destructor: bool,
    /// How many instructions the module gains if it is placed.
    pub growth: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Array,
    /// An array that has a buffer already, and is too large for it.
    Fallback,
    List,
    /// Memory without a `MemInfo`, which is freed by a call of its own.
    Scratch,
    /// A string, an instance, or whatever a callee returns.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    MemInfo,
    Data,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    Constant(u64),
    /// Known only at run time.
    Variable,
    /// The callee makes it, and can do so in a buffer of this many bytes.
    Offered(u64),
}

/// What a function does with the pointers that it is given, and with the objects that it returns.
#[derive(Clone, Debug, Default)]
pub struct Conduct {
    /// By parameter.
    pub fates: Vec<Fate>,
    pub offer: Option<Offer>,
}

impl Conduct {
    /// That of a copy which takes a buffer, into which its result may then point.
    pub fn with_buffer(&self, offer: &Offer) -> Conduct {
        let in_buffer = offer.parts.iter().filter(|part| part.1 == Part::Data).map(|part| part.0);
        let buffer = Fate { inspected: true, returned: in_buffer.collect(), ..Fate::default() };
        Conduct { fates: self.fates.iter().cloned().chain([buffer]).collect(), offer: None }
    }
}

/// All that may happen to a pointer.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Fate {
    pub stored: bool,
    pub escapes: bool,
    pub inspected: bool,
    pub filled: bool,
    pub promised_non_null: bool,
    pub borrowed: bool,
    /// The offsets in the result that may hold it.
    pub returned: Vec<i64>,
}

impl Fate {
    /// For an object's data: whether anything is done with it, other than to clear it.
    pub fn is_used(&self) -> bool {
        self.inspected || !self.returned.is_empty()
    }
}

/// A function could make its result in its caller's buffer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Offer {
    pub bytes: u64,
    /// The offsets in the result that would then hold null, or point into the buffer. Sorted.
    pub parts: Vec<(i64, Part)>,
}

/// The stack that a function's temporaries have taken, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stack {
    pub own: u64,
    /// Along its deepest chain of callees.
    pub below: u64,
    /// It may have many frames at once, or it is always inlined, perhaps into a function that may.
    pub may_recurse: bool,
}

impl Stack {
    /// For the temporaries of one function.
    pub const FRAME: u64 = 8 << 10;
    /// For those of a function and any chain of its callees.
    pub const CHAIN: u64 = 16 << 10;
    /// Unused bytes after each object. Numba's arrays have as many on the heap, so a program that
    /// writes just past the end of one works there.
    pub const SLACK: u64 = 48;
    /// Of an array on the heap, and of a buffer in code that can tell.
    pub const ALIGNMENT: u64 = 32;

    /// How much more it may take.
    pub fn room(self) -> u64 {
        let allowed = Stack::FRAME.min(Stack::CHAIN.saturating_sub(self.below));
        if self.may_recurse { 0 } else { allowed.saturating_sub(self.own) }
    }
}
