//! Carries out a plan: moves decrefs, puts refops on edges, and erases the dropped ones.

use crate::Changed;
use crate::llvm::Handles;
use crate::llvm::ir::{self, Builder, Call, Instruction, Opcode, Value};
use crate::model::{Block, Edge, Function, Graph, Place, Pruning, Val, Via};
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;

/// The increfs and the decrefs that go on one edge.
type Refops = [Vec<Val>; 2];

pub fn apply(
    llvm: ir::Function,
    function: &Function,
    handles: &Handles,
    plan: &Pruning,
) -> Changed {
    let mut changed = Changed::Nothing;
    for (block, facts) in handles.blocks.iter().zip(&function.blocks) {
        let steps = plan.order.0.get(facts.events.clone()).unwrap_or_default();
        for &(inst, place) in steps.iter().filter(|step| !plan.dropped[step.0]) {
            let position = match place {
                Place::Home => None,
                Place::Beside(anchor) => handles.insts[anchor].next(),
                Place::End => Some(block.end()),
            };
            if let Some(position) = position.filter(|&position| position != handles.insts[inst]) {
                handles.insts[inst].move_before(position);
                changed = Changed::Instructions;
            }
        }
    }
    if !plan.paybacks.is_empty() || !plan.cleanups.is_empty() {
        let graph = &Graph::new(function);
        freeze_conditions(function, handles, plan);
        changed = changed.max(Inserter { llvm, graph, handles }.insert(plan));
    }
    for refop in plan.erased() {
        handles.insts[refop].erase();
        changed = changed.max(Changed::Instructions);
    }
    changed
}

/// LLVM may speculate a select whose condition is poison where its result is not used, and a
/// payback would use it.
fn freeze_conditions(function: &Function, handles: &Handles, plan: &Pruning) {
    let repaid: FxHashSet<_> =
        plan.paybacks.iter().map(|&(_, value)| function.values.web_id(value)).collect();
    for [moves, _] in &function.selects {
        let mut selects = moves
            .iter()
            .map(|each| handles.values[each.to].0)
            .filter_map(Value::as_instruction)
            .peekable();
        let Some(&first) = selects.peek() else { continue };
        if first.operand(0).opcode() != Opcode::Freeze
            && moves.iter().any(|each| repaid.contains(&function.values.web_id(each.to)))
        {
            let frozen = Builder::before(first).freeze(first.operand(0));
            selects.for_each(|select| select.set_operand(0, frozen));
        }
    }
}

struct Inserter<'a> {
    llvm: ir::Function,
    graph: &'a Graph,
    handles: &'a Handles,
}

impl Inserter<'_> {
    fn insert(&self, plan: &Pruning) -> Changed {
        let mut edges = BTreeMap::<Edge, Refops>::new();
        for (kind, refops) in [&plan.paybacks, &plan.cleanups].into_iter().enumerate() {
            refops
                .iter()
                .for_each(|&(edge, value)| edges.entry(edge).or_default()[kind].push(value));
        }

        let mut selects = BTreeMap::<_, [Vec<Val>; 2]>::new();
        // The sources that bring equal refops to one block share a landing block.
        let mut landings = BTreeMap::<(Block, Refops), Vec<_>>::new();
        for (edge, refops) in edges {
            let edge = &self.graph.edges[edge];
            match edge.via {
                Via::Select(select, arm) => {
                    [selects.entry(select).or_default()[usize::from(arm)], _] = refops
                }
                Via::Branch(from, _) if self.graph.successors.of(edge.from).len() == 1 => {
                    self.emit(self.handles.blocks[from].end(), &refops)
                }
                Via::Branch(_, to) if self.graph.predecessors.of(edge.to).len() == 1 => {
                    self.emit(self.handles.blocks[to].start(), &refops)
                }
                Via::Branch(from, to) => {
                    landings.entry((to, refops)).or_default().push(self.handles.blocks[from])
                }
            }
        }
        for (select, arms) in selects {
            self.emit_selected(self.handles.insts[select], arms);
        }
        for ((to, refops), sources) in &landings {
            self.emit(
                self.handles.blocks[*to]
                    .add_landings(&[None], &sources.iter().map(|&it| (it, 0)).collect::<Vec<_>>())
                    [0]
                .end(),
                refops,
            );
        }
        if landings.is_empty() { Changed::Instructions } else { Changed::Blocks }
    }

    fn sample(&self, kind: usize) -> Call {
        self.handles.samples.expect("the checker lets a plan insert only where it can")[kind]
    }

    fn emit(&self, position: Instruction, refops: &Refops) {
        let builder = Builder::before(position);
        for (kind, values) in refops.iter().enumerate() {
            values.iter().for_each(|&value| {
                _ = builder.call_like(self.sample(kind), self.pointer(&builder, value))
            });
        }
    }

    /// Increfs the values of whichever arm `select` takes. An arm with fewer is filled with null.
    fn emit_selected(&self, select: Instruction, [mut no, mut yes]: [Vec<Val>; 2]) {
        let (builder, incref) = (Builder::before(select), self.sample(0));
        while let Some(first) = yes.pop().map(Some).or_else(|| (!no.is_empty()).then_some(None)) {
            let same = no.iter().position(|&value| Some(value) == first);
            let second = same.map(|at| no.swap_remove(at)).or_else(|| no.pop());
            let pointer = |value: Option<Val>| {
                value.map_or(incref.operand(0).type_of().null(), |value| {
                    self.pointer(&builder, value)
                })
            };
            let chosen = if same.is_some() {
                pointer(first)
            } else {
                builder.select(select.operand(0), pointer(first), pointer(second))
            };
            builder.call_like(incref, chosen);
        }
    }

    /// A value as a pointer, taken out of its aggregate if need be.
    fn pointer(&self, builder: &Builder, value: Val) -> Value {
        let (module, (mut whole, mut offset)) = (self.llvm.module(), self.handles.values[value]);
        while !whole.type_of().is_pointer() {
            let index = module.member_at(whole.type_of(), offset);
            offset -= module.member(whole.type_of(), index).1;
            whole = builder.extract(whole, index);
        }
        whole
    }
}
