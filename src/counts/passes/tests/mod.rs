//! Small cases for each pass. Every plan here also has to pass the checker.

mod flow;
mod pairing;
mod split;

use crate::counts::check;
use crate::counts::model::{Function, Pruning, parse};
use crate::model::{Budget, Reason};

/// The plan without its evidence, or the reason why there is none.
fn edits(planned: Result<Pruning, Reason>) -> String {
    let bare = |plan| Pruning { deficits: Default::default(), ownership: None, ..plan };
    planned.map_or_else(|reason| format!("{reason:?}"), |plan| parse::in_one_line(bare(plan)))
}

fn checked(text: &str, pass: impl Fn(&Function, &Budget) -> Result<Pruning, Reason>) -> String {
    let function = parse::function(text);
    edits(pass(&function, &function.budget(&crate::model::Work::unlimited())).inspect(|plan| {
        assert_eq!(check::pruning(&function, plan), Ok(()), "\n{function}\n{plan}");
    }))
}
