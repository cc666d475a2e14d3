//! What users choose: the mode, the subpasses, the size limit and the passes to skip.

use crate::guard::warn;
use crate::model::subpass;
use crate::numba::release;
use crate::pass::{NAMES, Needs};
use crate::schedule::Stage;
use once_cell::sync::Lazy;
use std::str::FromStr;

#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// llvmlite's C++ pass exactly, faults included.
    Upstream,
    /// The same four rules under the safety rule.
    Classic,
    /// Classic, then the dataflow planner.
    Flow,
}

impl Mode {
    const DEFAULT: Mode = Mode::Flow;

    pub const fn name(self) -> &'static std::ffi::CStr {
        match self {
            Mode::Upstream => c"upstream",
            Mode::Classic => c"classic",
            Mode::Flow => c"flow",
        }
    }

    /// The mode that `REFPRUNE_MODE` held when it was first asked for.
    pub fn of_process() -> Mode {
        static MODE: Lazy<Mode> = Lazy::new(|| {
            let typed = std::env::var_os("REFPRUNE_MODE").unwrap_or_default();
            Mode::or(&typed.to_string_lossy(), || Mode::DEFAULT).unwrap_or_else(|why| {
                warn(&format!(
                    "REFPRUNE_MODE: {why}; using {}",
                    Mode::DEFAULT.name().to_string_lossy()
                ));
                Mode::DEFAULT
            })
        });
        *MODE
    }

    /// Reads a mode as typed. A blank one stands for `unset()`.
    pub(crate) fn or(typed: &str, unset: fn() -> Mode) -> Result<Mode, String> {
        let typed = typed.trim();
        if typed.is_empty() {
            return Ok(unset());
        }
        [Mode::Upstream, Mode::Classic, Mode::Flow]
            .into_iter()
            .find(|mode| mode.name().to_bytes().eq_ignore_ascii_case(typed.as_bytes()))
            .ok_or_else(|| {
                format!("unknown mode {typed:?}; the modes are upstream, classic and flow")
            })
    }
}

/// What the Python package replaces in Numba. It reads the skipped ones from the cache key.
const REPLACEMENTS: [&str; 6] =
    ["generators", "zip", "exceptions", "handlers", "lists", "reductions"];

fn skippable() -> impl Iterator<Item = &'static str> {
    NAMES.iter().copied().chain(REPLACEMENTS)
}

/// The passes and replacements to leave out, a bit for each.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Skip(u32);

impl Skip {
    /// What `REFPRUNE_SKIP` held when it was first asked for.
    pub fn of_process() -> Skip {
        static SKIP: Lazy<Skip> = Lazy::new(|| {
            let typed = std::env::var_os("REFPRUNE_SKIP").unwrap_or_default();
            let (skip, complaint) = Skip::read(&typed.to_string_lossy());
            complaint.inspect(|why| warn(&format!("REFPRUNE_SKIP: {why}")));
            skip
        });
        *SKIP
    }

    /// Reads names as typed. It takes those that it knows, and complains of the others in one line.
    pub fn read(typed: &str) -> (Skip, Option<String>) {
        let (mut skip, mut unknown) = (Skip::default(), Vec::new());
        let is_separator = |each: char| each == ',' || each == ';' || each.is_whitespace();
        for name in typed.split(is_separator).filter(|name| !name.is_empty()) {
            match skippable().position(|pass| pass.eq_ignore_ascii_case(name)) {
                Some(at) => skip.0 |= 1 << at,
                None => unknown.push(format!("{name:?}")),
            }
        }
        let complaint = (!unknown.is_empty()).then(|| {
            let valid: Vec<_> = Skip(u32::MAX).names().collect();
            format!("unknown pass {}; the passes are {}", unknown.join(", "), valid.join(", "))
        });
        (skip, complaint)
    }

    pub fn names(self) -> impl Iterator<Item = &'static str> {
        let skipped = skippable().enumerate().filter(move |(at, _)| self.0 >> at & 1 != 0);
        skipped.map(|(_, name)| name)
    }
}

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    pub mode: Mode,
    /// Unknown bits are ignored.
    pub subpasses: u32,
    /// How many edges one fanout search may walk.
    pub subgraph_limit: usize,
    pub skip: Skip,
    /// Of a run on a module.
    pub stage: Stage,
}

impl Options {
    /// The mask and limit that Numba uses, and the passes that the process skips.
    pub fn new(mode: Mode) -> Options {
        Options {
            mode,
            subpasses: subpass::ALL,
            subgraph_limit: 1000,
            skip: Skip::of_process(),
            stage: Stage::Whole,
        }
    }

    /// Whether it allows more than llvmlite's four rules.
    pub(crate) fn runs_in_full(&self) -> bool {
        self.mode == Mode::Flow && self.subpasses & subpass::ALL == subpass::ALL
    }

    pub(crate) fn enables(&self, pass: &str, needs: Needs) -> bool {
        (needs == Needs::Nothing || self.runs_in_full())
            && (needs != Needs::KnownNumba || release::is_known())
            && (self.skip == Skip::default() || !self.skip.names().any(|name| name == pass))
    }
}

/// Reads a pipeline's parameters, such as `mode=classic;mask=3;limit=100`.
impl FromStr for Options {
    type Err = String;

    fn from_str(parameters: &str) -> Result<Options, String> {
        fn number<T: FromStr>(key: &str, value: &str) -> Result<T, String> {
            value.trim().parse().map_err(|_| format!("{key} takes a whole number, not {value:?}"))
        }
        let mut options = Options::new(Mode::of_process());
        for parameter in parameters.split(';').filter(|each| !each.trim().is_empty()) {
            let (key, value) = parameter.split_once('=').unwrap_or(("", parameter));
            match key.trim().to_ascii_lowercase().as_str() {
                "mode" => options.mode = Mode::or(value, Mode::of_process)?,
                "mask" => options.subpasses = number("mask", value)?,
                "limit" => options.subgraph_limit = number("limit", value)?,
                "stage" => {
                    let is_named =
                        |it: &Stage| format!("{it:?}").eq_ignore_ascii_case(value.trim());
                    let found = [Stage::Lowered, Stage::Linked, Stage::Optimised, Stage::Whole]
                        .into_iter()
                        .find(is_named);
                    options.stage = found.ok_or(format!(
                        "unknown stage {value:?}; the stages are lowered, linked, optimised and whole"
                    ))?;
                }
                _ => {
                    return Err(format!(
                        "unknown parameter {parameter:?}; the parameters are mode=, mask=, limit= and stage="
                    ));
                }
            }
        }
        Ok(options)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn modes_ignore_case_and_space() {
        assert_eq!(Mode::or(" Classic\n", || Mode::Flow), Ok(Mode::Classic));
        assert_eq!(Mode::or("  ", || Mode::Upstream), Ok(Mode::Upstream));
    }

    #[test]
    fn an_unknown_mode_stays_on_one_line() {
        let why = Mode::or("fa\nst", || Mode::Flow).unwrap_err();
        assert_eq!(why, r#"unknown mode "fa\nst"; the modes are upstream, classic and flow"#);
    }

    #[test]
    fn passes_ignore_case_space_and_order() {
        assert_eq!(Skip::read(" Lend , INLINE,\n"), Skip::read("inline,lend"));
        assert_eq!(Skip::read("lend inline").0.names().collect::<Vec<_>>(), ["inline", "lend"]);
        assert_eq!(Skip::read(" "), (Skip::default(), None));
    }

    #[test]
    fn an_unknown_pass_is_named_beside_the_valid_ones() {
        let (skip, complaint) = Skip::read("lend,inlne");
        assert_eq!(skip, Skip::read("lend").0);
        assert!(complaint.unwrap().starts_with(r#"unknown pass "inlne"; the passes are slices, "#));
    }

    #[test]
    fn parameters_are_read_or_blamed() {
        let expected = Options { subpasses: 3, subgraph_limit: 7, ..Options::new(Mode::Classic) };
        assert_eq!("Mode = classic; mask=3;limit= 7;".parse(), Ok(expected));
        assert!("mask=all".parse::<Options>().unwrap_err().contains("whole number"));
        assert!("flow".parse::<Options>().unwrap_err().contains("mode="));
    }
}
