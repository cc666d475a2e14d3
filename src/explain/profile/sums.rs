//! A table of sums that one thread adds to and any may read. It takes no lock and calls no
//! `malloc`, so it is quick, and a signal's handler may use it.

use super::sampler::{Zeroable, zeroed};
use std::iter::successors;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// The first level has 2 to this power places, and each further one four times as many.
const FIRST_BITS: u32 = 10;
const LEVELS: usize = 8;
/// A key that finds this many places taken goes to the next level.
const PROBES: usize = 8;

pub type Key = [u64; 2];

/// It is free while `times` is 0.
pub struct Entry {
    key: [AtomicU64; 2],
    times: AtomicU64,
    amount: AtomicU64,
}

#[allow(unsafe_code)]
// SAFETY: it holds only integers.
unsafe impl Zeroable for Entry {}

#[derive(Default)]
pub struct Sums([OnceLock<&'static [Entry]>; LEVELS]);

impl Entry {
    fn key(&self) -> Key {
        [self.key[0].load(Relaxed), self.key[1].load(Relaxed)]
    }
}

impl Sums {
    #[inline]
    pub fn add(&self, key: Key, amount: u64) {
        let hash = (key[0] ^ key[1].rotate_left(24)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        for (level, bits) in self.0.iter().zip(successors(Some(FIRST_BITS), |it| Some(it + 2))) {
            let entries = level.get_or_init(|| zeroed((1 << bits) + PROBES));
            for entry in entries.iter().skip((hash >> (64 - bits)) as usize).take(PROBES) {
                let times = entry.times.load(Relaxed);
                if times == 0 {
                    entry.key.iter().zip(key).for_each(|(place, part)| place.store(part, Relaxed));
                } else if entry.key() != key {
                    continue;
                }
                entry.amount.store(entry.amount.load(Relaxed).wrapping_add(amount), Relaxed);
                return entry.times.store(times + 1, Release);
            }
        }
    }

    /// Each key, with how often it was added and the sum of the amounts.
    pub fn read(&self) -> impl Iterator<Item = (Key, [u64; 2])> {
        self.0.iter().filter_map(OnceLock::get).copied().flatten().filter_map(|entry| {
            let times = Some(entry.times.load(Acquire)).filter(|&it| it > 0)?;
            Some((entry.key(), [times, entry.amount.load(Relaxed)]))
        })
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_key_is_lost_or_repeated_as_it_grows() {
        let (sums, keys) = (super::Sums::default(), (0..50_000).map(|it| [it / 7, it % 7]));
        keys.clone().chain(keys.clone()).for_each(|key| sums.add(key, key[0]));
        let mut found = Vec::from_iter(sums.read());
        found.sort();
        assert!(found.into_iter().eq(keys.map(|key| (key, [2, 2 * key[0]]))));
    }
}
