//! The model's addresses. Each names a region, a thing in it, and an offset into that thing.
//! No address is used twice in a run, so a stale pointer never reaches a newer thing.

#[derive(Clone, Copy, PartialEq)]
pub enum Region {
    /// What no pass can move: inputs, containers, globals, and what declared functions make.
    Objects = 1,
    Stack = 2,
    /// What NRT's array allocators return. A pass may put these on the stack instead.
    Arrays = 4,
}

const INDEX_SHIFT: u32 = 21;
const REGION_SHIFT: u32 = 40;
/// Marks a data pointer, which is no operand for a refop.
pub const DATA: u64 = 1 << 44;
/// `@empty`: the data of a constant array, whose meminfo is null.
pub const EMPTY: u64 = Region::Objects.address(0) | DATA;
/// Any other global.
pub const GLOBAL: u64 = Region::Objects.address(1) | DATA;
/// An undefined pointer, and the content of a new stack slot.
pub const GARBAGE: u64 = 0xAAAA_AAAA_AAAA_AAAA;

impl Region {
    pub const fn address(self, index: usize) -> u64 {
        (self as u64) << REGION_SHIFT | (index as u64) << INDEX_SHIFT
    }

    pub fn of(word: u64) -> Option<Region> {
        let bits = (word & !DATA) >> REGION_SHIFT;
        [Self::Objects, Self::Stack, Self::Arrays].into_iter().find(|&region| region as u64 == bits)
    }
}

pub fn index(address: u64) -> usize {
    ((address % (1 << REGION_SHIFT)) >> INDEX_SHIFT) as usize
}

pub fn offset(address: u64) -> usize {
    (address % (1 << INDEX_SHIFT)) as usize
}

/// `word`, unless it is an address that depends on where arrays were put. All those are alike.
pub fn placeless(word: u64) -> u64 {
    match Region::of(word) {
        Some(Region::Stack | Region::Arrays) => GARBAGE,
        _ => word,
    }
}

/// Names a word of an input: `o2` is the first object after the globals, and `a0` the first array.
pub fn describe(word: u64) -> String {
    match Region::of(word) {
        _ if word == EMPTY => "@empty".into(),
        Some(Region::Objects) => format!("o{}", index(word)),
        Some(Region::Arrays) => format!("a{}", index(word)),
        Some(Region::Stack) => "slot".into(),
        None => word.to_string(),
    }
}
