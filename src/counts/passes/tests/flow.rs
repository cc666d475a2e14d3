use super::checked;
use crate::counts::passes::flow;
use crate::model::Budget;

const PHI: &str =
    "b0; to b1; to b2; b1; incref v1; to b3 (v2 = v1); b2; to b3 (v2 = null); b3; decref v2";

#[test]
fn a_deficit_passes_through_phis_and_selects() {
    assert_eq!(checked(PHI, flow::plan), "drop i0 i1");
    assert_eq!(
        checked(
            "b0; incref v1; select (v2 = v1, null) (v3 = null, v1); decref v2; decref v3",
            flow::plan
        ),
        "drop i0 i2 i3"
    );
}

#[test]
fn a_deficit_goes_round_a_loop() {
    let text = "b0; incref v1; to b1 (v3 = v1); \
                b1; incref v2; decref v3; to b1 (v3 = v2); to b2; \
                b2; decref v2";
    assert_eq!(checked(text, flow::plan), "drop i0 i1 i2 i3");
}

#[test]
fn a_decref_stays_unless_every_path_supplies_it() {
    assert_eq!(checked(&PHI.replace("v2 = null", "v2 = v3"), flow::plan), "NothingToDo");
}

#[test]
fn a_path_that_keeps_the_reference_is_paid_back() {
    let text = "b0; incref v1; to b1; to b2; b1; decref v1; b2; return v1";
    assert_eq!(checked(text, flow::plan), "drop i0 i1; payback e1 v1");
}

#[test]
fn an_error_path_is_forgiven() {
    let text = "b0; incref v1; to b1; to b2 fails; b1; decref v1; b2 heap_unused";
    assert_eq!(checked(text, flow::plan), "drop i0 i1");
}

#[test]
fn a_pair_around_a_release_goes_only_if_another_holds_the_value() {
    let pair = "b0; incref v1; release; decref v1";
    assert_eq!(checked(pair, flow::plan), "NothingToDo");
    assert_eq!(checked(&format!("value v1 lent; {pair}"), flow::plan), "drop i0 i2");
}

#[test]
fn it_says_why_it_gave_up() {
    assert_eq!(checked(&format!("function can_insert; {PHI}"), flow::plan), "NotNumba");
    assert_eq!(checked(&format!("function numba; {PHI}"), flow::plan), "CannotInsert");
    assert_eq!(checked(PHI, |function, _| flow::plan(function, &Budget::new(4))), "OverBudget");
}
