//! Small cases for each analysis. The passes' tests cover `edges`.

use super::callees::{Claim, Interface, Summary, summarise};
use super::owned;
use super::sites::Sites;
use crate::counts::model::{Graph, parse};
use crate::model::{Budget, OverBudget, Val};

fn ownership(text: &str) -> String {
    let function = parse::function(text);
    let found = owned::analyse(
        &function,
        &Graph::new(&function),
        &function.budget(&crate::model::Work::unlimited()),
    );
    parse::in_one_line(found.unwrap())
}

/// The largest deficit that `v1` may have at each site.
fn allowances(text: &str) -> Vec<i32> {
    let function = &parse::function(text);
    let (graph, sites, budget) = (
        Graph::new(function),
        Sites::new(function),
        function.budget(&crate::model::Work::unlimited()),
    );
    let ownership = owned::analyse(function, &graph, &budget).unwrap();
    let allowed = owned::allowances(function, &graph, &ownership, &sites, &budget).unwrap();
    allowed.iter().map(|counts| counts.get(Val(1))).collect()
}

/// `v1` is the only parameter, and each of `results` is an offset and a value's number.
fn summary(text: &str, results: &[(i64, u32)]) -> Summary {
    let function = parse::function(&format!("value v1 argument; {text}"));
    let results = results.iter().map(|&(offset, value)| (offset, Val(value))).collect();
    let interface = Interface { parameters: vec![vec![Val(1)]], results, new_objects: Vec::new() };
    summarise(&function, &interface, &function.budget(&crate::model::Work::unlimited())).unwrap()
}

#[test]
fn a_run_of_decrefs_is_one_site() {
    let text = "b0; decref v1; give v1; decref v2; incref v1; decref v1; release; decref v2; \
                to b1; b1; decref v1; decref null";
    assert_eq!(Sites::new(&parse::function(text)).spans, [0..3, 4..5, 5..6, 6..7, 7..8]);
}

#[test]
fn both_counts_take_the_least_of_two_paths() {
    let text = "b0; incref v1; to b1; to b2; b1; incref v1; to b2; b2; decref v1";
    assert_eq!(ownership(text), "ownership; held n1 v1=1; held n2 v1=1; due n2 v1=1; repaying w1");
}

#[test]
fn the_backward_count_ignores_error_paths() {
    let text = "b0; to b1; to b2 fails; b1; decref v1; b2 heap_unused";
    assert_eq!(ownership(text), "ownership; due n0 v1=1; due n1 v1=1");
}

#[test]
fn a_phi_takes_what_it_gives_up_and_is_anchored_by_the_rest() {
    let text = "b0; incref v1; incref v1; to b1 (v2 = v1); b1; decref v2; decref v1";
    assert_eq!(ownership(text), "ownership; held n1 v1=1 v2=1; due n1 v1=1 v2=1; anchors v2 v1");
}

#[test]
fn only_a_lone_value_repays_its_debt() {
    assert_eq!(ownership("b0; give v1; incref v1; to b1; b1"), "ownership; repaying w1");
    assert_eq!(
        ownership("b0; give v1; incref v1; to b1 (v2 = v1); b1; decref v2"),
        "ownership; held n1 v2=1; debt n1 w3=1; due n1 v2=1"
    );
}

#[test]
fn a_debt_that_grows_in_a_loop_stops_at_the_cap() {
    assert_eq!(
        ownership("b0; to b1; b1; give v1; to b1; to b2; b2"),
        "ownership; debt n1 w1=8; debt n2 w1=8"
    );
}

#[test]
fn the_last_reference_is_spare_only_if_the_value_is_lent() {
    let nested = "b0; incref v1; incref v1; release; decref v1; decref v1";
    assert_eq!(allowances(nested), [1, 0]);
    assert_eq!(allowances(&format!("value v1 lent; {nested}")), [2, 0]);
}

#[test]
fn a_reference_counts_only_if_it_is_both_acquired_and_due() {
    assert_eq!(
        allowances("b0; incref v1; incref v1; give v1; release; decref v1; decref v1"),
        [0, 0]
    );
    assert_eq!(allowances("b0; incref v1; incref v1; release; decref v1"), [0, 0]);
}

#[test]
fn nothing_is_spare_while_a_debt_may_be_repaid() {
    let text = "b0; incref v1; incref v1; give v2; release; decref v1; decref v1";
    assert_eq!(allowances(text), [1, 0]);
    assert_eq!(allowances(&format!("{text}; incref v2")), [0, 0]);
}

#[test]
fn the_analysis_stops_at_its_budget() {
    let function = parse::function("b0; incref v1; decref v1");
    assert_eq!(
        owned::analyse(&function, &Graph::new(&function), &Budget::new(2)).err(),
        Some(OverBudget)
    );
}

#[test]
fn a_callee_releases_if_it_may_lower_an_existing_count() {
    assert!(!summary("b0; incref v1; decref v1", &[]).releases);
    assert!(!summary("value v2 fresh; b0; define v2; decref v2", &[]).releases);
    assert!(summary("value v2 result; b0; define v2; decref v2", &[]).releases);
    assert!(summary("b0; decref v1", &[]).releases);
    assert!(summary("b0; release", &[]).releases);
}

#[test]
fn a_callee_takes_what_it_keeps_without_an_incref() {
    assert_eq!(summary("b0; incref v1; decref v1", &[]).claims, [Claim::Borrows]);
    assert_eq!(summary("b0; incref v1; give v1", &[]).claims, [Claim::Shares]);
    assert_eq!(summary("b0; give v1", &[]).claims, [Claim::Takes]);
    assert_eq!(summary("b0; decref v1", &[]).claims, [Claim::Takes]);
}

#[test]
fn a_result_is_fresh_if_nothing_else_points_to_it() {
    let made = "value v2 fresh; b0; define v2; return v2";
    assert_eq!(summary(made, &[(8, 2)]).fresh, [8]);
    assert_eq!(summary(made, &[(8, 2), (16, 2)]).fresh, [0; 0]);
    assert_eq!(summary(&format!("{made}; give v2"), &[(8, 2)]).fresh, [0; 0]);
}

#[test]
fn a_getter_increfs_its_result() {
    let getter = summary("b0; incref v1; return v1", &[(0, 1)]);
    assert_eq!((getter.increfs_result, getter.increfed, getter.fresh), (true, vec![0], vec![]));
}
