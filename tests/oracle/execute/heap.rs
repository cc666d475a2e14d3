//! The model of the heap and of reference counts.
//!
//! A meminfo is 32 bytes: one item `{meminfo, data}`, an `i64` of payload, and its data pointer,
//! where NRT keeps it. The count is held apart. There are two kinds:
//!
//! - An *object's* data is those same bytes. If it has a destructor, it owns its item.
//! - An *array* has a data area of the size that was asked for, filled with zeros.
//!
//! Each kind is numbered in the order of allocation. No pass moves an object, so two runs of one
//! program can be compared object by object. That does not hold for arrays: see `remains`.

use super::address::{self, DATA, EMPTY, GARBAGE, GLOBAL, Region};
use super::poison::{State, Word};
use super::stack::Stack;
use super::{Stop, World};
use std::ops::Range;

pub const PAYLOAD: u64 = 16;
/// The allocation of a larger array fails.
const LARGEST_ARRAY: u64 = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FreedBy {
    Decref,
    Helper,
}

pub struct MemInfo {
    header: Range<usize>,
    data: Range<usize>,
    pub count: u32,
    destructor: bool,
    /// The destructor's argument, by which the recycler chains dead arrays.
    link: u64,
    pub freed: Option<FreedBy>,
}

#[derive(Default)]
pub struct Heap {
    pub objects: Vec<MemInfo>,
    pub arrays: Vec<MemInfo>,
    bytes: Vec<u8>,
    pub stack: Stack,
    /// References that the caller holds throughout.
    pub held: Vec<u64>,
    /// References that unknown code holds, until it is asked to drop them.
    pub kept: Vec<u64>,
    /// The containers that another thread empties when it gets to run.
    pub shared: Vec<u64>,
    pub other_thread_ran: bool,
    pub world: World,
}

impl Heap {
    pub fn reset(&mut self) {
        self.objects.clear();
        self.arrays.clear();
        self.bytes.clear();
        self.stack.reset();
        self.held.clear();
        self.kept.clear();
        self.shared.clear();
        (self.other_thread_ran, self.world) = (false, World::Plain);
        self.allocate(false); // EMPTY
        self.allocate(false); // GLOBAL
    }

    fn header(&mut self, meminfo: u64) -> Range<usize> {
        let start = self.bytes.len();
        self.bytes.extend([0, EMPTY, 0, meminfo | DATA].map(u64::to_le_bytes).as_flattened());
        start..self.bytes.len()
    }

    pub fn allocate(&mut self, destructor: bool) -> u64 {
        let meminfo = Region::Objects.address(self.objects.len());
        let header = self.header(meminfo);
        let data = header.clone();
        self.objects.push(MemInfo { header, data, count: 1, destructor, link: 0, freed: None });
        meminfo
    }

    /// Null if `size` is too large.
    pub fn allocate_array(&mut self, size: u64) -> u64 {
        if size > LARGEST_ARRAY {
            return 0;
        }
        let meminfo = Region::Arrays.address(self.arrays.len());
        let header = self.header(meminfo);
        let data = header.end..header.end + size as usize;
        self.bytes.resize(data.end, 0);
        self.arrays.push(MemInfo {
            header,
            data,
            count: 1,
            destructor: false,
            link: 0,
            freed: None,
        });
        meminfo
    }

    /// A new container, and the new item that it owns.
    pub fn allocate_container(&mut self) -> Result<[u64; 2], Stop> {
        let (container, item) = (self.allocate(true), self.allocate(false));
        self.set_item(container, [item, item | DATA]).and(Ok([container, item]))
    }

    /// The object or array that `address` points into.
    pub fn find(&self, address: u64) -> Option<&MemInfo> {
        match Region::of(address)? {
            Region::Objects => self.objects.get(address::index(address)),
            Region::Arrays => self.arrays.get(address::index(address)),
            Region::Stack => None,
        }
    }

    pub fn is_meminfo(&self, word: u64) -> bool {
        word & DATA == 0 && address::offset(word) == 0 && self.find(word).is_some()
    }

    /// The whole words of its data.
    pub fn words(&self, of: &MemInfo) -> impl Iterator<Item = u64> {
        self.bytes[of.data.clone()].as_chunks().0.iter().map(|&word| u64::from_le_bytes(word))
    }

    /// The bytes with their states, of which the heap has none: all that it holds is defined.
    fn at(&mut self, address: u64, size: usize) -> Result<(&mut [u8], &mut [State]), Stop> {
        if Region::of(address) == Some(Region::Stack) {
            return self.stack.at(address, size);
        }
        let found = self.find(address).ok_or(Stop::Undefined)?;
        if let Some(by) = found.freed {
            return Err(Stop::UseAfterFree(by));
        }
        let area = if address & DATA == 0 { found.header.clone() } else { found.data.clone() };
        let rest = self.bytes[area].get_mut(address::offset(address)..);
        Ok((rest.and_then(|rest| rest.get_mut(..size)).ok_or(Stop::Undefined)?, &mut []))
    }

    pub fn fill(&mut self, address: u64, size: usize, byte: u8) -> Result<(), Stop> {
        let (bytes, states) = self.at(address, size)?;
        bytes.fill(byte);
        states.fill(State::Defined);
        Ok(())
    }

    pub fn copy(&mut self, to: u64, from: u64, size: usize) -> Result<(), Stop> {
        let (bytes, mut states) = self.at(from, size).map(|it| (it.0.to_vec(), it.1.to_vec()))?;
        states.resize(size, State::Defined);
        self.write(to, &bytes, &states)
    }

    fn write(&mut self, address: u64, bytes: &[u8], states: &[State]) -> Result<(), Stop> {
        let to = self.at(address, bytes.len())?;
        to.0.copy_from_slice(bytes);
        if !to.1.is_empty() {
            to.1.copy_from_slice(states);
        } else if states.iter().any(|&state| state != State::Defined) {
            return Err(Stop::Poison);
        }
        Ok(())
    }

    pub fn load_word(&mut self, address: u64, size: usize) -> Result<Word, Stop> {
        let is_scribbled = self.world == World::Scribbled;
        let (bytes, states) = match self.at(address, size) {
            Err(Stop::UseAfterFree(_)) if is_scribbled => return Ok(GARBAGE.into()),
            found => found?,
        };
        let mut word = [0; 8];
        word[..size].copy_from_slice(bytes);
        Ok(Word { bits: u64::from_le_bytes(word), state: State::of_bytes(states) })
    }

    pub fn load(&mut self, address: u64, size: usize) -> Result<u64, Stop> {
        self.load_word(address, size)?.defined()
    }

    /// As `load`, but a meminfo has NRT's own layout. Only an array has no destructor there.
    pub fn load_as_nrt(&mut self, address: u64) -> Result<u64, Stop> {
        let offset = address::offset(address) as u64;
        if Region::of(address) == Some(Region::Stack) {
            return self.load(address, 8);
        }
        let data = self.load(address - offset + 24, 8)?;
        let MemInfo { count, link, data: ref area, .. } = *self.counted(address - offset)?;
        let destructor = if Region::of(address) == Some(Region::Arrays) { 0 } else { GLOBAL };
        let header = [count.into(), destructor, link, data, area.len() as u64, 0];
        header.get(offset as usize / 8).copied().ok_or(Stop::Undefined)
    }

    /// The recycler may write only to its chains, and to the link of a live array.
    pub fn store_as_nrt(&mut self, address: u64, value: u64) -> Result<(), Stop> {
        match (Region::of(address), address::offset(address)) {
            (Some(Region::Stack), _) => self.store(address, 8, value),
            (Some(Region::Arrays), 16) => {
                self.load_as_nrt(address)?;
                self.counted(address - 16)?.link = value;
                Ok(())
            }
            _ => Err(Stop::Undefined),
        }
    }

    pub fn store_word(&mut self, address: u64, size: usize, word: Word) -> Result<(), Stop> {
        self.write(address, &word.bits.to_le_bytes()[..size], &[word.state; 8][..size])
    }

    pub fn store(&mut self, address: u64, size: usize, value: u64) -> Result<(), Stop> {
        self.store_word(address, size, value.into())
    }

    pub fn item(&mut self, address: u64) -> Result<[u64; 2], Stop> {
        Ok([self.load(address, 8)?, self.load(address + 8, 8)?])
    }

    pub fn set_item(&mut self, address: u64, [meminfo, data]: [u64; 2]) -> Result<(), Stop> {
        self.store(address, 8, meminfo)?;
        self.store(address + 8, 8, data)
    }

    pub fn counted(&mut self, meminfo: u64) -> Result<&mut MemInfo, Stop> {
        if !self.is_meminfo(meminfo) {
            return Err(Stop::Undefined);
        }
        let is_array = Region::of(meminfo) == Some(Region::Arrays);
        let all = if is_array { &mut self.arrays } else { &mut self.objects };
        Ok(&mut all[address::index(meminfo)])
    }

    /// A meminfo on the stack has a small count in its first word, which must not reach zero.
    fn count_on_stack(&mut self, meminfo: u64, change: i64) -> Result<(), Stop> {
        let (old, sane) = (self.load(meminfo, 8)?, 1..100);
        let new = old.wrapping_add_signed(change);
        if !sane.contains(&old) || !sane.contains(&new) {
            return Err(Stop::Undefined);
        }
        self.store(meminfo, 8, new)
    }

    pub fn incref(&mut self, meminfo: u64) -> Result<(), Stop> {
        if Region::of(meminfo) == Some(Region::Stack) {
            return self.count_on_stack(meminfo, 1);
        }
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
        if Region::of(meminfo) == Some(Region::Stack) {
            return self.count_on_stack(meminfo, -1);
        }
        while meminfo != 0 && self.world != World::Immortal {
            let object = self.counted(meminfo)?;
            if let Some(by) = object.freed {
                return Err(Stop::DoubleFree(by));
            }
            object.count -= 1;
            if object.count > 0 {
                break;
            }
            let item = if object.destructor { self.load(meminfo, 8)? } else { 0 };
            self.counted(meminfo)?.freed = Some(by);
            meminfo = item;
        }
        Ok(())
    }

    pub fn drop_kept(&mut self) -> Result<(), Stop> {
        while let Some(meminfo) = self.kept.pop() {
            self.decref(meminfo, FreedBy::Helper)?;
        }
        Ok(())
    }

    /// Each object that has an item, with that item.
    pub fn owners(&self) -> impl Iterator<Item = [u64; 2]> {
        self.objects.iter().enumerate().filter_map(|(index, object)| {
            let item = self.words(object).next().filter(|&item| item != 0)?;
            Some([Region::Objects.address(index), item])
        })
    }
}
