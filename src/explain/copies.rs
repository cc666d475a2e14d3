//! Tells the calls that stand for a line from LLVM's other copies of them.
//!
//! LLVM copies a loop for cases that no program meets, such as empty arrays, and deletes the work
//! from such a copy. So of one line's calls of one function, those in the fullest loop count.

use super::Place;
use crate::llvm::{Call, Instruction, Loops};
use crate::read::Reading;
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

pub fn lesser(reading: &Reading, lines: &FxHashMap<Instruction, Rc<Place>>) -> FxHashSet<Call> {
    let (function, mut sizes) = (reading.function, FxHashMap::<_, usize>::default());
    if lines.is_empty() {
        return FxHashSet::default();
    }
    let loops = Loops::new(function);
    for block in function.blocks() {
        let size = block.instructions().count();
        loops.around(block).for_each(|header| *sizes.entry(header).or_default() += size);
    }
    let fullness = |call: Call| {
        let size = loops.around(call.block()).next().map(|header| sizes[&header]);
        (reading.frequency(call).depth, size)
    };
    let mut groups = FxHashMap::<_, Vec<Call>>::default();
    for call in function.calls().filter(|&it| !reading.frequency(it).is_cold) {
        let group = lines.get(&*call).map(|line| groups.entry((line, call.callee())).or_default());
        group.into_iter().for_each(|group| group.push(call));
    }
    let lesser = groups.into_values().flat_map(|calls| {
        let most = calls.iter().map(|&it| fullness(it)).max();
        calls.into_iter().filter(move |&it| Some(fullness(it)) < most)
    });
    lesser.collect()
}
