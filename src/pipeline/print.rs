//! `print<refprune>`: prunes a copy of the module, and prints the original with what happened.

use super::Run;
use crate::explain;
use crate::guard::{attempt, print};
use crate::llvm::ir::{self, Call, Module, Value};
use crate::llvm::read::refops::Refops;
use crate::llvm::remarks;
use crate::model::names;
use crate::options::Options;
use crate::passes;
use rustc_hash::FxHashMap;

/// The metadata by which a refop in the copy is traced to the original.
const TAG: &str = "refprune.original";

fn refops(module: Module) -> impl Iterator<Item = Call> {
    module.functions().flat_map(|function| {
        let names = Refops::new(function);
        function.calls().filter(move |&call| names.named_by(call).is_some())
    })
}

pub fn print_module(module: Module, options: &Options) {
    let originals: Vec<Call> = refops(module).collect();
    let mut comments: FxHashMap<Value, String> =
        originals.iter().map(|&call| (**call, "would be removed".into())).collect();
    module.with_copy(|copy| {
        let kind = copy.metadata_kind(TAG);
        refops(copy).enumerate().for_each(|(index, call)| call.set_tag(kind, index));
        let (_, known) = Run::on_module(copy, options);
        let flowed = options.enables(&passes::flow::PASS);

        let by_name: FxHashMap<Vec<u8>, ir::Function> =
            module.functions().map(|function| (function.name().to_vec(), function)).collect();
        for function in copy.functions() {
            let owner =
                by_name.get(function.name()).or(by_name.get(names::original(function.name())));
            for (call, remark) in attempt(|| Some(remarks::of(function, &known.summaries, flowed)))
                .unwrap_or_default()
            {
                match (call.tag(kind).and_then(|index| originals.get(index)), owner) {
                    (Some(&original), _) => {
                        _ = comments.insert(**original, format!("stays, {}", remark.why()))
                    }
                    (None, Some(&owner)) => {
                        let added = explain::one_line(&format!(
                            "would add: {} of {}",
                            remark.refop, remark.pointer
                        ));
                        *comments.entry(*owner).or_default() +=
                            &format!("; refprune: {added}, {}\n", remark.why());
                    }
                    (None, None) => {}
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
