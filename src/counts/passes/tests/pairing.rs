use super::{checked, edits};
use crate::counts::model::parse;
use crate::counts::passes::pairing;
use crate::model::{Budget, PruneStats, subpass};

const DIAMOND: &str = "b0; incref v1; to b1; to b2; b1; to b2; b2; decref v1";
const FANOUT: &str = "b0; incref v1; to b1; to b2; b1; decref v1; b2; decref v1";
const RAISE: &str = "b0; incref v1; to b1; to b2 fails; b1; decref v1; b2 raises heap_unused";

fn safely(text: &str) -> String {
    checked(text, |function, budget| pairing::plan(function, subpass::ALL, 1000, budget))
}

fn as_upstream(text: &str) -> String {
    edits(pairing::plan_as_upstream(&parse::function(text), subpass::ALL, 1000))
}

#[test]
fn each_rule_has_its_own_bit_and_counter() {
    let none = PruneStats::default();
    for (text, bit, stats) in [
        (
            "b0; incref v1; decref v1; decref null",
            subpass::PER_BLOCK,
            PruneStats { basicblock: 3, ..none },
        ),
        (DIAMOND, subpass::DIAMOND, PruneStats { diamond: 2, ..none }),
        (FANOUT, subpass::FANOUT, PruneStats { fanout: 3, ..none }),
        (RAISE, subpass::FANOUT_RAISE, PruneStats { fanout_raise: 2, ..none }),
    ] {
        let function = parse::function(text);
        let plan = |mask| {
            pairing::plan(&function, mask, 1000, &function.budget(&crate::model::Work::unlimited()))
        };
        assert_eq!(plan(bit).unwrap().stats, stats, "{text}");
        assert_eq!(edits(plan(0)), "NothingToDo", "{text}");
        assert!(safely(text).contains("drop i0 i1"), "{text}");
    }
}

#[test]
fn a_fanout_walks_no_more_edges_than_the_limit() {
    let case = |limit| {
        checked(FANOUT, |function, budget| pairing::plan(function, subpass::ALL, limit, budget))
    };
    assert_eq!(case(2), "drop i0 i1 i2");
    assert_eq!(case(1), "NothingToDo");
}

#[test]
fn a_decref_is_delayed_to_its_incref_but_not_past_a_barrier() {
    assert_eq!(safely("b0; decref v1; incref v1"), "order i1 (i0 beside i1); drop i0 i1");
    assert_eq!(safely("b0; decref v1; barrier; incref v1"), "NothingToDo");
}

#[test]
fn a_decref_that_stays_is_delayed_past_one_that_goes() {
    let text = "b0; incref v1; to b1; b1; decref v2; decref v1";
    assert_eq!(safely(text), "order i0 i2 (i1 beside i2); drop i0 i2");
    assert_eq!(as_upstream(text), "drop i0 i2");
}

#[test]
fn the_last_pair_around_a_release_stays() {
    let text = "b0; incref v1; incref v1; release; decref v1; decref v1";
    assert_eq!(safely(text), "drop i1 i3");
    assert_eq!(as_upstream(text), "order i0 i1 i2 (i3 end) (i4 end); drop i0 i1 i3 i4");
}

#[test]
fn upstream_moves_decrefs_even_when_it_drops_none() {
    assert_eq!(as_upstream("b0; decref v1; incref v2"), "order i1 (i0 end)");
    assert_eq!(as_upstream("b0; incref v2"), "NothingToDo");
}

#[test]
fn an_incref_that_may_run_twice_stays() {
    let text = "b0; to b1; b1; incref v1; to b1; to b2; b2; decref v1";
    assert_eq!(safely(text), "NothingToDo");
    assert_eq!(as_upstream(text), "drop i0 i1");
}

#[test]
fn a_raise_is_paid_back_what_has_escaped() {
    assert_eq!(safely(RAISE), "drop i0 i1");
    assert_eq!(safely(&format!("{RAISE}; give v1")), "drop i0 i1; payback e1 v1");
}

#[test]
fn a_raise_cleans_up_after_a_pair_that_stays() {
    assert_eq!(safely(&RAISE.replace("incref v1", "incref v1; release")), "cleanup e1 v1");
}

#[test]
fn it_says_when_the_budget_stopped_it() {
    let case = |text| {
        checked(text, |function, _| pairing::plan(function, subpass::ALL, 1000, &Budget::new(1)))
    };
    assert_eq!(case(DIAMOND), "OverBudget");
    assert_eq!(case(&format!("{DIAMOND}; decref null")), "drop i2");
}
