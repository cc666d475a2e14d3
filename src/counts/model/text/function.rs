//! Prints a function, with comments that give the ids of its graph's nodes and edges.

use crate::counts::model::{Event, Function, Graph, HeapUse, Op, Origin};
use crate::model::{Block, Edge, Id, Move, NULL, Node, Val, all};
use std::fmt::{Display, Formatter, Result};

impl Display for Function {
    fn fmt(&self, out: &mut Formatter) -> Result {
        write!(out, "function")?;
        flags(out, &[("numba", self.numba), ("can_insert", self.can_insert)])?;
        writeln!(out)?;
        for value in all::<Val>(self.values.len()).skip(1) {
            let web = self.values.web(value);
            write!(out, "value {value} {}", self.values.origin(value))?;
            flags(out, &[("counted", web.counted), ("shared", web.shared)])?;
            flags(
                out,
                &[("escaped", web.escaped), ("copied", web.copied), ("returned", web.returned)],
            )?;
            writeln!(out, "  # {}", self.values.web_id(value))?;
        }
        let graph = Graph::new(self);
        all(self.blocks.len()).try_for_each(|each| block(out, self, &graph, each))
    }
}

fn flags(out: &mut Formatter, flags: &[(&str, bool)]) -> Result {
    flags.iter().filter(|flag| flag.1).try_for_each(|(name, _)| write!(out, " {name}"))
}

fn block(out: &mut Formatter, function: &Function, graph: &Graph, block: Block) -> Result {
    let (facts, mut node) = (&function.blocks[block], graph.first[block]);
    write!(out, "{block}:")?;
    flags(out, &[("raises", facts.raises), ("heap_unused", facts.heap == Some(HeapUse::Never))])?;
    if let Some(HeapUse::Until(last)) = facts.heap {
        write!(out, " heap_until {last}")?;
    }
    writeln!(out, "  # {node}")?;

    for &Event { op, inst } in &function.events[facts.events.clone()] {
        write!(out, "  {inst}: {op}")?;
        if let Op::Select(group) = op {
            let [if_true, if_false] = &function.selects[group as usize];
            for (yes, no) in if_true.iter().zip(if_false) {
                write!(out, " ({} = {}, {})", yes.to, name(yes.from), name(no.from))?;
            }
            let first = graph.successors.span(node).start;
            node = Node(node.0 + 1);
            write!(out, "  # {} and {}, to {node}", Edge::new(first), Edge::new(first + 1))?;
        }
        writeln!(out)?;
    }

    // The graph has one edge for each successor, in the order of their first mention.
    let mut edges = graph.leaving(node).peekable();
    for &to in function.successors.of(block) {
        write!(out, "  to {to}")?;
        if let Some((id, edge)) = edges.next_if(|(_, edge)| edge.to == graph.first[to]) {
            flags(out, &[("fails", edge.fails)])?;
            for &Move { to, from } in &edge.moves {
                write!(out, " ({to} = {})", name(from))?;
            }
            write!(out, "  # {id}")?;
        }
        writeln!(out)?;
    }
    Ok(())
}

pub fn name(value: Val) -> String {
    if value == NULL { "null".into() } else { value.to_string() }
}

impl Display for Op {
    fn fmt(&self, out: &mut Formatter) -> Result {
        let (verb, value) = match *self {
            Op::Incref(value) => ("incref", value),
            Op::Decref(value) => ("decref", value),
            Op::Define(value) => ("define", value),
            Op::Give(value) => ("give", value),
            Op::Return(value) => ("return", value),
            Op::Select(_) => return out.write_str("select"),
            Op::Release => return out.write_str("release"),
            Op::Barrier => return out.write_str("barrier"),
        };
        write!(out, "{verb} {}", name(value))
    }
}

impl Display for Origin {
    fn fmt(&self, out: &mut Formatter) -> Result {
        out.write_str(&format!("{self:?}").to_lowercase())
    }
}
