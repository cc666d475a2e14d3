//! Imports point one way, and the lower layers cannot see LLVM.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// Each part of `src`, and the modules that it may name besides its own. `llvm_sys` counts as a
/// module. A row for a subfolder overrides its parent's.
const LAYERS: &[(&str, &[&str])] = &[
    ("abi", &["pipeline", "llvm", "llvm_sys", "options", "guard", "numba", "model"]),
    (
        "pipeline",
        &["llvm", "explain", "options", "passes", "check", "analysis", "numba", "guard", "model"],
    ),
    ("rewrite", &["llvm", "numba", "model"]),
    ("llvm", &["rewrite", "explain", "options", "analysis", "numba", "model"]),
    ("llvm/ir", &["llvm_sys"]),
    ("llvm/pass.rs", &["llvm_sys", "options", "model"]),
    ("explain", &["analysis", "numba", "guard", "model"]),
    ("options.rs", &["passes", "guard", "numba", "model"]),
    ("guard.rs", &[]),
    ("passes", &["analysis", "numba", "model"]),
    ("passes/tests", &["check", "analysis", "numba", "model"]),
    ("check", &["numba", "model"]),
    ("analysis", &["numba", "model"]),
    ("numba", &["model"]),
    ("model", &[]),
];

#[test]
fn each_layer_names_only_what_its_row_allows() {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut faults = Vec::new();
    for &(folder, allowed) in LAYERS {
        let own = folder.split('/').next().unwrap();
        for file in sources(&src.join(folder)) {
            let path = file.strip_prefix(&src).unwrap();
            let rows = LAYERS.iter().map(|row| row.0).filter(|row| path.starts_with(row));
            if rows.max_by_key(|row| row.len()) != Some(folder) {
                continue;
            }
            let depth = path.components().count() - usize::from(path.ends_with("mod.rs"));
            for name in imports(&std::fs::read_to_string(&file).unwrap(), depth) {
                if name != own && !allowed.contains(&name.as_str()) {
                    faults.push(format!("src/{} names {name}", path.display()));
                }
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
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
