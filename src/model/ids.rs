//! Dense ids, and the flat tables and graphs that they index.

pub use cranelift_entity::{EntityRef as Id, SecondaryMap as Table};
use std::ops::{Index, IndexMut, Range};

/// Lets an id index a plain list, for the tables that are also sliced or built by pushing.
macro_rules! indexes {
    ($id:ident, $table:ty) => {
        impl<T> Index<$id> for $table {
            type Output = T;
            fn index(&self, id: $id) -> &T {
                &self[id.index()]
            }
        }

        impl<T> IndexMut<$id> for $table {
            fn index_mut(&mut self, id: $id) -> &mut T {
                &mut self[id.index()]
            }
        }
    };
}

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident = $prefix:literal,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        cranelift_entity::entity_impl!($name, $prefix);
        indexes!($name, Vec<T>);
        indexes!($name, [T]);
    )*};
}

ids! {
    /// A basic block, in layout order.
    Block = "b",
    /// A part of a block between two groups of selects.
    Node = "n",
    /// An edge between nodes.
    Edge = "e",
    /// A pointer that may be a counted reference.
    Val = "v",
    /// The values that phis and selects join, or one value that none does.
    WebId = "w",
    /// An event, by its position when the function was read.
    Inst = "i",
    /// A function that the module defines.
    Func = "f",
}

/// The first `count` ids.
pub fn all<I: Id>(count: usize) -> impl DoubleEndedIterator<Item = I> {
    (0..count).map(I::new)
}

/// A table with room for `count` ids. Each has the default until it is set.
pub fn table<I: Id, T: Clone + Default>(count: usize) -> Table<I, T> {
    let mut table = Table::new();
    table.resize(count);
    table
}

/// A list of ids for each id, in one allocation.
#[derive(Clone)]
pub struct Lists<I> {
    ends: Vec<u32>,
    items: Vec<I>,
}

impl<I: Id> Lists<I> {
    pub fn with_capacity(lists: usize) -> Self {
        Lists { ends: Vec::with_capacity(lists), items: Vec::with_capacity(2 * lists) }
    }

    pub fn push(&mut self, list: impl IntoIterator<Item = I>) {
        self.items.extend(list);
        self.ends.push(self.items.len() as u32);
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// How many items the lists have together.
    pub fn total(&self) -> usize {
        self.items.len()
    }

    /// Where the list of `id` lies among all items.
    pub fn span(&self, id: I) -> Range<usize> {
        let start = id.index().checked_sub(1).map_or(0, |before| self.ends[before]);
        start as usize..self.ends[id.index()] as usize
    }

    pub fn of(&self, id: I) -> &[I] {
        &self.items[self.span(id)]
    }

    /// The same graph with every edge turned round.
    pub fn reversed(&self) -> Self {
        let mut ends = vec![0; self.len()];
        for to in &self.items {
            ends[to.index()] += 1;
        }
        let mut total = 0;
        for end in &mut ends {
            total += std::mem::replace(end, total);
        }
        let mut items = self.items.clone();
        for from in all(self.len()) {
            for to in self.of(from) {
                items[ends[to.index()] as usize] = from;
                ends[to.index()] += 1;
            }
        }
        Lists { ends, items }
    }

    /// What `roots` reach without entering a `seen` id, each after all that it reaches first.
    pub fn postorder(&self, roots: impl IntoIterator<Item = I>, seen: &mut [bool]) -> Vec<I> {
        let (mut order, mut stack) = (Vec::new(), Vec::new());
        for root in roots {
            if !std::mem::replace(&mut seen[root.index()], true) {
                // Most graphs are small, and growing by steps would cost more than the walk.
                order.reserve(self.len().min(64));
                stack.reserve(self.len().min(32));
                stack.push((root, self.of(root).iter()));
            }
            while let Some((id, rest)) = stack.last_mut() {
                match rest.find(|next| !seen[next.index()]) {
                    Some(&next) => {
                        seen[next.index()] = true;
                        stack.push((next, self.of(next).iter()));
                    }
                    None => {
                        order.push(*id);
                        stack.pop();
                    }
                }
            }
        }
        order
    }

    /// The strongly connected components, each after those that it reaches.
    pub fn components(&self) -> Vec<Vec<I>> {
        let order = self.reversed().postorder(all(self.len()), &mut vec![false; self.len()]);
        let mut seen = vec![false; self.len()];
        let found = order.into_iter().rev().map(|root| self.postorder([root], &mut seen));
        found.filter(|component| !component.is_empty()).collect()
    }

    pub fn is_cycle(&self, component: &[I]) -> bool {
        component.len() > 1 || self.of(component[0]).contains(&component[0])
    }

    pub fn cycles(&self) -> Vec<Vec<I>> {
        self.components().into_iter().filter(|component| self.is_cycle(component)).collect()
    }
}

/// A set of ids that is emptied in constant time.
pub struct Marks {
    stamps: Vec<u64>,
    now: u64,
}

impl Marks {
    pub fn new(count: usize) -> Marks {
        Marks { stamps: vec![0; count], now: 1 }
    }

    pub fn clear(&mut self) {
        self.now += 1;
    }

    /// Returns whether `id` is new to the set.
    pub fn insert(&mut self, id: impl Id) -> bool {
        std::mem::replace(&mut self.stamps[id.index()], self.now) != self.now
    }

    pub fn contains(&self, id: impl Id) -> bool {
        self.stamps[id.index()] == self.now
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn components_come_callees_first() {
        let mut calls = Lists::with_capacity(4);
        for callees in [&[1][..], &[2], &[1, 3], &[]] {
            calls.push(callees.iter().map(|&callee| Func(callee)));
        }
        let mut components = calls.components();
        components[1].sort();
        assert_eq!(components, [vec![Func(3)], vec![Func(1), Func(2)], vec![Func(0)]]);
    }
}
