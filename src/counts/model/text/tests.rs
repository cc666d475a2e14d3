use super::parse;

const FUNCTION: &str = "\
function numba
value v1 lent counted shared escaped returned  # w6
value v2 fresh counted shared escaped returned  # w6
value v3 merge counted shared escaped returned  # w6
value v4 merge  # w5
b0:  # n0
  i0: define v2
  i1: incref v1
  i2: select (v3 = v1, v2)  # e0 and e1, to n1
  i3: release
  to b1 (v4 = null)  # e2
  to b1
  to b2 fails  # e3
b1:  # n2
  i4: give v3
  i5: return v3
  i6: decref null
b2: raises heap_until i7  # n3
  i7: barrier
  to b3  # e4
b3: heap_unused  # n4
";

#[test]
fn a_function_prints_as_it_was_written() {
    assert_eq!(parse::function(FUNCTION).to_string(), FUNCTION);
}

#[test]
fn a_short_case_gets_the_defaults() {
    assert_eq!(
        parse::in_one_line(parse::function("b0; incref v1; give v2")),
        "function numba can_insert; value v1 argument counted  # w1; \
         value v2 argument shared escaped  # w2; b0:  # n0;   i0: incref v1;   i1: give v2"
    );
}

#[test]
fn plans_print_as_they_were_written() {
    let pruning = "order i1 (i0 beside i1) (i2 end); drop i0 i1; payback e1 v1; cleanup e2 v2; \
                   deficit n1 v1=1 v2=2; ownership; held n1 v1=2; debt n1 w3=1; due n0 v1=1; \
                   anchors v4 v1 v2; repaying w1 w3";
    assert_eq!(parse::in_one_line(parse::pruning(pruning)), pruning);
    let halves = "join 1: v3 at b3 (b0 null neither) (b1 v1 increfed) (b2 v2 other) \
                  (b3 v3 join 1); split i4 join 1";
    assert_eq!(parse::in_one_line(parse::halves(halves)), halves);
}

#[test]
#[should_panic(expected = "cannot read \"incref b1\"")]
fn a_mistake_in_a_case_is_not_passed_over() {
    parse::function("b0; incref b1");
}
