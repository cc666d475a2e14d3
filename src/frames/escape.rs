//! Follows pointers from where they come from to all that may happen to them.

use super::model::{Action, Fate, Part, Usage, Uses};
use super::placement::{Origins, origin};
use crate::model::frequency::Frequencies;
use crate::model::{Block, Budget, CAP, Counts, OverBudget, Table, Val};

/// Every allocation, the most frequent first.
pub fn by_frequency(uses: &Uses, frequencies: &Frequencies) -> Vec<usize> {
    let runs = |allocation: usize| frequencies[uses.allocations[allocation].block].runs;
    let mut ranked: Vec<usize> = (0..uses.allocations.len()).collect();
    ranked.sort_by(|&a, &b| runs(b).total_cmp(&runs(a)));
    ranked
}

/// The parts of these allocations, each of which has its position for its rank.
pub fn origins(uses: &Uses, ranked: &[usize]) -> impl Iterator<Item = (Val, Origins)> {
    ranked.iter().enumerate().flat_map(|(rank, &allocation)| {
        let parts = uses.allocations[allocation].parts;
        [Part::MemInfo, Part::Data].map(|part| (parts[part as usize], origin(rank, part)))
    })
}

/// The rank of each of these parts.
pub fn ranks(origins: Origins) -> impl Iterator<Item = usize> {
    members(origins).map(|bit| bit / 2)
}

/// For each value, the origins that it may derive from.
pub fn reach(
    uses: &Uses,
    origins: impl IntoIterator<Item = (Val, Origins)>,
    budget: &Budget,
) -> Result<Vec<Origins>, OverBudget> {
    let mut edges: Vec<(Val, Val)> =
        uses.moves.iter().flatten().map(|(_, each)| (each.from, each.to)).collect();
    for action in uses.actions.iter().flatten() {
        if let Action::Assign(to, sources) = action {
            edges.extend(sources.iter().map(|&from| (from, *to)));
        }
    }
    edges.sort_unstable();

    let (mut reach, mut changed) = (vec![0; uses.value_count], Vec::new());
    for (value, origin) in origins {
        reach[value] |= origin;
        changed.push(value);
    }
    while let Some(from) = changed.pop() {
        let later = &edges[edges.partition_point(|edge| edge.0 < from)..];
        for &(_, to) in later.iter().take_while(|edge| edge.0 == from) {
            budget.spend(1)?;
            if reach[from] & !reach[to] != 0 {
                reach[to] |= reach[from];
                changed.push(to);
            }
        }
    }
    Ok(reach)
}

/// The positions of the bits that are set.
fn members(mut origins: Origins) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let next = (origins != 0).then(|| origins.trailing_zeros() as usize);
        origins &= origins.wrapping_sub(1);
        next
    })
}

/// What may happen to each origin, by the position of its bit.
pub fn fates(uses: &Uses, reach: &[Origins]) -> Vec<Fate> {
    let mut fates = vec![Fate::default(); Origins::BITS as usize];
    for action in uses.actions.iter().flatten() {
        let Action::Use(value, usage) = *action else { continue };
        for fate in members(reach[value]) {
            let fate = &mut fates[fate];
            match usage {
                Usage::Decref => {}
                Usage::Borrow => fate.borrowed = true,
                Usage::Inspect => fate.inspected = true,
                Usage::Fill => fate.filled = true,
                Usage::PromiseNonNull => fate.promised_non_null = true,
                Usage::Return(offset) => fate.returned.push(offset),
                Usage::Store => fate.stored = true,
                Usage::Escape => fate.escapes = true,
            }
        }
    }
    for fate in &mut fates {
        fate.returned.sort_unstable();
        fate.returned.dedup();
    }
    fates
}

/// For each value, the parameters that it may derive from. Those past the last bit share it.
pub fn reach_of_parameters(uses: &Uses, budget: &Budget) -> Result<Vec<Origins>, OverBudget> {
    let bits = parameter_bits(uses);
    let origins = uses.parameters.iter().zip(bits);
    reach(
        uses,
        origins.flat_map(|(values, bit)| values.iter().map(move |&it| (it, 1 << bit))),
        budget,
    )
}

fn parameter_bits(uses: &Uses) -> impl Iterator<Item = usize> {
    uses.parameters.iter().scan(0, |taken, values| {
        let bit = (*taken).min(Origins::BITS as usize - 1);
        *taken += usize::from(!values.is_empty());
        Some(bit)
    })
}

/// What may happen to each parameter.
pub fn fates_of_parameters(uses: &Uses, budget: &Budget) -> Result<Vec<Fate>, OverBudget> {
    let fates = fates(uses, &reach_of_parameters(uses, budget)?);
    Ok(parameter_bits(uses).map(|bit| fates[bit].clone()).collect())
}

pub struct Ages {
    /// As in `Home::ages`. `CAP` stands for any greater age.
    pub on_entry: Table<Block, Counts>,
    /// The greatest age at which an object is used, and so how many may be in use at once.
    pub oldest: i32,
}

/// Of the pointers to one part of an allocation's objects.
pub fn ages(
    uses: &Uses,
    allocation: usize,
    part: Part,
    budget: &Budget,
) -> Result<Ages, OverBudget> {
    let mut ages = Ages { on_entry: Table::new(), oldest: 1 };
    let mut pending = vec![false; uses.actions.len()];
    pending[uses.allocations[allocation].block] = true;
    while pending.contains(&true) {
        budget.spend(1 + pending.len() / 4)?;
        for &block in uses.postorder.iter().rev() {
            if !std::mem::take(&mut pending[block]) {
                continue;
            }
            budget.spend(uses.actions[block].len())?;
            let leaving = ages.pass(uses, block, allocation, part);
            for &next in uses.successors.of(block) {
                budget.carry(leaving.len())?;
                let mut arriving = leaving.clone();
                uses.moves_on(block, next).for_each(|it| arriving.set(it.to, leaving.get(it.from)));
                let merged = arriving.combine(&ages.on_entry[next], i32::max);
                pending[next] |= merged != ages.on_entry[next];
                ages.on_entry[next] = merged;
            }
        }
    }
    Ok(ages)
}

impl Ages {
    /// The ages at the end of a block.
    fn pass(&mut self, uses: &Uses, block: Block, allocation: usize, part: Part) -> Counts {
        let mut ages = self.on_entry[block].clone();
        for action in &uses.actions[block] {
            match action {
                Action::Allocate(made) if *made == allocation => {
                    ages.update(|_, age| (age + 1).min(CAP));
                    ages.set(uses.allocations[allocation].parts[part as usize], 1);
                }
                Action::Allocate(_) => {}
                Action::Assign(to, sources) => {
                    ages.set(*to, sources.iter().map(|&from| ages.get(from)).max().unwrap_or(0))
                }
                Action::Use(value, _) => self.oldest = self.oldest.max(ages.get(*value)),
            }
        }
        ages
    }
}
