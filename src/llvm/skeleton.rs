//! The first scan of a function: its blocks, refops and callees. Upstream mode needs no more.

use super::Handles;
use super::ir::{BasicBlock, Opcode, Traits, Value};
use crate::model::{Block, BlockFacts, Event, Function, Id, Inst, Lists, NULL, Op, Val};
use crate::numba;
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Refop {
    Incref,
    Decref,
}

impl Refop {
    pub fn on(self, value: Val) -> Op {
        match self {
            Refop::Incref => Op::Incref(value),
            Refop::Decref => Op::Decref(value),
        }
    }
}

/// The values that have a refop's name.
pub struct Names([[Option<Value>; 2]; 2]);

impl Names {
    pub fn new(function: Value) -> Names {
        Names([function.named(numba::INCREF), function.named(numba::DECREF)])
    }

    pub fn any(&self) -> bool {
        self.0.as_flattened().iter().any(Option::is_some)
    }

    #[inline]
    pub fn refop(&self, callee: Value) -> Option<Refop> {
        let [increfs, decrefs] = self.0.map(|named| named.contains(&Some(callee)));
        if increfs { Some(Refop::Incref) } else { decrefs.then_some(Refop::Decref) }
    }
}

/// Whether a call of a refop can be moved and erased.
pub fn is_ordinary(call: Value) -> bool {
    let last = || {
        call.next().is_some_and(|next| next.opcode() == Opcode::Ret)
            && call.traits().any(Traits::MUST_TAIL)
    };
    call.argument_count() > 0 && call.users().next().is_none() && !last()
}

/// Every call in a function.
pub fn calls(function: Value) -> impl Iterator<Item = Value> {
    function
        .blocks()
        .flat_map(BasicBlock::instructions)
        .filter(|inst| matches!(inst.opcode(), Opcode::Call | Opcode::Invoke))
}

/// A function's blocks and edges.
pub struct Cfg {
    pub blocks: Vec<BasicBlock>,
    pub ids: FxHashMap<BasicBlock, Block>,
    pub successors: Lists<Block>,
    pub raises: Vec<bool>,
}

impl Cfg {
    pub fn new(function: Value, blocks: Vec<BasicBlock>) -> Cfg {
        let ids: FxHashMap<_, _> =
            blocks.iter().enumerate().map(|(index, &block)| (block, Block::new(index))).collect();
        let mut successors = Lists::with_capacity(blocks.len());
        for block in &blocks {
            successors.push(block.successors().map(|next| ids[&next]));
        }
        let mut raises = vec![false; blocks.len()];
        for excinfo in function.named(numba::EXCINFO).into_iter().flatten() {
            let tag = function.module().metadata_kind(numba::RAISE_TAG);
            for store in excinfo.users().filter(|user| user.opcode() == Opcode::Store) {
                if store.operand(1) == excinfo
                    && store.has_metadata(tag)
                    && let Some(&block) = ids.get(&store.block())
                {
                    raises[block] = true;
                }
            }
        }
        Cfg { blocks, ids, successors, raises }
    }
}

/// The function as the C++ pass sees it. `None` if it has no refop, or one that the C++ would
/// abort on or break.
pub fn read_as_upstream(function: Value) -> Option<(Function, Handles)> {
    let names = Some(Names::new(function)).filter(Names::any)?;
    let (mut events, mut facts, mut handles) = (Vec::new(), Vec::new(), Handles::default());
    let mut values = FxHashMap::default();
    for block in function.blocks() {
        let start = events.len();
        for call in block.instructions().filter(|inst| inst.opcode() == Opcode::Call) {
            let Some(refop) = names.refop(call.callee()) else { continue };
            let pointer = is_ordinary(call).then(|| call.operand(0))?;
            let next = Val::new(values.len() + 1);
            let value = if pointer.is_null_pointer() {
                NULL
            } else {
                *values.entry(pointer).or_insert(next)
            };
            events.push(Event { op: refop.on(value), inst: Inst::new(events.len()) });
            handles.insts.push(call);
        }
        handles.blocks.push(block);
        facts.push(BlockFacts { events: start..events.len(), ..BlockFacts::default() });
    }
    // Without an incref, only a decref of null can go.
    events.iter().find(|event| event.is_incref() || event.op == Op::Decref(NULL))?;
    let cfg = Cfg::new(function, std::mem::take(&mut handles.blocks));
    facts.iter_mut().zip(cfg.raises).for_each(|(block, raises)| block.raises = raises);
    handles.blocks = cfg.blocks;
    Some((Function::new(events, facts, cfg.successors), handles))
}
