//! Hides numbers from LLVM, and brings them into view again. Neither changes a value.

use crate::llvm::ir::{Builder, Function};
use crate::llvm::read::fragile::{self, Cover, Fragile};
use crate::model::Changed;
use rustc_hash::FxHashMap;

pub fn veil(function: Function, fragile: &Fragile) -> Changed {
    // What is made on entry serves every block, and the phis too.
    let entry = function.blocks().next().expect("it has a body").first();
    let (mut zeros, mut fences) = (FxHashMap::default(), FxHashMap::default());
    for &(user, at, cover) in &fragile.exposed {
        let number = user.operand(at);
        let covered = match cover {
            Cover::Veil => {
                let of = number.type_of();
                let zero = zeros.entry(of).or_insert_with(|| entry.hidden_zero_before(of));
                user.veil_before(number, *zero)
            }
            Cover::Fence => *fences.entry(number).or_insert_with(|| entry.fence_before(number)),
            Cover::Freeze => Builder::before(user).freeze(number),
        };
        user.set_operand(at, covered);
    }
    Changed::Instructions
}

pub fn unveil(function: Function) -> Changed {
    for veil in fragile::needless_veils(function) {
        let number = veil.behind_veil().expect("it is a veil");
        veil.replace_uses(number);
        let zero = veil.operands().find(|&it| it != number).and_then(|it| it.as_instruction());
        veil.erase();
        zero.inspect(|it| it.erase_with_dead_operands());
    }
    Changed::Instructions
}
