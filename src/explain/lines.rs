//! Which of the user's lines each instruction belongs to.

use super::{Place, names};
use crate::llvm::{Function, Instruction};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// How many of the calls by which an instruction was inlined are looked at.
const INLINED: usize = 16;

/// The innermost of its places that is not in an installed Numba.
pub fn own(inst: Instruction) -> Option<Place> {
    let is_users = |it: &Place| !format!("{}/", it.directory).contains("-packages/numba/");
    let place = |(directory, file, line)| Place { directory, file, line };
    inst.locations().take(INLINED).map(place).find(is_users)
}

/// LLVM drops the line of an instruction that it moves, or merges from two. Such a call takes the
/// line that made its first argument. All else takes a line nearby, from its own block if it can.
pub fn all(function: Function) -> FxHashMap<Instruction, Rc<Place>> {
    let found = function.instructions().filter_map(|it| Some((it, Rc::new(own(it)?))));
    let mut lines = FxHashMap::from_iter(found);
    // Numba's own code keeps only the lines of what was inlined into it. The wrapper of a ufunc is
    // nothing but a loop around that.
    let name = names::readable(function.name());
    if !function.has_debug_info() && (!names::is_wrapper(&name) || names::is_python_wrapper(&name))
    {
        return lines;
    }
    let first = |lines: &FxHashMap<_, _>, all: &mut dyn Iterator<Item = Instruction>| {
        all.filter_map(|it| lines.get(&it).cloned()).next()
    };
    let mut last = first(&lines, &mut function.instructions());
    for block in function.blocks() {
        last = first(&lines, &mut block.instructions()).or(last);
        for inst in block.instructions() {
            last = lines.get(&inst).cloned().or(last);
            let maker = inst.as_call().and_then(|it| it.arguments().next()?.as_instruction());
            let line = first(&lines, &mut [inst].into_iter().chain(maker)).or(last.clone());
            lines.extend(line.map(|line| (inst, line)));
        }
    }
    lines
}
