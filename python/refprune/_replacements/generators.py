"""A generator owns its arguments and its live variables, and releases them once.

Numba passes a generator by address, and copies its frame to return it or to keep it in another.
Here each frame owns its references (`frames`), each function the frames on its stack (`holder`),
and `next` keeps its own frame right (`steps`). This file puts those into Numba's lowering.
"""

from typing import Any

from numba.core import ir, types
from numba.core.base import BaseContext
from numba.core.cpu import CPUContext
from numba.core.datamodel.models import GeneratorModel
from numba.core.generators import GeneratorLower, LowerYield
from numba.core.lowering import Lower
from numba.core.pythonapi import PythonAPI
from numba.cpython import iterators  # noqa: F401 (it registers what we wrap)

from . import callees, frames, steps
from .frames import Transfer, transfer_in, transferring
from .holder import Holder, holder_of
from .patching import wrap, wrap_lowering


def install() -> None:
    callees.watch()

    _install_in_functions()
    _install_in_copies()
    _install_in_steps()
    _install_in_python()


def _is_step(lower: Any) -> bool:
    return bool(lower.genlower) and lower.function.name == lower.genlower.gendesc.mangled_name


def _install_in_functions() -> None:
    @wrap(Lower)
    def pre_lower(original: Any, lower: Any) -> None:
        original(lower)
        if isinstance(lower.context, CPUContext):
            Holder(lower)

    @wrap(Lower)
    def lower_inst(original: Any, lower: Any, statement: Any) -> None:
        holder = holder_of(lower.builder)
        value = statement.value if isinstance(statement, ir.Assign) else None
        if holder and isinstance(value, ir.Arg) and _is_step(lower):
            steps.copy_argument(lower, value.index)
        original(lower, statement)
        if holder and holder.owned and isinstance(statement, ir.Del):
            holder.deleted(statement)

    @wrap(Lower)
    def post_lower(original: Any, lower: Any) -> None:
        holder = holder_of(lower.builder)
        if holder and _is_step(lower) and lower.context.enable_nrt:
            holder.close(lambda status: steps.end(holder, status))
        elif holder and holder.owned:
            holder.close()
        original(lower)


def _install_in_copies() -> None:
    @wrap(GeneratorModel)
    def as_data(original: Any, model: Any, builder: Any, frame: Any) -> Any:
        holder = holder_of(builder)
        if holder and transfer_in(builder) is Transfer.COPY:
            frames.retain(holder.context, builder, model.fe_type, frame)
        return original(model, builder, frame)

    @wrap(GeneratorModel)
    def from_data(original: Any, model: Any, builder: Any, data: Any) -> Any:
        holder, how, generator = holder_of(builder), transfer_in(builder), model.fe_type
        if not holder or how is Transfer.PEEK or not frames.holds_frames(holder.context, generator):
            return original(model, builder, data)
        if how is Transfer.COPY:
            frames.retain(holder.context, builder, generator, original(model, builder, data))
        return holder.adopt(generator, data)

    @wrap(BaseContext)
    def get_returned_value(original: Any, context: Any, builder: Any, of: Any, data: Any) -> Any:
        holder = holder_of(builder)
        if not holder or not _may_hold_generator(of):
            return original(context, builder, of, data)
        with transferring(builder, Transfer.MOVE):
            value = original(context, builder, of, data)
        for generator, frame in _returned_frames(context, builder, of, value):
            if holder.pins(generator):
                frames.retain(context, builder, generator, frame)
        return value


def _may_hold_generator(of: Any) -> bool:
    return " generator(func=" in of.name


def _returned_frames(context: Any, builder: Any, of: Any, value: Any) -> list[tuple[Any, Any]]:
    """A tuple of one type comes back as the addresses of frames that stay the callee's."""
    of = of.type if isinstance(of, types.Optional) else of
    if isinstance(of, types.UniTuple) or not _may_hold_generator(of):
        return []
    return list(frames.frames_in(context, builder, of, value))


def _install_in_steps() -> None:
    @wrap(GeneratorLower)
    def lower_init_func(original: Any, genlower: Any, lower: Any) -> None:
        if isinstance(lower.context, CPUContext):
            steps.describe(lower)
        original(genlower, lower)

    @wrap(LowerYield)
    def lower_yield_suspend(original: Any, point: Any) -> None:
        if holder_of(point.builder) and point.context.enable_nrt:
            steps.suspend(point, original)
        else:
            original(point)

    @wrap(LowerYield)
    def lower_yield_resume(original: Any, point: Any) -> None:
        if (holder := holder_of(point.builder)) and point.context.enable_nrt:
            steps.resume(holder, point, original)
        else:
            original(point)

    @wrap_lowering("iternext", types.Generator)
    def step(original: Any, context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        """Numba increfs what `next` gives it, which already has its reference."""
        pair = original(context, builder, signature, arguments)
        holder, generator = holder_of(builder), signature.args[0]
        known = frames.traits_of(context, generator)
        leaks_on_purpose = holder and known.hands_over and holder.pins(generator)
        if context.enable_nrt and known.counts and not leaks_on_purpose:
            context.nrt.decref(builder, signature.return_type, pair)
        return pair


def _install_in_python() -> None:
    @wrap(GeneratorLower)
    def lower_finalize_func_body(original: Any, genlower: Any, builder: Any, frame: Any) -> None:
        if isinstance(genlower.context, CPUContext) and genlower.context.enable_nrt:
            frames.release(genlower.context, builder, genlower.gentype, frame)
            builder.ret_void()
        else:
            original(genlower, builder, frame)

    @wrap(PythonAPI)
    def from_native_generator(original: Any, api: Any, frame: Any, of: Any, env: Any = None) -> Any:
        frames.retain(api.context, api.builder, of, frame)
        return original(api, frame, of, env)

    @wrap(PythonAPI)
    def from_native_return(original: Any, api: Any, of: Any, value: Any, environment: Any) -> Any:
        boxed = original(api, of, value, environment)
        for generator, frame in _returned_frames(api.context, api.builder, of, value):
            frames.release(api.context, api.builder, generator, frame)
        return boxed
