//! How many loops each block is in.

use crate::model::{Block, Lists, all};

const DEEPEST: u32 = 32;

/// A loop is a cycle of blocks. Without the edges to its first block, what remains is its inner loops.
pub fn depths(successors: &Lists<Block>) -> Vec<u32> {
    let count = successors.len();
    let mut rank = vec![0; count];
    for (at, block) in
        successors.postorder(all(count), &mut vec![false; count]).into_iter().enumerate()
    {
        rank[block] = at;
    }
    let (mut depths, mut is_header) = (vec![0; count], vec![false; count]);
    for _ in 0..DEEPEST {
        let mut inner = Lists::with_capacity(count);
        all(count).for_each(|block| {
            inner
                .push(successors.of(block).iter().copied().filter(|&next: &Block| !is_header[next]))
        });
        let loops = inner.cycles();
        if loops.is_empty() {
            break;
        }
        for blocks in loops {
            blocks.iter().for_each(|&block| depths[block] += 1);
            is_header
                [*blocks.iter().max_by_key(|&&block| rank[block]).expect("a cycle has a block")] =
                true;
        }
    }
    depths
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nested_loops_count_twice() {
        let mut successors = Lists::with_capacity(5);
        for next in [&[1][..], &[2, 4], &[2, 3], &[1], &[]] {
            successors.push(next.iter().map(|&block| Block(block)));
        }
        assert_eq!(depths(&successors), [0, 1, 2, 1, 0]);
    }
}
