"""When one of its sources ends, `zip` releases the items that it has taken from those before."""

from contextlib import ExitStack
from typing import Any

from numba.core import cgutils, types
from numba.core.imputils import call_iternext
from numba.cpython import iterators  # noqa: F401 (it registers what we wrap)

from .exposure import holds_records
from .patching import wrap_lowering


def install() -> None:
    wrap_lowering("iternext", types.ZipType)(_step)


def _step(original: Any, context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    (zipped,) = signature.args
    models = (context.data_model_manager[it.yield_type] for it in zipped.source_types[:-1])
    if not context.enable_nrt or not any(it.contains_nrt_meminfo() for it in models):
        return original(context, builder, signature, arguments)
    sources = cgutils.unpack_tuple(builder, arguments[0])
    pair, taken = context.make_helper(builder, signature.return_type), list[Any]()
    with ExitStack() as nested:
        for of, source in zip(zipped.source_types, sources, strict=True):
            step = call_iternext(context, builder, of, source)
            goes_on, has_ended = nested.enter_context(builder.if_else(step.is_valid()))
            with has_ended:
                for item_type, item in zip(zipped.yield_type, taken, strict=False):
                    if not holds_records(item_type):
                        context.nrt.decref(builder, item_type, item)
            nested.enter_context(goes_on)
            taken.append(step.yielded_value())
        pair.first = context.make_tuple(builder, zipped.yield_type, taken)
        pair.second = cgutils.true_bit
    return pair._getvalue()
