//! Makes the heap and the arguments of one call from a seed.
//!
//! Every argument is alive on entry. Some are held by the caller, and others only by another object
//! or by unknown code, so the call can free them. Arguments may alias and own each other.

use super::address::{self, DATA, EMPTY};
use super::arithmetic::mask;
use super::heap::{FreedBy, Heap, PAYLOAD};
use super::{Stop, stack};
use fastrand::Rng;

/// The bytes at `%retptr`, and at `%excinfo`.
pub const SLOT_SIZE: usize = 64;

#[derive(Clone, Copy, PartialEq)]
pub enum Parameter {
    /// `%retptr`
    Result,
    /// `%excinfo`
    Exception,
    Object,
    /// `%NAME.array`: an array of `i64`s that the caller holds.
    Array,
    /// `%NAME.data`: the data pointer of the object or array before it.
    Data,
    /// `%NAME.length`: the number of elements in the array two places before it.
    Length,
    /// `%box`: the data of a container that the caller holds, whose item is an array.
    Box,
    /// `%tape`: random bits, which a generated function consumes to make its decisions.
    Tape,
    Integer(u32),
    /// `%NAME.any`: an `i64` of either sign, and small, near 2³² or huge.
    Any,
    Double,
}

#[derive(Clone, Copy)]
pub struct Input {
    pub seed: u64,
    pub world: World,
}

/// Ways to vary an input, which tell why a run went as it did.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum World {
    #[default]
    Plain,
    /// Keeps the other arguments, but gives each pointer an object and an item of its own.
    Apart,
    /// Decrefs do nothing, so that code with wrong counts runs to its end.
    Immortal,
    /// A load from freed memory gives garbage, and is no fault.
    Scribbled,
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
        if heap.counted(object)?.count > 1 && (fragile || rng.bool()) {
            heap.decref(object, FreedBy::Helper)?;
        } else if rng.bool() {
            heap.kept.push(object);
        } else {
            heap.held.push(object);
        }
    }
    if input.seed.is_multiple_of(2) {
        heap.shared.extend(objects.iter());
    }
    heap.world = input.world;
    let mut arguments: Vec<u64> = Vec::with_capacity(parameters.len());
    for (i, parameter) in parameters.iter().enumerate() {
        let has_data = parameters.get(i + 1) == Some(&Parameter::Data);
        arguments.push(match *parameter {
            Parameter::Result | Parameter::Exception => {
                let slot = heap.stack.push(SLOT_SIZE, 8, stack::OUTSIDE);
                heap.fill(slot, SLOT_SIZE, 0)?;
                slot
            }
            Parameter::Object if has_data && rng.u8(..16) == 0 => 0,
            Parameter::Object => {
                let shared = objects[rng.usize(..objects.len())];
                if input.world == World::Apart { held_container(heap)? } else { shared }
            }
            Parameter::Array
                if i >= 3 && parameters[i - 3] == Parameter::Array && rng.u8(..4) == 0 =>
            {
                arguments[i - 3]
            }
            Parameter::Array => {
                let array = filled_array(heap, &mut rng)?;
                heap.held.push(array);
                array
            }
            Parameter::Length => {
                heap.find(arguments[i - 2]).map_or(0, |array| heap.words(array).count() as u64)
            }
            Parameter::Box => {
                let (container, array) = (heap.allocate(true), filled_array(heap, &mut rng)?);
                heap.set_item(container, [array, array | DATA])?;
                heap.held.push(container);
                container | DATA
            }
            Parameter::Data if arguments[i - 1] == 0 => EMPTY,
            Parameter::Data => arguments[i - 1] | DATA,
            Parameter::Tape => rng.u64(..1 << 12),
            Parameter::Integer(bits) => {
                (if rng.bool() { rng.u64(..4) } else { rng.u64(..20) }) & mask(bits)
            }
            // Not of a size between, which could be taken for an address.
            Parameter::Any => (rng.i64(..) >> [0, 30, 31, 56][rng.usize(..4)]) as u64,
            Parameter::Double => [0.0, 1.0, f64::NAN][rng.usize(..3)].to_bits(),
        });
    }
    Ok(arguments)
}

/// Mostly short, and at times too long for any buffer on the stack.
fn filled_array(heap: &mut Heap, rng: &mut Rng) -> Result<u64, Stop> {
    let length = if rng.u8(..8) == 0 { rng.u64(60..140) } else { rng.u64(1..=4) };
    let array = heap.allocate_array(8 * length);
    (0..length).try_for_each(|i| heap.store((array | DATA) + 8 * i, 8, rng.u64(..1000)))?;
    Ok(array)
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
        words.iter().map(|&word| address::describe(word)).collect::<Vec<_>>().join(", ")
    };
    let arguments = list(&arguments(&mut heap, &function.parameters, input).unwrap());
    let owners: Vec<_> =
        heap.owners().map(|pair| pair.map(address::describe).join(" owns ")).collect();
    let (held, kept) = (list(&heap.held), list(&heap.kept));
    format!(
        "@{}({arguments}); the caller holds [{held}], unknown code [{kept}]; {}",
        function.name,
        owners.join(", ")
    )
}
