//! Planners and checkers cannot see LLVM, and a checker shares no code with a planner.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// Parts of `src`, and the only modules that they may name. `llvm_sys` counts as a module.
const LAYERS: &[(&[&str], &[&str])] = &[
    (&["llvm"], &["llvm", "llvm_sys"]),
    (&["model"], &["model"]),
    (&["numba"], &["numba", "llvm", "model"]),
    (&["counts/model", "counts/analysis", "counts/passes", "counts/check"], &["counts", "model"]),
    (&["frames/model.rs", "frames/placement.rs", "frames/escape.rs"], &["frames", "model"]),
    (&["frames/temporaries.rs", "frames/check.rs"], &["frames", "counts", "model"]),
    (&["stock/delay/plan.rs", "stock/delay/check.rs"], &["stock", "counts", "model"]),
    (&["rewrite"], &["rewrite", "pass", "read", "numba", "llvm", "model"]),
];
const CHECKERS: &[&str] = &["counts/check", "frames/check.rs", "stock/delay/check.rs"];
const PLANNERS: &[&str] = &["analysis::", "passes::", "escape::", "temporaries::", "plan::"];

fn files(parts: &[&str]) -> impl Iterator<Item = (PathBuf, String)> {
    let files = parts.iter().flat_map(|part| sources(&Path::new("src").join(part)));
    files.map(|file| (file.clone(), std::fs::read_to_string(file).unwrap()))
}

#[test]
fn each_layer_names_only_what_its_row_allows() {
    let mut faults = Vec::new();
    for &(parts, allowed) in LAYERS {
        for (file, text) in files(parts) {
            let depth = file.components().count() - 1 - usize::from(file.ends_with("mod.rs"));
            let foreign = imports(&text, depth).into_iter().filter(|it| !allowed.contains(&&**it));
            faults.extend(foreign.map(|name| format!("{} names {name}", file.display())));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn no_checker_uses_a_planner() {
    for (file, text) in files(CHECKERS) {
        assert!(!PLANNERS.iter().any(|name| text.contains(name)), "{}", file.display());
    }
}

#[test]
fn every_way_to_name_a_module_is_seen() {
    let source = r#"
        use crate::{a::{self, x}, b};
        use super::{inside, super::c};
        pub(crate) fn f() -> crate::d::T { m!(super::super::e::g(), llvm_sys::core::h()) }
        mod tests { use super::super::inside; use super::super::super::f; }
        // crate::comment
        const S: &str = "crate::string";
        use crate::*;
    "#;
    let found: Vec<String> = imports(source, 2).into_iter().collect();
    assert_eq!(found, ["*", "a", "b", "c", "d", "e", "f", "llvm_sys"]);
}

fn sources(folder: &Path) -> Vec<PathBuf> {
    if folder.is_file() {
        return vec![folder.into()];
    }
    let entries = folder.read_dir().unwrap_or_else(|why| panic!("{}: {why}", folder.display()));
    let paths = entries.map(|entry| entry.unwrap().path());
    let files = paths.flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] });
    files.filter(|file| file.extension().is_some_and(|extension| extension == "rs")).collect()
}

/// What `source` names at the crate's root. Its own module lies `depth` levels below that.
fn imports(source: &str, depth: usize) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    scan(source.parse().unwrap(), depth, &mut found);
    found
}

fn scan(stream: TokenStream, depth: usize, found: &mut BTreeSet<String>) {
    let tokens: Vec<TokenTree> = stream.into_iter().collect();
    let is = |at: Option<usize>, word: &str| matches!(at.map(|at| &tokens[at]), Some(TokenTree::Ident(ident)) if ident == word);
    for (at, token) in tokens.iter().enumerate() {
        match token {
            TokenTree::Group(group) => {
                scan(group.stream(), depth + usize::from(is(at.checked_sub(2), "mod")), found)
            }
            TokenTree::Ident(name) if name == "llvm_sys" => _ = found.insert(name.to_string()),
            TokenTree::Ident(name) if name == "crate" || name == "super" => {
                follow(&tokens[at..], depth, found)
            }
            _ => {}
        }
    }
}

/// Follows a path from a module at `depth`, and notes what it names if it passes the root.
fn follow(path: &[TokenTree], depth: usize, found: &mut BTreeSet<String>) {
    let is =
        |token: &TokenTree, mark| matches!(token, TokenTree::Punct(it) if it.as_char() == mark);
    match path {
        [TokenTree::Ident(name), rest @ ..] if name == "crate" || name == "super" => {
            if let [colon, _, rest @ ..] = rest
                && is(colon, ':')
            {
                follow(rest, if name == "crate" { 0 } else { depth.saturating_sub(1) }, found);
            }
        }
        [TokenTree::Group(group), ..] if group.delimiter() == Delimiter::Brace => {
            let tokens: Vec<TokenTree> = group.stream().into_iter().collect();
            tokens.split(|token| is(token, ',')).for_each(|path| follow(path, depth, found));
        }
        [name, ..] if depth == 0 => _ = found.insert(name.to_string()),
        _ => {}
    }
}
