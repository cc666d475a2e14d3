//! A small signed multiset of values.

use super::{NULL, Val};

/// Sorted by value. It holds no zero count, and never null: a reference to null is nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Counts(Vec<(Val, i32)>);

impl Counts {
    /// Analyses count no further from zero than this, so that loops settle.
    pub const CAP: i32 = 8;

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = (Val, i32)> + '_ {
        self.0.iter().copied()
    }

    pub fn get(&self, value: Val) -> i32 {
        self.find(value).map_or(0, |at| self.0[at].1)
    }

    pub fn set(&mut self, value: Val, count: i32) {
        match self.find(value) {
            Ok(at) if count == 0 => _ = self.0.remove(at),
            Ok(at) => self.0[at].1 = count,
            Err(at) if count != 0 && value != NULL => self.0.insert(at, (value, count)),
            Err(_) => {}
        }
    }

    pub fn add(&mut self, value: Val, step: i32) {
        self.set(value, self.get(value) + step);
    }

    /// Adds `step`, staying between 0 and the cap.
    pub fn bump(&mut self, value: Val, step: i32) {
        self.set(value, (self.get(value) + step).clamp(0, Self::CAP));
    }

    /// Replaces each count that is not zero.
    pub fn update(&mut self, mut new: impl FnMut(Val, i32) -> i32) {
        self.0.retain_mut(|(value, count)| {
            *count = new(*value, *count);
            *count != 0
        });
    }

    /// Combines the two counts of each value. `with(0, 0)` must be 0.
    pub fn combine(&self, other: &Counts, with: impl Fn(i32, i32) -> i32) -> Counts {
        let (mut left, mut right) = (self.iter().peekable(), other.iter().peekable());
        let mut combined = Vec::new();
        while let Some(value) =
            [left.peek(), right.peek()].iter().flatten().map(|entry| entry.0).min()
        {
            let [a, b] = [&mut left, &mut right]
                .map(|side| side.next_if(|entry| entry.0 == value).map_or(0, |entry| entry.1));
            combined.extend(Some((value, with(a, b))).filter(|entry| entry.1 != 0));
        }
        Counts(combined)
    }

    fn find(&self, value: Val) -> Result<usize, usize> {
        self.0.binary_search_by_key(&value, |entry| entry.0)
    }
}

/// Sums the counts of each value.
impl FromIterator<(Val, i32)> for Counts {
    fn from_iter<T: IntoIterator<Item = (Val, i32)>>(entries: T) -> Counts {
        let mut entries: Vec<_> = entries.into_iter().collect();
        entries.sort_unstable();
        entries.dedup_by(|next, first| {
            let same = next.0 == first.0;
            first.1 += if same { next.1 } else { 0 };
            same
        });
        entries.retain(|&(value, count)| count != 0 && value != NULL);
        Counts(entries)
    }
}
