//! A bad plan for each refusal, beside a good one that differs from it as little as it can.

mod claims;
mod cleanups;
mod rules;

use crate::counts::model::parse;
use crate::model::Verdict;

/// `Ok`, or the refusal as it is written in Rust.
fn verdict(checked: Verdict) -> String {
    checked.map_or_else(|refusal| format!("{refusal:?}"), |()| "Ok".into())
}

fn pruning(function: &str, plan: &str) -> String {
    verdict(super::pruning(&parse::function(function), &parse::pruning(plan)))
}

#[test]
fn every_refusal_has_a_bad_plan() {
    let tests =
        [include_str!("claims.rs"), include_str!("cleanups.rs"), include_str!("rules.rs")].concat();
    let modules =
        [include_str!("../../../stock/delay/check.rs"), include_str!("../../../frames/check.rs")];
    let own_tests: String =
        modules.iter().filter_map(|it| Some(it.split_once("mod tests {")?.1)).collect();
    let (_, variants) =
        include_str!("../../../model/refusal.rs").split_once("pub enum Refusal {").unwrap();
    let (variants, _) = variants.split_once("\n}").unwrap();
    let code = variants.lines().filter(|line| !line.trim().starts_with("//"));
    let names: Vec<&str> = code
        .filter_map(|line| {
            line.split(|each: char| !each.is_alphanumeric()).find(|word| !word.is_empty())
        })
        .filter(|word| word.starts_with(char::is_uppercase))
        .collect();
    assert!(names.contains(&"FreedEarly"), "the variants were not found");
    for name in names {
        let expected = tests.contains(&format!("\"{name} "))
            || own_tests.contains(&format!("Refusal::{name}"));
        assert!(expected, "no test expects {name}");
    }
}

#[test]
fn a_refusal_names_the_value_and_the_place() {
    let function = parse::function("b0; incref v1; release; decref v1");
    let refusal = super::pruning(&function, &parse::pruning("drop i0 i2")).unwrap_err();
    assert_eq!(refusal.to_string(), "i1 may free v1, which has a deficit");
}
