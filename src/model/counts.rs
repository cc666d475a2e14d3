//! A small signed multiset of values, or of webs.

use super::{Id, Val};

/// Analyses count no further from zero than this, so that loops settle.
pub const CAP: i32 = 8;

/// Sorted by id. It holds no zero count, and never id 0, which is null or null's web: a reference
/// to null is nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Counts<K = Val>(Vec<(K, i32)>);

impl<K> Default for Counts<K> {
    fn default() -> Self {
        Counts(Vec::new())
    }
}

impl<K: Id + Ord> Counts<K> {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (K, i32)> + '_ {
        self.0.iter().copied()
    }

    pub fn get(&self, id: K) -> i32 {
        self.find(id).map_or(0, |at| self.0[at].1)
    }

    pub fn set(&mut self, id: K, count: i32) {
        match self.find(id) {
            Ok(at) if count == 0 => _ = self.0.remove(at),
            Ok(at) => self.0[at].1 = count,
            Err(at) if count != 0 && id.index() != 0 => self.0.insert(at, (id, count)),
            Err(_) => {}
        }
    }

    pub fn add(&mut self, id: K, step: i32) {
        self.set(id, self.get(id) + step);
    }

    /// Adds `step`, staying between 0 and the cap.
    pub fn bump(&mut self, id: K, step: i32) {
        self.set(id, (self.get(id) + step).clamp(0, CAP));
    }

    /// Replaces each count that is not zero.
    pub fn update(&mut self, mut new: impl FnMut(K, i32) -> i32) {
        self.0.retain_mut(|(id, count)| {
            *count = new(*id, *count);
            *count != 0
        });
    }

    /// Combines the two counts of each id. `with(0, 0)` must be 0.
    pub fn combine(&self, other: &Self, with: impl Fn(i32, i32) -> i32) -> Self {
        let (mut left, mut right) = (&self.0[..], &other.0[..]);
        let mut combined = Vec::new();
        loop {
            let id = match (left.first(), right.first()) {
                (Some(a), Some(b)) => a.0.min(b.0),
                (Some(only), None) | (None, Some(only)) => only.0,
                (None, None) => break,
            };
            let take = |side: &mut &[(K, i32)]| match side.first() {
                Some(&(first, count)) if first == id => {
                    *side = &side[1..];
                    count
                }
                _ => 0,
            };
            let count = with(take(&mut left), take(&mut right));
            if count != 0 {
                combined.push((id, count));
            }
        }
        Counts(combined)
    }

    fn find(&self, id: K) -> Result<usize, usize> {
        self.0.binary_search_by_key(&id, |entry| entry.0)
    }
}

/// Sums the counts of each id.
impl<K: Id + Ord> FromIterator<(K, i32)> for Counts<K> {
    fn from_iter<T: IntoIterator<Item = (K, i32)>>(entries: T) -> Self {
        let mut entries: Vec<_> = entries.into_iter().collect();
        entries.sort_unstable();
        entries.dedup_by(|next, first| {
            let same = next.0 == first.0;
            first.1 += if same { next.1 } else { 0 };
            same
        });
        entries.retain(|&(id, count)| count != 0 && id.index() != 0);
        Counts(entries)
    }
}
