//! Puts the two counts together at each site.

use super::backward::{due_after, step_back};
use super::forward::{acquired, step};
use crate::counts::analysis::sites::Sites;
use crate::counts::model::{Function, Graph, Held, Origin, Ownership, Values};
use crate::model::{Budget, CAP, Counts, NULL, Node, OverBudget, Val};

/// What the function holds at one site.
pub struct Holdings<'a> {
    values: &'a Values,
    ownership: &'a Ownership,
    forward: &'a Held,
    owned: Counts,
}

impl Holdings<'_> {
    fn is_lent(&self, value: Val) -> bool {
        let web = self.values.web(value);
        self.values.origin(value) == Origin::Lent
            && acquired(self.values, self.forward, value) >= 0
            && (web.counted || !web.escaped)
    }

    /// Whether something other than its own references keeps `value` alive.
    fn is_anchored(&self, value: Val) -> bool {
        let holds = |&anchor: &Val| self.owned.get(anchor) > 0 || self.is_lent(anchor);
        self.is_lent(value)
            || self.ownership.anchors.get(&value).is_some_and(|anchors| anchors.iter().all(holds))
    }

    /// Whether `value` is sure to outlive the release.
    pub fn holds(&self, value: Val) -> bool {
        value == NULL
            || self.owned.get(value) > 0
            || self.is_anchored(value) && acquired(self.values, self.forward, value) >= 0
    }
}

/// Calls `visit` for each reachable site at which anything may be held.
pub fn visit_sites(
    function: &Function,
    graph: &Graph,
    ownership: &Ownership,
    sites: &Sites,
    budget: &Budget,
    mut visit: impl FnMut(usize, &Holdings),
) -> Result<(), OverBudget> {
    let values = &function.values;
    for &node in &graph.postorder {
        let events = graph.nodes[node].events.clone();
        if sites.within(events.clone()).is_empty() {
            continue;
        }
        let mut due_at_sites = due_at_sites(function, graph, ownership, sites, node, budget)?;
        let mut forward = ownership.forward[node].clone();
        for at in events {
            step(values, function.events[at].op, &mut forward);
            if let Some(site) = sites.ending_at(at)
                && let Some(mut owned) = due_at_sites.pop()
                && !may_repay_debt(values, ownership, &forward)
            {
                owned.update(|value, due| due.min(acquired(values, &forward, value)).max(0));
                visit(site, &Holdings { values, ownership, forward: &forward, owned });
            }
        }
    }
    Ok(())
}

/// The backward count right after each site of `node`, last site first.
fn due_at_sites(
    function: &Function,
    graph: &Graph,
    ownership: &Ownership,
    sites: &Sites,
    node: Node,
    budget: &Budget,
) -> Result<Vec<Counts>, OverBudget> {
    let (mut due, mut found) = (due_after(graph, &ownership.backward, node), Vec::new());
    for at in graph.nodes[node].events.clone().rev() {
        if sites.ending_at(at).is_some() {
            budget.spend(due.len())?;
            found.push(due.clone());
        }
        step_back(function.events[at].op, &mut due);
    }
    Ok(found)
}

/// Whether a web has more debt than references, and an incref that may yet repay it.
pub fn may_repay_debt(values: &Values, ownership: &Ownership, held: &Held) -> bool {
    let mut debts =
        held.debts.iter().filter(|(web, _)| ownership.repaying.contains(web)).peekable();
    if debts.peek().is_none() {
        return false;
    }
    let by_web: Counts<_> =
        held.counts.iter().map(|(value, count)| (values.web_id(value), count)).collect();
    debts.any(|(web, debt)| debt >= CAP || debt > by_web.get(web))
}

/// For each site, the largest deficit that each value may have there.
pub fn allowances(
    function: &Function,
    graph: &Graph,
    ownership: &Ownership,
    sites: &Sites,
    budget: &Budget,
) -> Result<Vec<Counts>, OverBudget> {
    let mut allowed = vec![Counts::default(); sites.spans.len()];
    visit_sites(function, graph, ownership, sites, budget, |site, holdings| {
        allowed[site] = holdings.owned.clone();
        allowed[site]
            .update(|value, count| if holdings.is_anchored(value) { count } else { count - 1 });
    })?;
    Ok(allowed)
}
