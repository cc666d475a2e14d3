//! The model of memory and reference counts.
//!
//! An object is 32 bytes: one item `{meminfo, data}` that it owns, an `i64` of payload, and its own
//! data pointer, where NRT keeps it. The count is held apart. Objects are numbered in the order of
//! their allocation and never reused, so two runs of one program can be compared object by object.

const OBJECTS: u64 = 1 << 40;
const STACK: u64 = 1 << 41;
/// Marks a data pointer: it reaches the same bytes as the meminfo, but is no operand for a refop.
pub const DATA: u64 = 1 << 42;
const STRIDE: u64 = 256;
pub const PAYLOAD: u64 = 16;
/// `@empty`: the data of a constant array, whose meminfo is null.
pub const EMPTY: u64 = OBJECTS | DATA;
/// Any other global.
pub const GLOBAL: u64 = EMPTY + STRIDE;
/// An undefined pointer, and the content of a new stack slot.
pub const GARBAGE: u64 = 0xAAAA_AAAA_AAAA_AAAA;

/// Why a run did not finish.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stop {
    UseAfterFree(FreedBy),
    DoubleFree(FreedBy),
    /// A bad pointer, or `unreachable`.
    Undefined,
    /// At the exit, more references to an object exist than its count says.
    Uncounted,
    OutOfFuel,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FreedBy {
    Decref,
    Helper,
}

struct Object {
    bytes: [u8; 32],
    count: u32,
    destructor: bool,
    freed: Option<FreedBy>,
}

#[derive(Default)]
pub struct Heap {
    objects: Vec<Object>,
    pub stack: Vec<u8>,
    /// References that the caller holds throughout.
    pub held: Vec<u64>,
    /// References that unknown code holds, until it is asked to drop them.
    pub kept: Vec<u64>,
}

impl Heap {
    pub fn reset(&mut self) {
        self.objects.clear();
        self.stack.clear();
        self.held.clear();
        self.kept.clear();
        self.allocate(false); // EMPTY
        self.allocate(false); // GLOBAL
    }

    pub fn allocate(&mut self, destructor: bool) -> u64 {
        let meminfo = OBJECTS + self.objects.len() as u64 * STRIDE;
        let mut bytes = [0; 32];
        bytes[8..16].copy_from_slice(&EMPTY.to_le_bytes());
        bytes[24..].copy_from_slice(&(meminfo | DATA).to_le_bytes());
        self.objects.push(Object { bytes, count: 1, destructor, freed: None });
        meminfo
    }

    /// A new container, and the new item that it owns.
    pub fn allocate_container(&mut self) -> Result<[u64; 2], Stop> {
        let (container, item) = (self.allocate(true), self.allocate(false));
        self.set_item(container, [item, item | DATA]).and(Ok([container, item]))
    }

    pub fn push_slot(&mut self, size: usize) -> u64 {
        let top = self.stack.len();
        self.stack.resize(top + size, GARBAGE as u8);
        STACK + top as u64
    }

    pub fn on_stack(address: u64) -> bool {
        address & !(u32::MAX as u64) == STACK
    }

    fn index(&self, address: u64) -> Option<usize> {
        let index = ((address & !DATA).wrapping_sub(OBJECTS) / STRIDE) as usize;
        (index < self.objects.len()).then_some(index)
    }

    pub fn bytes(&mut self, address: u64, size: usize) -> Result<&mut [u8], Stop> {
        let (bytes, start) = if Self::on_stack(address) {
            (&mut self.stack[..], address - STACK)
        } else {
            let index = self.index(address).ok_or(Stop::Undefined)?;
            let object = &mut self.objects[index];
            if let Some(by) = object.freed {
                return Err(Stop::UseAfterFree(by));
            }
            (&mut object.bytes[..], address % STRIDE)
        };
        bytes.get_mut(start as usize..start as usize + size).ok_or(Stop::Undefined)
    }

    pub fn load(&mut self, address: u64, size: usize) -> Result<u64, Stop> {
        let mut word = [0; 8];
        word[..size].copy_from_slice(self.bytes(address, size)?);
        Ok(u64::from_le_bytes(word))
    }

    pub fn store(&mut self, address: u64, size: usize, value: u64) -> Result<(), Stop> {
        self.bytes(address, size)?.copy_from_slice(&value.to_le_bytes()[..size]);
        Ok(())
    }

    pub fn item(&mut self, address: u64) -> Result<[u64; 2], Stop> {
        Ok([self.load(address, 8)?, self.load(address + 8, 8)?])
    }

    pub fn set_item(&mut self, address: u64, [meminfo, data]: [u64; 2]) -> Result<(), Stop> {
        self.store(address, 8, meminfo)?;
        self.store(address + 8, 8, data)
    }

    fn meminfo_index(&self, meminfo: u64) -> Option<usize> {
        self.index(meminfo).filter(|_| meminfo & (DATA | (STRIDE - 1)) == 0)
    }

    fn counted(&mut self, meminfo: u64) -> Result<&mut Object, Stop> {
        let index = self.meminfo_index(meminfo);
        Ok(&mut self.objects[index.ok_or(Stop::Undefined)?])
    }

    pub fn incref(&mut self, meminfo: u64) -> Result<(), Stop> {
        if meminfo != 0 {
            let object = self.counted(meminfo)?;
            if let Some(by) = object.freed {
                return Err(Stop::UseAfterFree(by));
            }
            object.count += 1;
        }
        Ok(())
    }

    pub fn decref(&mut self, mut meminfo: u64, by: FreedBy) -> Result<(), Stop> {
        while meminfo != 0 {
            let object = self.counted(meminfo)?;
            if let Some(by) = object.freed {
                return Err(Stop::DoubleFree(by));
            }
            object.count -= 1;
            if object.count > 0 {
                break;
            }
            object.freed = Some(by);
            meminfo = if object.destructor { object.item() } else { 0 };
        }
        Ok(())
    }

    pub fn count(&mut self, meminfo: u64) -> Result<u32, Stop> {
        Ok(self.counted(meminfo)?.count)
    }

    pub fn counts(&self) -> Vec<u32> {
        self.objects.iter().map(|object| object.count).collect()
    }

    /// Each object that has an item, with that item.
    pub fn owners(&self) -> impl Iterator<Item = [u64; 2]> {
        let pairs =
            (0..).zip(&self.objects).map(|(i, object)| [OBJECTS + i * STRIDE, object.item()]);
        pairs.filter(|pair| pair[1] != 0)
    }

    /// Checks that every reference which outlives the call has its count.
    pub fn audit(&self) -> Result<(), Stop> {
        let mut spare = self.counts();
        let live = self.objects.iter().filter(|object| object.freed.is_none());
        let references = live.map(Object::item).chain(self.held.iter().chain(&self.kept).copied());
        for index in references.filter_map(|meminfo| self.meminfo_index(meminfo)) {
            spare[index] = spare[index].checked_sub(1).ok_or(Stop::Uncounted)?;
        }
        Ok(())
    }
}

impl Object {
    fn item(&self) -> u64 {
        u64::from_le_bytes(self.bytes[..8].try_into().unwrap())
    }
}

/// Names a word of an input: `o2` is the first object after the globals.
pub fn describe(word: u64) -> String {
    match word {
        EMPTY => "@empty".into(),
        _ if Heap::on_stack(word) => "slot".into(),
        _ if word & OBJECTS != 0 && word < 2 * DATA => format!("o{}", word as u32 as u64 / STRIDE),
        _ => word.to_string(),
    }
}
