//! The roots of LLVM's post-dominator tree: every exit, and one block of each endless loop.
//!
//! Which block that is decides some diamonds, so this makes LLVM's choice: from the first block
//! that reaches no root yet, the last block that a depth-first walk finds, later blocks first.

use crate::model::{Block, Id, Lists, Marks, all};

pub fn find(successors: &Lists<Block>, predecessors: &Lists<Block>) -> Vec<bool> {
    let count = successors.len();
    let mut is_root: Vec<bool> = all(count).map(|block| successors.of(block).is_empty()).collect();
    let mut served = vec![false; count];
    predecessors.postorder(all::<Block>(count).filter(|&block| is_root[block]), &mut served);

    let mut seen = Marks::new(count);
    for start in all::<Block>(count) {
        if served[start] {
            continue;
        }
        seen.clear();
        let (mut stack, mut last) = (vec![start], start);
        while let Some(block) = stack.pop() {
            if seen.insert(block) {
                last = block;
                let pushed = stack.len();
                stack.extend(successors.of(block).iter().filter(|&&next| !served[next]));
                stack[pushed..].sort_unstable();
            }
        }
        is_root[last] = true;
        predecessors.postorder([last], &mut served);
    }

    let looping: Vec<Block> =
        all(count).filter(|&block| is_root[block] && !successors.of(block).is_empty()).collect();
    if looping.len() > 1 {
        // A root that reaches another is redundant. No two share a loop.
        let mut reaches_root = vec![false; count];
        for component in successors.components() {
            let onward = component
                .iter()
                .flat_map(|&block| successors.of(block))
                .any(|next| reaches_root[next.index()]);
            let rooted = component.iter().any(|&block| is_root[block]);
            for block in component {
                is_root[block] &= !onward;
                reaches_root[block] = onward || rooted;
            }
        }
    }
    is_root
}
