//! What a call leaves behind, in terms that do not depend on which arrays were on the heap.
//!
//! Starting from what the caller can see, we follow every pointer. An array is named by the order
//! in which that walk finds it, and its contents are compared under those names. Of the arrays that
//! nothing reaches, only the counts matter: they are leaks.

use super::Stop;
use super::address::{self, DATA, EMPTY, GARBAGE, GLOBAL, Region};
use super::heap::{Heap, MemInfo};
use rustc_hash::FxHasher;
use std::hash::Hasher;

#[derive(Clone, Debug, Default)]
pub struct Remains {
    /// A hash of all that the caller can reach.
    pub contents: u64,
    /// The count of each object, and of each array, in the order of allocation.
    pub objects: Vec<u32>,
    pub arrays: Vec<u32>,
    /// The indices of the arrays that can be reached, in the order of the walk.
    reached: Vec<usize>,
    /// Whether some count is higher than the number of references.
    pub leaked: bool,
}

impl Remains {
    /// `results` are the words that the call gave to its caller.
    pub fn of(heap: &mut Heap, results: &[u64]) -> Result<Self, Stop> {
        let leaked = audit(heap)?;
        // Unknown code lets go in the end, so it does not matter whether another thread made it.
        heap.drop_kept()?;
        let counts = |all: &[MemInfo]| all.iter().map(|each| each.count).collect();
        let (objects, arrays) = (counts(&heap.objects), counts(&heap.arrays));
        let mut remains = Self { objects, arrays, leaked, ..Self::default() };
        remains.walk(heap, [results, &heap.held, &[EMPTY, GLOBAL]].concat())?;
        Ok(remains)
    }

    fn walk(&mut self, heap: &Heap, mut words: Vec<u64>) -> Result<(), Stop> {
        let (mut hash, mut seen) = (FxHasher::default(), Vec::new());
        while let Some(word) = words.pop() {
            let (region, index) = (Region::of(word), address::index(word));
            if region == Some(Region::Stack) && !heap.stack.is_alive(word) {
                return Err(Stop::DeadStack);
            }
            let Some(found) = heap.find(word).filter(|found| found.freed.is_none()) else {
                hash.write_u64(address::placeless(word) ^ GARBAGE);
                continue;
            };
            let is_array = region == Some(Region::Arrays);
            let list = if is_array { &mut self.reached } else { &mut seen };
            let name = list.iter().position(|&other| other == index).unwrap_or_else(|| {
                words.extend(heap.words(found));
                list.push(index);
                list.len() - 1
            });
            let renamed =
                Region::Arrays.address(name) + (word & DATA) + address::offset(word) as u64;
            hash.write_u64(if is_array { renamed } else { word } ^ GARBAGE);
        }
        self.contents = hash.finish();
        Ok(())
    }

    /// Pairs of counts that are equal if neither run leaked more than the other.
    pub fn paired_counts(&self, other: &Self) -> Vec<(u32, u32)> {
        let total = |of: &Self| of.arrays.iter().sum::<u32>();
        let counts = |of: &Self| {
            // As many arrays are the same arrays, unless recycling has only changed their order.
            if self.arrays.len() == other.arrays.len() && total(self) != total(other) {
                return [&of.objects[..], &of.arrays].concat();
            }
            let reached = of.reached.iter().map(|&index| of.arrays[index]);
            let lost = total(of) - reached.clone().sum::<u32>();
            of.objects.iter().copied().chain(reached).chain([lost]).collect()
        };
        counts(self).into_iter().zip(counts(other)).collect()
    }
}

/// Checks that every reference which outlives the call has its count. Returns whether any is spare.
fn audit(heap: &Heap) -> Result<bool, Stop> {
    let all = || heap.objects.iter().chain(&heap.arrays);
    let mut spare: Vec<u32> = all().map(|each| each.count).collect();
    let items = all().filter(|each| each.freed.is_none()).flat_map(|each| heap.words(each).next());
    let references = items.chain(heap.held.iter().chain(&heap.kept).copied());
    for meminfo in references.filter(|&word| heap.is_meminfo(word)) {
        let is_array = Region::of(meminfo) == Some(Region::Arrays);
        let index = address::index(meminfo) + if is_array { heap.objects.len() } else { 0 };
        spare[index] = spare[index].checked_sub(1).ok_or(Stop::Uncounted)?;
    }
    // The first two are the globals.
    Ok(spare[2..].iter().any(|&count| count > 0))
}
