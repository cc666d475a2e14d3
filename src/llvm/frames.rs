//! What the IR records about temporaries, so that a later run knows its own output.

use super::ir::{Function, Opcode};

/// On the call of an allocator that serves only what is too large for its buffer.
pub const FALLBACK: &str = "refprune-fallback";
/// A call of this makes no code. It stands where stock has the test of an allocation that we have
/// removed, so that no decref is delayed further than there.
pub const BLOCK_END: &[u8] = b"llvm.sideeffect";
/// Metadata on an `alloca` for temporaries: its size in bytes.
pub const BUFFER: &str = "refprune.buffer";

/// The bytes of a function's own buffers, with those that were inlined into it.
pub fn buffer_bytes(function: Function) -> u64 {
    let kind = function.module().metadata_kind(BUFFER);
    let entry = function.blocks().take(1).flat_map(|block| block.instructions());
    let sizes = entry.filter(|inst| inst.opcode() == Opcode::Alloca).filter_map(|it| it.tag(kind));
    sizes.fold(0, |sum: u64, bytes| sum.saturating_add(bytes as u64))
}
