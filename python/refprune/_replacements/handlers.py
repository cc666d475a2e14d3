"""Outside every `try`, an exception leaves the function.

Numba counts the open `try` blocks, and a caught `raise` closes its own twice. It takes the negative
count for an open one, so it ignores a later exception, and goes on to use a result that is null.
"""

from typing import Any

from numba.core import ir
from numba.core.callconv import CPUCallConv
from numba.core.lowering import Lower
from numba.core.unsafe import eh

from .patching import wrap

_OPENS, _WITHIN = eh.mark_try_block, (eh.exception_check, eh.end_try_block)


def install() -> None:
    @wrap(Lower)
    def lower_block(original: Any, lower: Any, block: Any) -> None:
        if not hasattr(lower, "refprune_outside"):
            lower.refprune_outside = _outside_every_try(lower.blocks)
        original(lower, block)

    @wrap(Lower)
    def lower_inst(original: Any, lower: Any, statement: Any) -> None:
        lower.builder.refprune_outside = id(statement) in getattr(lower, "refprune_outside", ())
        original(lower, statement)

    @wrap(CPUCallConv)
    def return_status_propagate(original: Any, convention: Any, builder: Any, status: Any) -> None:
        if getattr(builder, "refprune_outside", False):
            place = convention._get_try_state(builder)
            count, zero = builder.load(place), place.type.pointee(0)
            builder.store(builder.select(builder.icmp_signed("<", count, zero), zero, count), place)
        original(convention, builder, status)


def _marker(statement: Any) -> Any:
    value = statement.value if isinstance(statement, ir.Assign) else None
    named = value.value if isinstance(value, ir.Global) else None
    return named if any(named is it for it in (_OPENS, *_WITHIN)) else None


def _outside_every_try(blocks: dict[int, Any]) -> set[int]:
    """The ids of the statements after which no `try` goes on. Empty if the function has none."""
    markers = {label: list(filter(None, map(_marker, it.body))) for label, it in blocks.items()}
    if not any(markers.values()):
        return set()
    sources: dict[int, list[int]] = {label: [] for label in blocks}
    for label, block in blocks.items():
        for target in block.terminator.get_targets():
            sources[target].append(label)
    pending = [label for label, found in markers.items() if found and found[0] is not _OPENS]
    ends_within = set()
    while pending:
        for label in sources.pop(pending.pop(), ()):
            ends_within.add(label)
            pending += [] if markers[label] else [label]

    outside = set()
    for label, block in blocks.items():
        is_within = label in ends_within
        for statement in reversed(block.body):
            if marker := _marker(statement):
                is_within = marker is not _OPENS
            if not is_within:
                outside.add(id(statement))
    return outside
