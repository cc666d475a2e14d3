"""Lowers a generator's `next` so that the frame owns what it holds.

A step moves the saved variables out of the frame, and a `yield` moves them back, with no counting.
Its value goes to the caller with a reference, as any function's result does. A return or a raise
releases the variables and the arguments, and leaves the frame empty.
"""

from typing import Any

from numba.core import callconv, cgutils, generators
from numba.core.ir import Assign

from . import frames
from .exposure import holds_records
from .frames import Transfer, transferring
from .holder import Holder

TAG = "owns"
"""The Rust library takes a `next` whose symbol has no tag for Numba's, which only lends."""


def describe(lower: Any) -> None:
    """Tells other functions, and the library, how this generator counts."""
    info, steps = lower.generator_info, lower.genlower
    points = info.get_yield_points()
    frames.traits[steps.gentype] = frames.Traits(
        counts=lower.context.enable_nrt,
        saved=frozenset(info.state_vars.index(name) for it in points for name in it.live_vars),
        hands_over=any(it.inst.value.name not in it.live_vars for it in points),
    )
    if lower.context.enable_nrt:
        steps.gendesc = generators.GeneratorDescriptor.from_generator_fndesc(
            lower.func_ir,
            lower.fndesc,
            steps.gentype,
            lambda *name, **parts: lower.context.mangler(*name, **parts | {"abi_tags": [TAG]}),
        )


def _frame(lower: Any) -> Any:
    return lower.call_conv.get_arguments(lower.function)[0]


def copy_argument(lower: Any, index: int) -> None:
    """Numba loads the arguments at every step. Only their one use needs a copy of a generator."""
    if frames.holds_frames(lower.context, lower.fndesc.argtypes[index]):
        kept = lower.genlower.get_args_ptr(lower.builder, _frame(lower))
        at = lower.genlower.arg_packer._pack_map.index(index)
        slot = cgutils.gep_inbounds(lower.builder, kept, 0, at)
        of = lower.fndesc.argtypes[index]
        lower.fnargs[index] = lower.context.unpack_value(lower.builder, of, slot)


def end(holder: Holder, status: int | None) -> None:
    """What a step does before it returns `status`."""
    if status == callconv.RETCODE_OK.constant:
        return
    lower, typemap = holder.lower, holder.lower.fndesc.typemap
    names = [name for name in lower.varmap if name in typemap]
    # An exception may point into these.
    kept = set()
    if status is None:
        kept = {it for it in names if it in holder.exposed or holds_records(typemap[it])}
    for name in names:
        if name not in kept:
            lower.decref(typemap[name], lower.loadvar(name))
    if not kept:
        frames.release_arguments(lower.context, lower.builder, lower.gentype, _frame(lower))
    frames.set_empty(lower.builder, _frame(lower))


def suspend(point: Any, save: Any) -> None:
    with transferring(point.builder, Transfer.MOVE):
        _without_counting(point, save)


def resume(holder: Holder, point: Any, restore: Any) -> None:
    # By now Numba has stored the result and returned.
    leave = point.builder.block.terminator
    point.builder.remove(leave)
    _settle(holder, point)
    point.builder.ret(leave.return_value)
    with transferring(point.builder, Transfer.MOVE):
        _without_counting(point, restore)


def _without_counting(point: Any, work: Any) -> None:
    context, point.context = point.context, point.context.subtarget(enable_nrt=False)
    work(point)
    point.context = context


def _settle(holder: Holder, point: Any) -> None:
    """Accounts for each variable at a `yield`: it is saved, handed over or released."""
    lower, builder, context = point.lower, point.builder, point.context
    yielded, block = point.inst.value.name, point.yp.block
    statement = next(it for it in block.find_insts(Assign) if it.value is point.inst)
    held = (holder.held_after(block, statement) or set()) - {statement.target.name}
    if yielded in point.live_vars:
        lower.incref(lower.typeof(yielded), lower.loadvar(yielded))
    for name in sorted(held - point.live_vars - {yielded} - holder.exposed):
        lower.decref(lower.typeof(name), lower.loadvar(name))

    moved: list[tuple[Any, Any]] = []
    for name in sorted(point.live_vars):
        if frames.holds_frames(context, lower.typeof(name)):
            moved += frames.frames_in(context, builder, lower.typeof(name), lower.loadvar(name))
    # Two variables that share a generator have saved a copy each.
    for at, (generator, frame) in enumerate(moved):
        is_second = cgutils.false_bit
        for other in (it for of, it in moved[:at] if of == generator):
            is_second = builder.or_(is_second, builder.icmp_unsigned("==", frame, other))
        if is_second is not cgutils.false_bit:
            with builder.if_then(is_second):
                frames.retain(context, builder, generator, frame)
    for _, frame in moved:
        frames.set_empty(builder, frame)

    for at in sorted(frames.traits_of(context, point.gentype).saved - set(point.live_var_indices)):
        if frames.holds_references(context, point.gentype.state_types[at]):
            slot = cgutils.gep_inbounds(builder, point.gen_state_ptr, 0, at)
            builder.store(slot.type.pointee(None), slot)
