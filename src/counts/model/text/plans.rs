//! Prints the plans and their evidence, one fact to a line. What has its default is left out.

use super::function::name;
use crate::counts::model::{Halves, Order, Ownership, Place, Pruning, Side};
use crate::model::{Counts, Id, Node};
use std::fmt::{Display, Formatter, Result};

impl Display for Order {
    fn fmt(&self, out: &mut Formatter) -> Result {
        let steps = self.0.iter().map(|&(inst, place)| match place {
            Place::Home => inst.to_string(),
            Place::Beside(host) => format!("({inst} beside {host})"),
            Place::End => format!("({inst} end)"),
        });
        line(out, "order", steps)
    }
}

impl Display for Pruning {
    fn fmt(&self, out: &mut Formatter) -> Result {
        self.order.fmt(out)?;
        line(out, "drop", self.erased())?;
        for (kind, refops) in [("payback", &self.paybacks), ("cleanup", &self.cleanups)] {
            for &(edge, value) in refops {
                writeln!(out, "{kind} {edge} {}", name(value))?;
            }
        }
        self.deficits.iter().try_for_each(|(node, each)| counts(out, "deficit", node, each))?;
        self.ownership.iter().try_for_each(|ownership| ownership.fmt(out))
    }
}

impl Display for Ownership {
    fn fmt(&self, out: &mut Formatter) -> Result {
        writeln!(out, "ownership")?;
        for (node, held) in self.forward.iter() {
            counts(out, "held", node, &held.counts)?;
            counts(out, "debt", node, &held.debts)?;
        }
        self.backward.iter().try_for_each(|(node, due)| counts(out, "due", node, due))?;
        for (value, anchors) in sorted(&self.anchors) {
            line(out, "anchors", [value].into_iter().chain(anchors))?;
        }
        line(out, "repaying", sorted(&self.repaying))
    }
}

impl Display for Halves {
    fn fmt(&self, out: &mut Formatter) -> Result {
        for (at, join) in self.joins.iter().enumerate() {
            let Some(join) = join else { continue };
            write!(out, "join {at}: {} at {}", join.value, join.block)?;
            for &(source, value, side) in &join.inputs {
                write!(out, " ({source} {} {side})", name(value))?;
            }
            writeln!(out)?;
        }
        self.decrefs
            .iter()
            .try_for_each(|(decref, join)| writeln!(out, "split {decref} join {join}"))
    }
}

impl Display for Side {
    fn fmt(&self, out: &mut Formatter) -> Result {
        match self {
            Side::Null => out.write_str("neither"),
            Side::Increfed => out.write_str("increfed"),
            Side::Other => out.write_str("other"),
            Side::Join(join) => write!(out, "join {join}"),
        }
    }
}

fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items: Vec<T> = items.into_iter().collect();
    items.sort_unstable();
    items
}

fn counts<K: Id + Ord + Display>(
    out: &mut Formatter,
    kind: &str,
    node: Node,
    counts: &Counts<K>,
) -> Result {
    line(out, &format!("{kind} {node}"), counts.iter().map(|(id, count)| format!("{id}={count}")))
}

/// Prints nothing if there are no items.
fn line(out: &mut Formatter, head: &str, items: impl IntoIterator<Item: Display>) -> Result {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    if items.is_empty() { Ok(()) } else { writeln!(out, "{head} {}", items.join(" ")) }
}
