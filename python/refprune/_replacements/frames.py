"""What a generator's frame owns, and the code that retains or releases that.

A frame is Numba's struct `{resume index, arguments, saved variables}`. It owns one reference to
each object in it, unless its index is `EMPTY`. A slot that the last `yield` did not save is null.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any
from weakref import WeakKeyDictionary

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.runtime.context import NRTContext

from .exposure import is_chain

_ARGUMENTS, _SAVED = 1, 2
EMPTY = -1
"""Numba's own index for a generator that has ended."""
_FREE = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t])


@dataclass(frozen=True)
class Traits:
    """What other functions must know of how a generator was lowered."""

    counts: bool
    """False if it follows Numba's convention, as it does without a runtime or in object mode."""
    saved: frozenset[int]
    """The slots that some `yield` fills."""
    hands_over: bool
    """Whether it yields a variable that dies there, which stock leaks in a compiled caller."""


traits: "WeakKeyDictionary[Any, Traits]" = WeakKeyDictionary()


def traits_of(context: Any, generator: Any) -> Traits:
    """With none recorded, it came from the cache, or else Numba has lowered it without us."""
    if known := traits.get(generator):
        return known
    every_slot = frozenset(range(len(generator.state_types)))
    return Traits(counts=generator not in context._generators, saved=every_slot, hands_over=True)


class Transfer(Enum):
    """What it means, at present, for Numba to load or store a frame."""

    COPY = auto()
    """The new frame takes references of its own."""
    MOVE = auto()
    """It takes over the old one's."""
    PEEK = auto()
    """It only borrows them. Outside a lowered function, as in a wrapper, that is all there is."""


def transfer_in(builder: Any) -> Transfer:
    return getattr(builder, "refprune_transfer", Transfer.PEEK)


@contextmanager
def transferring(builder: Any, how: Transfer) -> Iterator[None]:
    before, builder.refprune_transfer = transfer_in(builder), how
    try:
        yield
    finally:
        builder.refprune_transfer = before


def _parts(context: Any, of: Any) -> list[Any]:
    return context.data_model_manager[of].traverse_types()


def holds_references(context: Any, of: Any) -> bool:
    return context.data_model_manager[of].contains_nrt_meminfo() or holds_frames(context, of)


def holds_frames(context: Any, of: Any) -> bool:
    """Whether a value of this type is, or has, a generator that can own something."""
    return any(
        isinstance(it, types.Generator) and _slots(context, it) for it in _parts(context, of)
    )


def _slots(context: Any, generator: Any) -> list[tuple[int, int, Any]]:
    """The part of the frame, the place in that and the type, of all that may hold a reference."""
    known = traits_of(context, generator)
    arguments = [it for it in generator.arg_types if not isinstance(it, types.Omitted)]
    slots = [(_ARGUMENTS, at, of) for at, of in enumerate(arguments)]
    slots += [(_SAVED, at, generator.state_types[at]) for at in sorted(known.saved)]
    return [slot for slot in slots if known.counts and holds_references(context, slot[2])]


def frames_in(context: Any, builder: Any, of: Any, value: Any) -> Iterator[tuple[Any, Any]]:
    """The type and address of each such generator in a value. An optional one's may be null."""
    if isinstance(of, types.Generator):
        if _slots(context, of):
            yield of, value
        return
    for member, get in context.data_model_manager[of].traverse(builder):
        if holds_frames(context, member):
            yield from frames_in(context, builder, member, get(value))


def set_empty(builder: Any, frame: Any) -> None:
    builder.store(cgutils.int32_t(EMPTY), cgutils.gep_inbounds(builder, frame, 0, 0))


def retain(context: Any, builder: Any, generator: Any, frame: Any) -> None:
    _count(context, builder, generator, frame, "incref")


def release(context: Any, builder: Any, generator: Any, frame: Any) -> None:
    """It leaves the frame empty, so a second release does nothing."""
    _count(context, builder, generator, frame, "decref")


def release_arguments(context: Any, builder: Any, generator: Any, frame: Any) -> None:
    arguments = [slot for slot in _slots(context, generator) if slot[0] == _ARGUMENTS]
    _count_slots(context, builder, frame, arguments, "decref")


def _count(context: Any, builder: Any, generator: Any, frame: Any, refop: str) -> None:
    slots = _slots(context, generator)
    if not slots:
        return
    with builder.if_then(cgutils.is_not_null(builder, frame)):
        index = builder.load(cgutils.gep_inbounds(builder, frame, 0, 0))
        with builder.if_then(builder.icmp_signed("!=", index, index.type(EMPTY))):
            _count_slots(context, builder, frame, slots, refop)
            if refop == "decref":
                set_empty(builder, frame)


def _count_slots(
    context: Any, builder: Any, frame: Any, slots: list[tuple[int, int, Any]], refop: str
) -> None:
    # The frame's owner counts, even if the function that copies it does not.
    count = getattr(NRTContext(context, enabled=True), refop)
    for part, at, of in slots:
        if refop == "decref" and part == _SAVED and is_chain(of):
            continue
        # Numba before 0.66 strips the refops from a module that names no other part of its runtime.
        cgutils.get_or_insert_function(builder.module, _FREE, "NRT_Free")
        with transferring(builder, Transfer.PEEK):
            slot = cgutils.gep_inbounds(builder, frame, 0, part, at)
            value = context.unpack_value(builder, of, slot)
        count(builder, of, value)
        for inner, address in frames_in(context, builder, of, value):
            _count(context, builder, inner, address, refop)
