//! Makes the heap and the arguments of one call from a seed.
//!
//! Every argument is alive on entry. Some are held by the caller, and others only by another object
//! or by unknown code, so the call can free them. Arguments may alias and own each other.

use super::arithmetic::mask;
use super::heap::{self, DATA, EMPTY, FreedBy, Heap, PAYLOAD, Stop};
use fastrand::Rng;

#[derive(Clone, Copy, PartialEq)]
pub enum Parameter {
    /// `%retptr`
    Result,
    /// `%excinfo`
    Exception,
    Object,
    /// `%NAME.data`: the data pointer of the object before it.
    Data,
    /// `%tape`: random bits, which a generated function consumes to make its decisions.
    Tape,
    Integer(u32),
    Double,
}

#[derive(Clone, Copy)]
pub struct Input {
    pub seed: u64,
    /// Keeps the other arguments, but gives each pointer an object and an item of its own.
    pub apart: bool,
}

pub fn arguments(
    heap: &mut Heap,
    parameters: &[Parameter],
    input: Input,
) -> Result<Vec<u64>, Stop> {
    let mut rng = Rng::with_seed(input.seed);
    heap.reset();
    // A fragile heap is a chain in which each count is 1, so that any early release frees.
    let fragile = rng.bool();
    let objects = &mut [0; 5][..if fragile { rng.usize(2..=3) } else { rng.usize(1..=5) }];
    objects.fill_with(|| heap.allocate(true));
    for (i, &object) in objects.iter().enumerate() {
        heap.store(object + PAYLOAD, 8, rng.u64(..=8))?;
        if i > 0 && (fragile || rng.u8(..4) > 0) {
            let item = objects[if fragile { i - 1 } else { rng.usize(..i) }];
            heap.incref(item)?;
            heap.set_item(object, [item, item | DATA])?;
        }
    }
    for &object in objects.iter() {
        if heap.count(object)? > 1 && (fragile || rng.bool()) {
            heap.decref(object, FreedBy::Helper)?;
        } else if rng.bool() {
            heap.kept.push(object);
        } else {
            heap.held.push(object);
        }
    }
    let mut arguments: Vec<u64> = Vec::with_capacity(parameters.len());
    for (i, parameter) in parameters.iter().enumerate() {
        let has_data = parameters.get(i + 1) == Some(&Parameter::Data);
        arguments.push(match *parameter {
            Parameter::Result | Parameter::Exception => {
                let slot = heap.push_slot(64);
                heap.bytes(slot, 64)?.fill(0);
                slot
            }
            Parameter::Object if has_data && rng.u8(..16) == 0 => 0,
            Parameter::Object => {
                let shared = objects[rng.usize(..objects.len())];
                if input.apart { held_container(heap)? } else { shared }
            }
            Parameter::Data if arguments[i - 1] == 0 => EMPTY,
            Parameter::Data => arguments[i - 1] | DATA,
            Parameter::Tape => rng.u64(..1 << 12),
            Parameter::Integer(bits) => {
                (if rng.bool() { rng.u64(..4) } else { rng.u64(..20) }) & mask(bits)
            }
            Parameter::Double => [0.0, 1.0, f64::NAN][rng.usize(..3)].to_bits(),
        });
    }
    Ok(arguments)
}

fn held_container(heap: &mut Heap) -> Result<u64, Stop> {
    let [container, _] = heap.allocate_container()?;
    heap.held.push(container);
    Ok(container)
}

/// The call that `input` makes, in words.
pub fn describe(function: &super::Function, input: Input) -> String {
    let mut heap = Heap::default();
    let list = |words: &[u64]| {
        words.iter().map(|&word| heap::describe(word)).collect::<Vec<_>>().join(", ")
    };
    let arguments = list(&arguments(&mut heap, &function.parameters, input).unwrap());
    let owners: Vec<_> =
        heap.owners().map(|pair| pair.map(heap::describe).join(" owns ")).collect();
    let (held, kept) = (list(&heap.held), list(&heap.kept));
    format!(
        "@{}({arguments}); the caller holds [{held}], unknown code [{kept}]; {}",
        function.name,
        owners.join(", ")
    )
}
