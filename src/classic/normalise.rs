//! Delays decrefs within their block, so that they follow the increfs that can cancel them.

use crate::model::{Function, Op, Place};
use rustc_hash::FxHashSet;

/// In each block with an incref, every decref moves to the end.
pub fn normalise_as_upstream(function: &mut Function) {
    for block in &function.blocks {
        let events = &mut function.events[block.events.clone()];
        if events.iter().any(|event| event.is_incref()) {
            events.sort_by_key(|event| event.is_decref());
            for decref in events.iter_mut().filter(|event| event.is_decref()) {
                decref.place = Place::End;
            }
        }
    }
}

/// Finds the same pairs, but moves a decref no further than the last refop that may be part of
/// one. A move past a call that releases, or past another incref, would put a release inside a pair.
pub fn normalise_safely(function: &mut Function) {
    let mut spans = Vec::new();
    for block in &function.blocks {
        let mut start = block.events.start;
        for stretch in function.events[block.events.clone()]
            .split(|event| matches!(event.op, Op::Release | Op::Barrier))
        {
            let (mut taken, mut released) = (FxHashSet::default(), FxHashSet::default());
            let mut last = None;
            for (at, event) in stretch.iter().enumerate() {
                let (value, own, other) = match event.op {
                    Op::Incref(value) => (value, &mut taken, &released),
                    Op::Decref(value) => (value, &mut released, &taken),
                    _ => continue,
                };
                own.insert(value);
                if other.contains(&value) {
                    last = Some(at);
                }
            }
            spans.extend(last.map(|last| start..start + last + 1));
            start += stretch.len() + 1;
        }
    }
    for span in spans {
        function.gather(span, |_| false);
    }
}
