use super::{pruning, verdict};
use crate::counts::check;
use crate::counts::model::parse;
use crate::counts::model::{Lender, Loans};
use crate::model::{Inst, Val};

#[test]
fn a_release_needs_a_spare_reference() {
    let nested = "b0; incref v1; incref v1; release; decref v1; decref v1";
    assert_eq!(pruning(nested, "drop i1 i3; ownership"), "Ok");
    assert_eq!(pruning(nested, "drop i1 i3"), "FreedEarly { value: v1, event: i2 }");
    assert_eq!(
        pruning(nested, "drop i0 i1 i3 i4; ownership"),
        "FreedEarly { value: v1, event: i2 }"
    );
}

#[test]
fn a_decref_threatens_nothing_once_the_heap_is_done_with() {
    let case = |heap, plan| {
        let function = format!("b0 {heap}; incref v1; decref v2; to b1; b1 heap_unused; decref v1");
        pruning(&function, plan)
    };
    let (cancelled, early) = ("drop i0 i2; deficit n1 v1=1", "FreedEarly { value: v1, event: i1 }");
    assert_eq!(case("heap_until i1", cancelled), "Ok");
    assert_eq!(case("heap_until i2", cancelled), early);
    assert_eq!(case("heap_until i1", "drop i0; payback e0 v1"), early);
}

#[test]
fn a_lent_argument_needs_none() {
    let (pair, plan) = ("b0; incref v1; release; decref v1", "drop i0 i2; ownership");
    assert_eq!(pruning(&format!("value v1 lent; {pair}"), plan), "Ok");
    assert_eq!(pruning(pair, plan), "FreedEarly { value: v1, event: i1 }");
}

#[test]
fn only_a_fresh_object_is_released_alone() {
    let case = |origin| {
        let function = format!("value v2 {origin}; b0; define v2; incref v1; decref v2; decref v1");
        pruning(&function, "drop i1 i3")
    };
    assert_eq!(case("fresh"), "Ok");
    assert_eq!(case("result"), "FreedEarly { value: v1, event: i2 }");
}

#[test]
fn deficits_agree_across_edges() {
    let case = |plan| pruning("b0; incref v1; to b1; b1; decref v1", plan);
    assert_eq!(case("drop i0 i1; deficit n1 v1=1"), "Ok");
    assert_eq!(case("drop i0; payback e0 v1"), "Ok");
    assert_eq!(case("drop i1; deficit n0 v1=1; deficit n1 v1=1"), "DeficitOnEntry { value: v1 }");
    assert_eq!(case("deficit n1 v1=-1"), "NegativeDeficit { value: v1, node: n1 }");
    assert_eq!(case("drop i1"), "DecrefWithoutIncref { value: v1, event: i1 }");
    assert_eq!(pruning("b0; incref v1", "drop i0"), "DeficitAtExit { value: v1, node: n0 }");
    assert_eq!(case("drop i1; deficit n1 v1=1"), "DeficitNotSupplied { value: v1, edge: e0 }");
    assert_eq!(case("payback e0 v1"), "DeficitNotSupplied { value: v1, edge: e0 }");
}

#[test]
fn two_phis_do_not_share_a_deficit() {
    let function = "b0; incref v1; to b1 (v2 = v1) (v3 = v1); b1; decref v2; decref v3";
    assert_eq!(pruning(function, "drop i0 i1; deficit n1 v2=1"), "Ok");
    assert_eq!(
        pruning(function, "drop i0 i1 i2; deficit n1 v2=1 v3=1"),
        "DeficitNotSupplied { value: v1, edge: e0 }"
    );
}

#[test]
fn a_pair_is_two_refops_of_one_definition() {
    let case = |plan| pruning("b0; incref v1; define v1; decref v1", plan);
    assert_eq!(case(""), "Ok");
    assert_eq!(case("drop i1"), "DropsNoRefop { event: i1 }");
    assert_eq!(case("drop i0 i2"), "DeficitAtDefinition { value: v1, event: i1 }");
}

#[test]
fn a_payback_needs_an_edge_that_can_take_it() {
    let body = "b0; incref v1; to b1; b1; decref v1";
    assert_eq!(
        pruning(&format!("function numba; {body}"), "drop i0; payback e0 v1"),
        "CannotInsert { value: v1, edge: e0 }"
    );
    assert_eq!(pruning(body, "payback e1 v1"), "CannotInsert { value: v1, edge: e1 }");
}

/// The error path `b2` is left for the case to describe.
const RAISE: &str = "b0; incref v1; to b1; to b2 fails; b1; decref v1; b2";

#[test]
fn only_a_leak_is_forgiven() {
    let (bare, plan) = ("drop i0 i1; deficit n1 v1=1", "drop i0 i1; deficit n1 v1=1; due n1 v1=1");
    let case = |rest| pruning(&format!("{RAISE} {rest}"), plan);
    assert_eq!(case("heap_until i2"), "Ok");
    assert_eq!(case("heap_unused; decref v2"), "Ok");
    assert_eq!(case("heap_unused; value v1 argument escaped"), "Ok");
    assert_eq!(
        case("heap_until i2; value v1 argument escaped"),
        "GivenUpEscaped { value: v1, edge: e1 }"
    );
    assert_eq!(
        pruning(
            &format!("{RAISE} heap_unused; value v1 argument escaped"),
            &format!("{bare}; repaying w1")
        ),
        "GivenUpEscaped { value: v1, edge: e1 }"
    );
    assert_eq!(
        case("heap_unused; value v1 borrowed escaped copied"),
        "GivenUpEscaped { value: v1, edge: e1 }"
    );
    assert_eq!(case("heap_unused; give v1"), "GivenUpBeforeDecref { value: v1, edge: e1 }");
    assert_eq!(case("heap_unused; release"), "GivenUpBeforeUse { value: v1, edge: e1 }");
    assert_eq!(case("heap_until i3; decref v2"), "GivenUpBeforeUse { value: v1, edge: e1 }");
    assert_eq!(case("heap_unused; decref v1"), "GivenUpBeforeDecref { value: v1, edge: e1 }");
    assert_eq!(
        case("heap_unused; decref v2; value v1 borrowed; value v2 borrowed"),
        "GivenUpBeforeDecref { value: v1, edge: e1 }"
    );

    let function = format!("{RAISE} heap_unused");
    assert_eq!(pruning(&function, bare), "GivenUpUnacquired { value: v1, edge: e1 }");
    assert_eq!(
        pruning(&function.replace("fails", ""), bare),
        "GivenUpOnNormalEdge { value: v1, edge: e1 }"
    );
}

#[test]
fn a_cleanup_releases_one_leak_that_is_not_used_again() {
    let case = |heap, plan| pruning(&format!("{RAISE} {heap}"), &format!("{plan}; due n1 v1=1"));
    assert_eq!(case("heap_unused", "cleanup e1 v1"), "Ok");
    assert_eq!(
        case("heap_until i2", "cleanup e1 v1"),
        "HeapUsedAfterCleanup { value: v1, edge: e1 }"
    );
    assert_eq!(
        case("heap_unused", "cleanup e1 v1; cleanup e1 v1"),
        "GivenUpUnacquired { value: v1, edge: e1 }"
    );
}

#[test]
fn a_new_order_only_delays_decrefs() {
    let function = "b0; decref v1; incref v1; barrier; decref v2; to b1; b1; incref v2";
    let case = |order| pruning(function, &format!("order {order}"));
    assert_eq!(case("i1 (i0 beside i1) i2 i3 i4"), "Ok");
    assert_eq!(case("i0 i1 i2 i3"), "NotAPermutation { event: i4 }");
    assert_eq!(case("i0 i0 i2 i3 i4"), "NotAPermutation { event: i0 }");
    assert_eq!(case("i0 i1 i2 i4 (i3 beside i4)"), "NotAPermutation { event: i4 }");
    assert_eq!(case("i0 i2 (i1 beside i2) i3 i4"), "MovesNoDecref { event: i1 }");
    assert_eq!(case("i0 i1 (i3 beside i1) i2 i4"), "NotADelay { value: v2, event: i3 }");
    assert_eq!(case("i0 i1 i2 (i3 beside i4) i4"), "NotADelay { value: v2, event: i3 }");
    assert_eq!(case("i1 i2 (i0 beside i2) i3 i4"), "DelayedPastBarrier { value: v1, event: i0 }");
    assert_eq!(case("i1 i0 i2 i3 i4"), "OutOfOrder { event: i0 }");
    assert_eq!(case("i1 (i0 beside i2) i2 i3 i4"), "OutOfOrder { event: i0 }");
}

#[test]
fn the_other_rules_see_the_new_order() {
    let function = "b0; decref v1; incref v1";
    assert_eq!(pruning(function, "order i1 (i0 beside i1); drop i0 i1"), "Ok");
    assert_eq!(pruning(function, "drop i0 i1"), "DecrefWithoutIncref { value: v1, event: i0 }");
}

#[test]
fn a_loan_is_held() {
    let function = parse::function("b0; incref v1; release; decref v1; release; value v2 lent");
    let case = |claims, event, value| {
        verdict(check::loans::check(
            &function,
            &parse::ownership(claims),
            &[(Inst(event), Val(value))],
        ))
    };
    assert_eq!(case("", 1, 1), "Ok");
    assert_eq!(case("", 3, 2), "Ok");
    assert_eq!(case("", 3, 1), "LoanNotHeld { value: v1, event: i3 }");
    assert_eq!(case("", 0, 1), "LoanToNoRelease { value: v1, event: i0 }");
    assert_eq!(case("held n0 v1=1", 3, 1), "HeldOnEntry { value: v1 }");
}

fn split(function: &str, halves: &str) -> String {
    verdict(check::split(&parse::function(function), &parse::halves(halves)))
}

#[test]
fn each_edge_into_a_join_brings_the_value() {
    let function = "b0; to b1; to b2; b1; to b3 (v3 = v1); b2; to b3 (v3 = v2); b3; decref v3";
    let case = |input| {
        split(function, &format!("join 0: v3 at b3 (b1 v1 increfed) {input}; split i0 join 0"))
    };
    let differ = "HalvesDifferAtJoin { value: v3, from: b2, to: b3 }";
    assert_eq!(case("(b2 v2 other)"), "Ok");
    assert_eq!(case(""), "JoinLacksInput { value: v3, from: b2, to: b3 }");
    assert_eq!(case("(b2 v1 other)"), differ);
    assert_eq!(case("(b2 v2 neither)"), differ);
    assert_eq!(case("(b2 v2 join 0)"), differ);
    assert_eq!(case("(b2 v2 join 1)"), differ);
    assert_eq!(case("(b2 v2 other) (b2 v1 other)"), differ);
}

#[test]
fn a_split_decref_lies_straight_below_its_join() {
    let function = "b0; to b1 (v2 = v1); to b2; \
                    b1; decref v2; decref v1; release; define v2; decref v2; to b2; \
                    b2; decref v2";
    let case = |rest| split(function, &format!("join 0: v2 at b1 (b0 v1 other); {rest}"));
    assert_eq!(case("split i0 join 0"), "Ok");
    assert_eq!(case("split i1 join 0"), "HalvesDifferAtDecref { value: v1, event: i1 }");
    assert_eq!(case("split i4 join 0"), "HalvesDifferAtDecref { value: v2, event: i4 }");
    assert_eq!(case("split i5 join 0"), "HalvesDifferAtDecref { value: v2, event: i5 }");
    assert_eq!(case("split i2 join 0"), "SplitsNoDecref { event: i2 }");
    assert_eq!(case("split i0 join 0; split i0 join 0"), "SplitsNoDecref { event: i0 }");
}

#[test]
fn a_parameter_that_is_not_offered_is_not_borrowed() {
    let lender = Lender { function: parse::function("b0"), offered: Vec::new(), calls: Vec::new() };
    let plan = Loans { borrowed: vec![2], held: Vec::new(), ownership: Default::default() };
    assert_eq!(verdict(check::lending(&lender, &plan)), "NotLent { parameter: 2 }");
}
