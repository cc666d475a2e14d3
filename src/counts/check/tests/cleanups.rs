use super::verdict;
use crate::counts::check::cleanups::check;
use crate::counts::model::{Cleanup, Unwinding, parse};
use crate::model::{Block, Node, Val, all};

/// The error path `b2` is left for the case to describe.
const RAISE: &str = "b0; incref v1; to b1; to b2 fails; b1; decref v1; b2";
const DUE: &str = "due n1 v1=1";

fn view(text: &str) -> Unwinding {
    let function = parse::function(text);
    let returns = all(function.blocks.len()).collect();
    Unwinding::new(function, returns)
}

fn plan(text: &str) -> Cleanup {
    let plan = parse::pruning(text);
    let ownership = plan.ownership.unwrap_or_default();
    Cleanup { on_edges: plan.cleanups, pins: plan.paybacks, ownership, ..Cleanup::default() }
}

fn judge(view: &Unwinding, plan: &Cleanup) -> String {
    verdict(check(view, plan).map(drop))
}

#[test]
fn an_edge_releases_what_both_counts_show() {
    let case = |function: &str, text: &str| judge(&view(function), &plan(text));
    let (quiet, once) = (format!("{RAISE} heap_unused"), format!("cleanup e1 v1; {DUE}"));
    let too_much = "ReleasesMoreThanOwned { value: v1, node: n0 }";
    assert_eq!(case(&quiet, &once), "Ok");
    assert_eq!(case(&quiet, "cleanup e1 v1; repaying w1"), too_much);
    assert_eq!(case(&quiet.replace("incref v1", "incref v1; give v1"), &once), too_much);
    assert_eq!(case(&quiet, &format!("cleanup e1 v1; {once}")), too_much);
    assert_eq!(case(&format!("{quiet}; decref v1"), &once), too_much);
    assert_eq!(case(&format!("{quiet}; decref v2"), &once), "Ok");
    assert_eq!(
        case(&format!("{quiet}; decref v2; value v1 borrowed; value v2 borrowed"), &once),
        too_much
    );
    assert_eq!(
        case(&format!("{RAISE} heap_until i2"), &once),
        "HeapUsedAfterCleanup { value: v1, edge: e1 }"
    );
    assert_eq!(
        case(&quiet, &format!("cleanup e0 v1; {DUE}")),
        "GivenUpOnNormalEdge { value: v1, edge: e0 }"
    );
}

#[test]
fn nothing_is_released_while_an_alias_may_repay_a_debt() {
    let function =
        "b0; incref v1; give v2; to b1; to b2 fails; b1; incref v2; decref v1; b2 heap_unused";
    let plan = plan(&format!("cleanup e1 v1; {DUE}; debt n1 w2=1; debt n2 w2=1; repaying w2"));
    assert_eq!(judge(&view(function), &plan), "ReleasesMoreThanOwned { value: v1, node: n0 }");
}

#[test]
fn an_exit_releases_what_was_carried_to_it() {
    let busy = view(&format!("{RAISE} heap_until i2"));
    let at = |node, text: &str| Cleanup { at_exits: vec![(Node(node), Val(1))], ..plan(text) };
    let carried = format!("held n2 v1=1; {DUE}");
    assert_eq!(judge(&busy, &at(2, &carried)), "Ok");
    assert_eq!(judge(&busy, &at(1, &carried)), "NoErrorExit { value: v1, node: n1 }");
    assert_eq!(
        judge(&busy, &at(2, "held n2 v1=1; repaying w1")),
        "CarriesUnwitnessed { value: v1, edge: e1 }"
    );
    let unowned = "ReleasesMoreThanOwned { value: v1, node: n2 }";
    assert_eq!(judge(&busy, &at(2, DUE)), unowned);

    let late = |rest| {
        judge(
            &view(&format!("b0; to b1; to b2 fails; b1; b2 heap_until i1; incref v1; {rest}")),
            &at(2, "ownership"),
        )
    };
    assert_eq!(late(""), "Ok");
    assert_eq!(late("decref v2"), unowned);
    assert_eq!(late("decref v2; value v1 fresh"), "Ok");
    assert_eq!(late("decref v2; value v1 fresh shared"), unowned);
}

#[test]
fn an_incref_casts_doubt_only_on_the_error_paths_that_pass_it() {
    let function = "b0; incref v1; to b1; to b2 fails; to b3 fails; b1; decref v1; \
        b2 heap_unused; decref v2; b3 heap_until i4; incref v1; to b4; b4 heap_unused; decref v2";
    let case = |edge| {
        let claims = format!("{DUE}; held n3 v1=1; held n4 v1=1");
        judge(&view(function), &plan(&format!("cleanup {edge} v1; {claims}")))
    };
    assert_eq!(case("e1"), "Ok");
    assert_eq!(case("e3"), "ReleasesMoreThanOwned { value: v1, node: n3 }");
}

#[test]
fn an_object_is_released_only_before_it_is_exposed() {
    let mut view = view(&format!("{RAISE} heap_unused"));
    let plan = plan(&format!("cleanup e1 v1; {DUE}"));
    view.exposed[view.function.values.web_id(Val(1))] = true;
    view.after_exposure = vec![false, true, false];
    assert_eq!(judge(&view, &plan), "Ok");
    view.after_exposure = vec![true; 3];
    assert_eq!(judge(&view, &plan), "ReleasesMoreThanOwned { value: v1, node: n0 }");
}

#[test]
fn only_a_spoilt_object_is_pinned() {
    let mut view = view(&format!("{RAISE} heap_unused"));
    let pin = plan(&format!("payback e1 v1; {DUE}"));
    assert_eq!(judge(&view, &pin), "PinsSoundObject { value: v1, edge: e1 }");
    view.spoilt.push(((Block(0), Block(2)), Val(1)));
    assert_eq!(judge(&view, &pin), "Ok");
}
