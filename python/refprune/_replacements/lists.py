"""Each slot of a reflected list owns its item or is null, even past the list's end.

Numba relies on that: it releases whatever it overwrites, as in `append`. But it leaves stale copies
where it moves items, and forgets those that it cuts off.
"""

import operator
from typing import Any

from numba.core import cgutils, types
from numba.cpython import slicing
from numba.cpython.listobj import ListInstance

from . import callees
from .exposure import holds_records, is_chain, makes_pointers
from .patching import Function, wrap_lowering


def install() -> None:
    callees.watch()

    for mend, operation, *others in (
        (_remove, "list.pop", types.Integer),
        (_remove, operator.delitem, types.SliceType),
        (_assign_slice, operator.setitem, types.SliceType, types.Any),
        (_clear, "list.clear"),
        (_repeat, operator.imul, types.Integer),
    ):
        wrap_lowering(operation, types.List, *others)(_if_items_count(mend))


def _if_items_count(mend: Function) -> Function:
    def lower(original: Any, context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def proceed() -> Any:
            return original(context, builder, signature, arguments)

        of = signature.args[0]
        if context.enable_nrt and context.data_model_manager[of.dtype].contains_nrt_meminfo():
            return mend(_List(context, builder, of, arguments[0]), proceed, signature, arguments)
        return proceed()

    return lower


class _List:
    def __init__(self, context: Any, builder: Any, of: Any, value: Any) -> None:
        self.context, self.builder = context, builder
        self.items = ListInstance(context, builder, of, value)

    def least(self, one: Any, other: Any) -> Any:
        return self.builder.select(self.builder.icmp_signed("<", one, other), one, other)

    def each(self, start: Any, stop: Any, work: Function) -> None:
        with cgutils.for_range(self.builder, stop, start=start) as loop:
            work(loop.index)

    def release(self, start: Any, stop: Any) -> None:
        """Unless something may point into the items, and so need stock's leak."""
        of, function = self.items.dtype, self.context.fndesc
        if not (holds_records(of) or is_chain(of) or (function and makes_pointers(function))):
            self.each(start, stop, self.items.clear_value)


def _remove(it: _List, proceed: Function, *_: Any) -> Any:
    """Nulls the slots that the items have moved out of, if the list still has them."""
    before = it.items.size
    result = proceed()
    size, stop = it.items.size, it.least(before, it.items._payload.allocated)
    with it.builder.if_then(it.builder.icmp_signed("<", size, stop)):
        it.items.zfill(size, stop)
    return result


def _assign_slice(it: _List, proceed: Function, signature: Any, arguments: Any) -> Any:
    context, builder, items = it.context, it.builder, it.items
    part = context.make_helper(builder, signature.args[1], arguments[1])
    with builder.if_then(builder.icmp_signed("==", part.step, part.step.type(1))):
        items.fix_slice(part)
        source = ListInstance(context, builder, signature.args[2], arguments[2])
        old_stop = builder.add(part.start, slicing.get_slice_length(builder, part))
        new_stop = builder.add(part.start, source.size)
        # The tail moves from one stop to the other. Leftwards, it overwrites items. Rightwards, it
        # leaves copies, which Numba releases as it assigns.
        it.release(new_stop, old_stop)
        copied = it.least(new_stop, items.size)
        it.each(old_stop, copied, lambda at: items.incref_value(items.getitem(at)))
    return _remove(it, proceed)


def _clear(it: _List, proceed: Function, *_: Any) -> Any:
    it.release(cgutils.intp_t(0), it.items.size)
    return proceed()


def _repeat(it: _List, proceed: Function, _: Any, arguments: Any) -> Any:
    times = arguments[1]
    with it.builder.if_then(it.builder.icmp_signed("<=", times, times.type(0))):
        it.release(cgutils.intp_t(0), it.items.size)
    return proceed()
