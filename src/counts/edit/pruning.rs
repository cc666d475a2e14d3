//! Carries out a plan: moves decrefs, puts refops on edges, and erases the dropped ones.

use crate::counts::model::Cleanup;
use crate::counts::model::landings::{self, Landings};
use crate::counts::model::{Function, Graph, Op, Place, Pruning, Via};
use crate::counts::read::Handles;
use crate::llvm::{self, Builder, Call, Instruction, Opcode, Value};
use crate::model::{Changed, Edge, Node, Val};
use crate::numba;
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;

pub fn apply(
    llvm: llvm::Function,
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
        freeze_conditions(function, handles, plan.paybacks.iter().map(|each| each.1));
        changed =
            changed.max(Inserter { llvm, graph, handles, purpose: Purpose::Pruning }.insert(plan));
    }
    for refop in plan.erased() {
        handles.insts[refop].erase();
        changed = changed.max(Changed::Instructions);
    }
    changed
}

/// Puts a cleanup's refops on the error paths.
pub fn clean(
    llvm: llvm::Function,
    function: &Function,
    handles: &Handles,
    plan: &Cleanup,
) -> Changed {
    let graph = &Graph::new(function);
    let released = plan.on_edges.iter().map(|it| it.1).chain(plan.at_exits.iter().map(|it| it.1));
    freeze_conditions(function, handles, released);
    let inserter = Inserter { llvm, graph, handles, purpose: Purpose::Cleanup };
    let changed = inserter.on_branches(&plan.pins, &plan.on_edges);
    for &(node, value) in &plan.at_exits {
        inserter.emit(handles.blocks[graph.nodes[node].block].end(), &[Op::Decref(value)]);
    }
    changed
}

/// LLVM may speculate a select whose condition is poison where its result is not used, and a
/// new refop of one of the `values` would use it.
fn freeze_conditions(function: &Function, handles: &Handles, values: impl Iterator<Item = Val>) {
    let repaid: FxHashSet<_> = values.map(|value| function.values.web_id(value)).collect();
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
    llvm: llvm::Function,
    graph: &'a Graph,
    handles: &'a Handles,
    purpose: Purpose,
}

/// The kind of plan that the new refops come from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    Pruning,
    /// An incref is a pin: it sets a count that never runs out. A call could be cancelled by a
    /// later plan. And no decref may be merged with another exit's: the phi of their values would
    /// join webs, and so keep pairs on the normal paths.
    Cleanup,
}

impl Inserter<'_> {
    fn insert(&self, plan: &Pruning) -> Changed {
        let mut selects = BTreeMap::<_, [Vec<Val>; 2]>::new();
        for &(edge, value) in &plan.paybacks {
            if let Via::Select(select, arm) = self.graph.edges[edge].via {
                selects.entry(select).or_default()[usize::from(arm)].push(value);
            }
        }
        for (select, arms) in selects {
            self.emit_selected(self.handles.insts[select], arms);
        }
        self.on_branches(&plan.paybacks, &plan.cleanups)
    }

    fn on_branches(&self, increfs: &[(Edge, Val)], decrefs: &[(Edge, Val)]) -> Changed {
        let trees = landings::lay_out(self.graph, increfs, decrefs);
        trees.iter().map(|tree| self.land(tree)).fold(Changed::Instructions, Changed::max)
    }

    fn land(&self, Landings { target, landings, entries }: &Landings) -> Changed {
        let graph = self.graph;
        let block = |node: Node| self.handles.blocks[graph.nodes[node].block];
        // A lone edge needs no new block if one of its ends has no other.
        if let ([only], [(edge, _)]) = (&landings[..], &entries[..]) {
            let source = graph.edges[*edge].from;
            let position = match () {
                _ if graph.successors.of(source).len() == 1 => Some(block(source).end()),
                _ if graph.predecessors.of(*target).len() == 1 => Some(block(*target).start()),
                _ => None,
            };
            if let Some(position) = position {
                self.emit(position, &only.refops);
                return Changed::Instructions;
            }
        }
        let onward: Vec<_> = landings.iter().map(|landing| landing.onward).collect();
        let source = |&(edge, landing): &(Edge, usize)| (block(graph.edges[edge].from), landing);
        let blocks =
            block(*target).add_landings(&onward, &Vec::from_iter(entries.iter().map(source)));
        blocks
            .iter()
            .zip(landings)
            .for_each(|(block, landing)| self.emit(block.end(), &landing.refops));
        Changed::Blocks
    }

    /// An incref and a decref.
    fn samples(&self) -> [Call; 2] {
        self.handles.samples.expect("the checker lets a plan insert only where it can")
    }

    fn emit(&self, position: Instruction, refops: &[Op]) {
        let builder = Builder::before(position);
        for &refop in refops {
            let (sample, name, value) = match refop {
                Op::Incref(value) if self.purpose == Purpose::Cleanup => {
                    builder.store(
                        builder.word(numba::layout::ENDLESS_COUNT),
                        self.pointer(&builder, value),
                    );
                    continue;
                }
                Op::Incref(value) => (0, numba::INCREF, value),
                Op::Decref(value) => (1, numba::DECREF, value),
                _ => unreachable!("a landing holds refops"),
            };
            let pointer = self.pointer(&builder, value);
            let call = match self.handles.samples {
                Some(samples) => builder.call_like(samples[sample], pointer),
                None => {
                    let refop = self.llvm.module().refop(name);
                    let traceback = refop.parameters().skip(1).map(|it| it.type_of().null());
                    builder.call(refop, &Vec::from_iter([pointer].into_iter().chain(traceback)))
                }
            };
            if self.purpose == Purpose::Cleanup {
                call.add_flag("nomerge");
            }
        }
    }

    /// Increfs the values of whichever arm `select` takes. An arm with fewer is filled with null.
    fn emit_selected(&self, select: Instruction, [mut no, mut yes]: [Vec<Val>; 2]) {
        let (builder, [incref, _]) = (Builder::before(select), self.samples());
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
