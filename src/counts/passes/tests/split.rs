use crate::counts::check;
use crate::counts::model::parse;
use crate::counts::passes::split;
use crate::model::{Budget, Reason};

const MIXED: &str = "value v2 result; b0; to b1; to b2; \
                     b1; incref v1; to b3 (v3 = v1); \
                     b2; define v2; to b3 (v3 = v2); \
                     b3; decref v3";

fn halves(text: &str) -> Result<String, Reason> {
    let function = parse::function(text);
    let halves = split::plan(&function, &function.budget(&crate::model::Work::unlimited()))?;
    assert_eq!(check::split(&function, &halves), Ok(()), "\n{function}\n{halves}");
    Ok(parse::in_one_line(halves))
}

#[test]
fn a_decref_that_some_paths_supply_is_split() {
    assert_eq!(
        halves(MIXED).unwrap(),
        "join 0: v3 at b3 (b1 v1 increfed) (b2 v2 other); split i2 join 0"
    );
}

#[test]
fn a_join_takes_its_halves_from_an_earlier_one() {
    let text =
        MIXED.replace("decref v3", "to b4; to b5 (v4 = null); b4; to b5 (v4 = v3); b5; decref v4");
    assert_eq!(
        halves(&text).unwrap(),
        "join 0: v4 at b5 (b3 null neither) (b4 v3 join 1); \
         join 1: v3 at b3 (b1 v1 increfed) (b2 v2 other); split i2 join 0"
    );
}

#[test]
fn nothing_is_split_when_all_paths_are_on_one_side() {
    assert_eq!(
        halves(&MIXED.replace("define v2", "define v2; incref v2")),
        Err(Reason::NothingToDo)
    );
    assert_eq!(halves(&MIXED.replace("incref v1", "incref v1; release")), Err(Reason::NothingToDo));
}

#[test]
fn it_says_when_the_budget_stopped_it() {
    assert_eq!(
        split::plan(&parse::function(MIXED), &Budget::new(4)).err(),
        Some(Reason::OverBudget)
    );
}
