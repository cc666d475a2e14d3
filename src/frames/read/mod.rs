//! Reads where a function's pointers go.

mod calls;
mod overlaps;
mod places;

use super::model::{Action, Allocation, Kind, Part, Usage, Uses};
use crate::llvm::{self, Call, Instruction, Opcode, Shape, Value};
use crate::model::{Block, Move, NULL, TooLarge, Val};
use crate::numba::calls::has_convention;
use crate::numba::layout;
use crate::numba::refops::Refops;
use crate::read::Known;
use crate::read::addresses::{Address, Addresses};
use crate::read::cfg::Cfg;
use crate::read::pointers::{Pointers, is_copy};
pub use calls::Maker;
use places::Places;
use rustc_hash::{FxHashMap, FxHashSet};

/// The model, and what its indices stand for.
pub struct UsesInFull {
    pub uses: Uses,
    pub allocations: Vec<Made>,
    pub refops: Vec<Call>,
    /// The calls that free scratch memory, each with its operand.
    pub frees: Vec<(Call, Val)>,
}

/// An allocation in the IR.
pub struct Made {
    pub call: Call,
    pub maker: Maker,
    /// The instructions that fetch its data pointer, and that test it for failure.
    pub fetches: Vec<Instruction>,
    pub tests: Vec<Instruction>,
}

struct Reader<'a> {
    known: &'a Known,
    module: llvm::Module,
    refops: Refops,
    pointers: Pointers,
    addresses: Addresses,
    places: Places,
    /// The integers that are made from pointers.
    addresses_as_integers: FxHashSet<Value>,
    /// Each call of an allocator that has been met, with its index.
    allocators: FxHashMap<Value, usize>,
    block: Block,
    found: UsesInFull,
}

type Read<T = ()> = Result<T, TooLarge>;

pub fn read(function: llvm::Function, known: &Known) -> Read<UsesInFull> {
    let Cfg { blocks, ids, successors, .. } = Cfg::new(function);
    let mut reachable = vec![false; blocks.len()];
    let postorder = successors.postorder([Block(0)], &mut reachable);
    let uses = Uses::new(successors, postorder.clone());
    let mut reader = Reader {
        known,
        module: function.module(),
        refops: Refops::new(function),
        pointers: Pointers::new(function),
        addresses: Addresses::default(),
        places: Places::new(function.parameters().next().filter(|_| has_convention(function))),
        addresses_as_integers: addresses_as_integers(function),
        allocators: FxHashMap::default(),
        block: Block(0),
        found: UsesInFull { uses, allocations: Vec::new(), refops: Vec::new(), frees: Vec::new() },
    };
    reader.read_parameters(function)?;
    // In this order, a value is defined before it is used by anything but a phi.
    for &block in postorder.iter().rev() {
        reader.block = block;
        for inst in blocks[block].instructions() {
            match inst.as_phi() {
                Some(phi) => {
                    let incoming = phi.incoming().map(|(source, value)| (ids[&source], value));
                    reader.read_phi(**phi, incoming.filter(|each| reachable[each.0]).collect())?
                }
                None => reader.read_instruction(inst)?,
            }
        }
    }
    for &block in postorder.iter().filter(|&&it| blocks[it].terminator().opcode() == Opcode::Ret) {
        let returned =
            reader.places.in_result().map(|(at, place)| Action::Use(place, Usage::Return(at)));
        reader.found.uses.actions[block].extend(returned);
    }
    reader.found.uses.moves.iter_mut().for_each(|moves| moves.sort_by_key(|each| each.0));
    reader.found.uses.value_count = reader.pointers.all.len();
    Ok(reader.found)
}

/// Whether an integer that is computed from an address may be an address too.
fn keeps_address(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(opcode, Add | Sub | And | Or | Xor | Phi | Select)
}

fn addresses_as_integers(function: llvm::Function) -> FxHashSet<Value> {
    let is_scalar = |value: &Value| matches!(value.type_of().shape(), Shape::Integer(_));
    let casts = function.instructions().filter(|inst| inst.opcode() == Opcode::PtrToInt);
    let mut next: Vec<Value> = casts.map(|cast| *cast).filter(is_scalar).collect();
    let mut found = FxHashSet::from_iter(next.iter().copied());
    while let Some(value) = next.pop() {
        let users = value.users().filter(|user| keeps_address(user.opcode())).filter(is_scalar);
        next.extend(users.filter(|&user| found.insert(user)));
    }
    found
}

impl Reader<'_> {
    fn act(&mut self, action: Action) {
        let actions = &mut self.found.uses.actions[self.block];
        if !matches!(action, Action::Use(NULL, _)) && actions.last() != Some(&action) {
            actions.push(action);
        }
    }

    /// The model's name for a pointer, at an offset in `value`. A constant is as good as null.
    fn pointer(&mut self, value: Value, offset: u64) -> Read<Val> {
        let mut pointer = self.pointers.unwrap((value, offset))?;
        while pointer.0.opcode() == Opcode::Gep {
            pointer = self.pointers.unwrap((self.addresses.root(pointer.0), 0))?;
        }
        if pointer.0.is_constant() { Ok(NULL) } else { self.pointers.id(pointer) }
    }

    /// Each pointer in a value, or the value itself if it is an address as an integer.
    fn inside(&mut self, value: Value) -> Read<Vec<(u64, Val)>> {
        if self.addresses_as_integers.contains(&value) {
            return Ok(vec![(0, self.pointers.id((value, 0))?)]);
        }
        let offsets = self.pointers.layouts.pointers(value.type_of())?;
        offsets.iter().map(|&offset| Ok((offset, self.pointer(value, offset)?))).collect()
    }

    fn use_all(&mut self, value: Value, usage: Usage) -> Read {
        self.inside(value)?.into_iter().for_each(|(_, each)| self.act(Action::Use(each, usage)));
        Ok(())
    }

    /// The pointer at `offset` in `value`, which may be an integer that is no address.
    fn operand(&mut self, value: Value, offset: u64) -> Read<Val> {
        match value.type_of().shape() {
            Shape::Integer(_) => Ok(self.inside(value)?.first().map_or(NULL, |found| found.1)),
            _ => self.pointer(value, offset),
        }
    }

    fn read_parameters(&mut self, function: llvm::Function) -> Read {
        for (at, parameter) in function.parameters().enumerate() {
            let pointers = self.inside(parameter)?.into_iter().map(|(_, value)| value).collect();
            self.found.uses.parameters.push(pointers);
            if function.promises_non_null(at) {
                self.use_all(parameter, Usage::PromiseNonNull)?;
            }
        }
        Ok(())
    }

    fn read_phi(&mut self, phi: Value, incoming: Vec<(Block, Value)>) -> Read {
        for (offset, to) in self.inside(phi)? {
            for &(source, value) in &incoming {
                let from = self.operand(value, offset)?;
                self.found.uses.moves[source].push((self.block, Move { to, from }));
            }
        }
        Ok(())
    }

    fn read_instruction(&mut self, inst: Instruction) -> Read {
        use Opcode::*;
        let is_address = self.addresses_as_integers.contains(&*inst);
        match (inst.opcode(), inst.as_call()) {
            (_, Some(call)) => self.read_call(call),
            (Load, _) => self.read_load(inst),
            (Store, _) => self.read_store(inst),
            (ICmp, _) => self.read_comparison(inst),
            (Br | Switch | Alloca | ExtractValue, _) => Ok(()),
            (Select, _) => self.derive(inst, 1..3),
            (PtrToInt, _) if is_address => {
                self.use_all(inst.operand(0), Usage::Inspect)?;
                self.derive(inst, 0..1)
            }
            (IntToPtr, _) if inst.type_of().is_pointer() => self.derive(inst, 0..1),
            (opcode, _) if keeps_address(opcode) => self.derive(inst, 0..2),
            (Gep, _) if !inst.type_of().is_pointer() && calls::serves_lanes(*inst) => {
                self.lose_integers(inst)?;
                self.use_all(inst.operand(0), Usage::Inspect)
            }
            (InsertValue, _) => self.lose_integers(inst),
            _ if inst.type_of().is_pointer() && (inst.opcode() == Gep || is_copy(inst)) => {
                self.lose_integers(inst)
            }
            _ => inst.operands().try_for_each(|each| self.use_all(each, Usage::Escape)),
        }
    }

    /// We do not follow an address that goes on as an integer, other than by arithmetic.
    fn lose_integers(&mut self, inst: Instruction) -> Read {
        if self.addresses_as_integers.is_empty() {
            return Ok(());
        }
        let lost = inst.operands().filter(|each| self.addresses_as_integers.contains(each));
        lost.collect::<Vec<_>>().into_iter().try_for_each(|each| self.use_all(each, Usage::Escape))
    }

    /// The instruction's result is one of these operands, or an offset from it.
    fn derive(&mut self, inst: Instruction, operands: std::ops::Range<u32>) -> Read {
        for (offset, to) in self.inside(*inst)? {
            let sources = operands.clone().map(|index| self.operand(inst.operand(index), offset));
            let sources = sources.collect::<Read<_>>()?;
            self.act(Action::Assign(to, sources));
        }
        Ok(())
    }

    fn read_comparison(&mut self, test: Instruction) -> Read {
        if let Some(&at) = self.allocators.get(&test.operand(0))
            && test.operand(1).is_null_pointer()
            && matches!(
                test.predicate(),
                Some(llvm::Predicate::LLVMIntEQ | llvm::Predicate::LLVMIntNE)
            )
        {
            self.found.allocations[at].tests.push(test);
            return Ok(());
        }
        test.operands().try_for_each(|each| self.use_all(each, Usage::Inspect))
    }

    /// Returns whether `meminfo` comes straight from an allocator, so that `inst` gives its data.
    fn fetch_data(&mut self, inst: Instruction, meminfo: Value) -> Read<bool> {
        let found = self.allocators.get(&meminfo).filter(|_| inst.type_of().is_pointer());
        let has_meminfo = |&&at: &&usize| self.found.uses.allocations[at].kind != Kind::Scratch;
        let Some(&at) = found.filter(has_meminfo) else { return Ok(false) };
        self.found.allocations[at].fetches.push(inst);
        let data = self.found.uses.allocations[at].parts[Part::Data as usize];
        let fetched = self.pointer(*inst, 0)?;
        self.act(Action::Assign(fetched, vec![data]));
        Ok(true)
    }

    /// The editor has a fallback's data fetched from its header or, if it failed, from the buffer.
    fn fallback_field(&self, pointer: Value) -> Option<Address> {
        let field = self.addresses.of(pointer.of_kind(Opcode::Select)?.operand(2));
        let &at = self.allocators.get(&field.base)?;
        (self.found.uses.allocations[at].kind == Kind::Fallback).then_some(field)
    }

    fn read_load(&mut self, load: Instruction) -> Read {
        let address = self.addresses.of(load.operand(0));
        let field = self.fallback_field(load.operand(0)).unwrap_or(address);
        if field.offset == layout::MEMINFO_DATA && self.fetch_data(load, field.base)? {
            return Ok(());
        }
        self.use_all(load.operand(0), Usage::Inspect)?;
        self.load_from_slot(load, address)
    }

    fn read_store(&mut self, store: Instruction) -> Read {
        let usage = if store.operand(0).is_zero() { Usage::Fill } else { Usage::Inspect };
        self.use_all(store.operand(1), usage)?;
        self.lose_integers(store)?;
        let stored = store.operand(0);
        if !self.addresses_as_integers.contains(&stored) {
            let address = self.addresses.of(store.operand(1));
            for (offset, value) in self.inside(stored)? {
                self.store(address, offset as i64, vec![value]);
            }
        }
        Ok(())
    }

    /// Returns the new allocation's index.
    fn allocate(&mut self, call: Call, maker: Maker, meminfo: Val) -> usize {
        let (at, parts) = (self.found.allocations.len(), [meminfo, self.pointers.unnamed()]);
        let (size, has_destructor) = (maker.size(), maker.destructor().is_some());
        self.found.uses.allocations.push(Allocation {
            block: self.block,
            parts,
            size,
            kind: maker.kind(),
            has_destructor,
            growth: maker.growth(self.known),
        });
        self.found.allocations.push(Made { call, maker, fetches: Vec::new(), tests: Vec::new() });
        self.act(Action::Allocate(at));
        at
    }
}
