use super::pruning;

#[test]
fn a_count_follows_from_its_neighbours() {
    let case = |claims| pruning("b0; incref v1; to b1; b1; decref v1", claims);
    assert_eq!(case("held n1 v1=1; due n1 v1=1"), "Ok");
    assert_eq!(case("held n0 v1=1; due n1 v1=1"), "HeldOnEntry { value: v1 }");
    assert_eq!(case("held n1 v1=2; due n1 v1=1"), "MoreThanAcquired { value: v1, edge: e0 }");
    assert_eq!(case("held n1 v1=1; due n1 v1=2"), "MoreThanDue { value: v1, node: n1 }");
}

#[test]
fn two_phis_do_not_share_a_reference() {
    let function = "b0; incref v1; to b1 (v2 = v1) (v3 = v1); b1; decref v2";
    let case = |held| pruning(function, &format!("held n1 {held}; due n1 v2=1"));
    assert_eq!(case("v2=1"), "Ok");
    assert_eq!(case("v2=1 v3=1"), "MoreThanAcquired { value: v1, edge: e0 }");
    assert_eq!(case("v2=2 v3=-1"), "MoreThanAcquired { value: v3, edge: e0 }");
}

#[test]
fn a_debt_is_carried_on() {
    let function = "b0; give v1; to b1; b1";
    assert_eq!(pruning(function, "debt n1 w1=1"), "Ok");
    assert_eq!(pruning(function, "ownership"), "DebtForgotten { web: w1, edge: e0 }");
}

#[test]
fn nothing_is_owned_while_a_debt_may_be_repaid() {
    let function = "b0; incref v1; incref v1; give v2; release; decref v1; decref v1";
    assert_eq!(pruning(function, "drop i1 i4; ownership"), "Ok");
    let case = |plan| pruning(&format!("{function}; incref v2"), plan);
    assert_eq!(case("drop i1 i4; ownership"), "RepayingNotDeclared { value: v2, event: i6 }");
    assert_eq!(case("drop i1 i4; repaying w2"), "FreedEarly { value: v1, event: i3 }");
}

#[test]
fn an_anchored_value_is_always_one_of_its_anchors() {
    let case = |origin, anchors| {
        let function = format!(
            "value v1 lent; value v2 {origin}; b0; select (v3 = v1, v2); incref v3; release; decref v3"
        );
        pruning(&function, &format!("drop i1 i3; {anchors}"))
    };
    assert_eq!(case("lent", "anchors v3 v1 v2"), "Ok");
    assert_eq!(case("lent", "ownership"), "FreedEarly { value: v3, event: i2 }");
    assert_eq!(case("lent", "anchors v3 v1"), "NotAnchored { value: v3, other: v2 }");
    assert_eq!(
        case("argument", "anchors v3 v1 v2"),
        "AnchorNotOlder { value: v3, anchor: v2, node: n1 }"
    );
}
