//! Delays decrefs within their block, so that they follow the increfs that can cancel them.

use crate::counts::model::{Event, Function, Op, Order};
use crate::model::Marks;

/// In each block with an incref, every decref moves to the end.
pub fn as_upstream(function: &Function) -> Order {
    let mut order = Order::default();
    for block in &function.blocks {
        let events = &function.events[block.events.clone()];
        if events.iter().any(Event::is_incref) && events.iter().any(Event::is_decref) {
            order.send_to_end(function, block.events.clone());
        }
    }
    order
}

/// Finds the same pairs, but moves a decref no further than the last refop that may be part of
/// one. A move past a call that releases, or past another incref, would put a release inside a pair.
pub fn safely(function: &Function) -> Order {
    let mut seen = [(); 2].map(|()| Marks::new(function.values.len()));
    let mut order = Order::default();
    for block in &function.blocks {
        let mut start = block.events.start;
        for stretch in function.events[block.events.clone()]
            .split(|event| matches!(event.op, Op::Release | Op::Barrier))
        {
            if let Some(last) = last_of_a_pair(stretch, &mut seen) {
                order.gather(function, start..start + last + 1, |_| false);
            }
            start += stretch.len() + 1;
        }
    }
    order
}

/// The position of the last refop that follows an opposite refop of its value.
/// The marks are scratch space.
fn last_of_a_pair(events: &[Event], [taken, released]: &mut [Marks; 2]) -> Option<usize> {
    taken.clear();
    released.clear();
    let mut last = None;
    for (at, event) in events.iter().enumerate() {
        let (value, own, other) = match event.op {
            Op::Incref(value) => (value, &mut *taken, &*released),
            Op::Decref(value) => (value, &mut *released, &*taken),
            _ => continue,
        };
        own.insert(value);
        if other.contains(value) {
            last = Some(at);
        }
    }
    last
}
