//! How the IR records that a function's callers hold some of its arguments.
//!
//! The parameters get an attribute. The function gets a name that lists them, so that no code
//! outside the module calls it, and a copy of that name elsewhere has the same contract.

use super::ir::{Function, Value};

const MARK: &str = "refprune-lent";
const SUFFIX: &[u8] = b".lent";

pub fn is_lent(function: Function, parameter: usize) -> bool {
    function.parameter_has(parameter, MARK)
}

pub fn lent_parameters(function: Function) -> impl Iterator<Item = Value> {
    function
        .parameters()
        .enumerate()
        .filter(move |&(at, _)| is_lent(function, at))
        .map(|(_, parameter)| parameter)
}

pub fn mark(function: Function, parameters: &[usize], lent: bool) {
    parameters.iter().for_each(|&parameter| {
        if lent {
            function.mark_parameter(parameter, MARK)
        } else {
            function.unmark_parameter(parameter, MARK)
        }
    });
}

/// Names a function after its contract, which now includes `parameters`.
pub fn rename(function: Function, parameters: &[usize]) {
    let list: String = parameters.iter().map(|parameter| format!("_{parameter}")).collect();
    function.rename(&[function.name(), SUFFIX, list.as_bytes()].concat());
}

/// A function's name before any renaming.
pub fn original_name(name: &[u8]) -> &[u8] {
    &name[..name.windows(SUFFIX.len()).position(|part| part == SUFFIX).unwrap_or(name.len())]
}

pub fn is_renamed(name: &[u8]) -> bool {
    let digits =
        name.iter().rev().take_while(|&&each| each.is_ascii_digit() || b"_.".contains(&each));
    name[..name.len() - digits.count()].ends_with(SUFFIX)
}
