//! `print<refprune>`: prunes a copy of the module, and prints the original with what happened.

use super::inquiry::{Inquiry, Notes};
use super::{Kind, one_line, remarks};
use crate::guard::print;
use crate::llvm::{self, Call, Module, Value};
use crate::model::names;
use crate::options::Options;
use crate::run::Run;
use crate::run::until_report;
use rustc_hash::FxHashMap;

/// The metadata by which a refop or an allocation in the copy is traced to the original.
const TAG: &str = "refprune.original";

fn sites(module: Module) -> impl Iterator<Item = (Call, Kind)> {
    module.definitions().flat_map(remarks::sites)
}

pub fn print_module(module: Module, options: &Options) {
    let originals: Vec<_> = sites(module).collect();
    let gone =
        |kind| if kind == Kind::Allocation { "would leave the heap" } else { "would be removed" };
    let mut comments: FxHashMap<Value, String> =
        originals.iter().map(|&(call, kind)| (**call, gone(kind).into())).collect();
    module.with_copy(|copy| {
        let tag = copy.metadata_kind(TAG);
        sites(copy).enumerate().for_each(|(index, (call, _))| call.set_tag(tag, index));
        let notes = Notes(Some(FxHashMap::default()));
        let done = until_report(copy, Run { notes, ..Run::new(options, copy.definitions()) });
        let inquiry = Inquiry::of_module(&done.run, &done.known, copy);

        let by_name: FxHashMap<Vec<u8>, llvm::Function> =
            module.functions().map(|function| (function.name().to_vec(), function)).collect();
        for function in copy.definitions() {
            let owner =
                by_name.get(function.name()).or(by_name.get(names::original(function.name())));
            let account = inquiry.account(function);
            let remarks = account.into_iter().flat_map(|account| account.remarks);
            for ((call, _), remark) in remarks::sites(function).into_iter().zip(remarks) {
                let why = remark.comment();
                if let Some((original, _)) = call.tag(tag).and_then(|index| originals.get(index)) {
                    comments.insert(***original, format!("stays, {why}"));
                } else if let Some(&owner) = owner {
                    let added = one_line(&format!("{} of {}", remark.kind.name(), remark.pointer));
                    *comments.entry(*owner).or_default() +=
                        &format!("; refprune: would add: {added}, {why}\n");
                }
            }
        }
    });
    print(&module.annotated(&|value| match comments.get(&value) {
        Some(lines) if value.as_function().is_some() => lines.clone(),
        Some(comment) => format!(" ; refprune: {comment}"),
        None => String::new(),
    }));
}
