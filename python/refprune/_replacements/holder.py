"""The generators that one compiled function holds.

Numba keeps a generator on the stack, in one frame for each place that makes or copies it, and its
variables only point there. So the function owns those frames. It releases one when no variable can
reach it, when its place makes another, and at the latest when it returns or raises.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from llvmlite import ir
from numba.core import callconv, types
from numba.core.ir import Assign, Del

from . import frames
from .exposure import exposed_variables, holds_records

_NORMAL = {it.constant for it in (callconv.RETCODE_OK, callconv.RETCODE_NONE)}
_NORMAL.add(callconv.RETCODE_STOPIT.constant)


def holder_of(builder: Any) -> "Holder | None":
    """None in a wrapper, in object mode and on other targets than the CPU."""
    return getattr(builder, "refprune_holder", None)


class Holder:
    def __init__(self, lower: Any) -> None:
        self.lower, self.context, self.builder = lower, lower.context, lower.builder
        self.owned: list[tuple[Any, Any]] = []
        self.builder.refprune_holder = self
        self.builder.refprune_transfer = frames.Transfer.COPY

    @cached_property
    def exposed(self) -> set[str]:
        return exposed_variables(self.lower.func_ir.blocks.values(), self.lower.fndesc.typemap)

    def pins(self, generator: Any) -> bool:
        """Whether what the generator holds must leak here, as on stock."""
        typemap, result = self.lower.fndesc.typemap, self.lower.fndesc.restype
        # Numba returns such a tuple as the addresses of our frames.
        result = result.yield_type if self.lower.generator_info else result
        dangles = isinstance(result, types.UniTuple) and _mentions(result, generator)
        if dangles or holds_records(generator):
            return True
        return any(_mentions(typemap.get(name), generator) for name in self.exposed)

    def adopt(self, generator: Any, data: Any) -> Any:
        """Stores `data` in a frame of this function, which owns its references from then on."""
        # Nothing reads the rest of an empty frame, so it needs no zeroes.
        with self.builder.goto_entry_block():
            frame = self.builder.alloca(data.type)
            frames.set_empty(self.builder, frame)
        if not self.pins(generator):
            self.owned.append((generator, frame))
            frames.release(self.context, self.builder, generator, frame)
        self.builder.store(data, frame)
        return frame

    def held_after(self, block: Any, last: Any) -> set[str] | None:
        """The variables that may have a value after a statement, if it is one of the block's."""
        held = set(self.lower.func_ir.get_block_entry_vars(block))
        for statement in block.body:
            if isinstance(statement, Assign):
                held.add(statement.target.name)
            elif isinstance(statement, Del):
                held.discard(statement.value)
            if statement is last:
                return held
        return None

    def deleted(self, statement: Any) -> None:
        """Releases the frames that only the deleted variable could reach."""
        typemap, block = self.lower.fndesc.typemap, self.lower._cur_ir_block
        reached = [it for it in self.owned if _mentions(typemap.get(statement.value), it[0])]
        if not reached or block not in self.lower.func_ir.block_entry_vars:
            return
        held = self.held_after(block, statement)
        for generator, frame in reached if held is not None else ():
            if not any(_mentions(typemap.get(name), generator) for name in held or ()):
                frames.release(self.context, self.builder, generator, frame)

    def close(self, before_return: Callable[[int | None], None] = lambda status: None) -> None:
        """Gives each normal status one exit, and all errors another, whose status is None."""
        builder, exits = self.builder, dict[int | None, list[Any]]()
        for block in builder.function.blocks:
            if isinstance(block.terminator, ir.Ret):
                status = getattr(block.terminator.return_value, "constant", None)
                exits.setdefault(status if status in _NORMAL else None, []).append(block)
        for status, blocks in exits.items():
            joined = builder.append_basic_block("release")
            builder.position_at_end(joined)
            code = builder.phi(callconv.errcode_t)
            for block in blocks:
                code.add_incoming(block.terminator.return_value, block)
                builder.position_at_end(block)
                builder.remove(block.terminator)
                builder.branch(joined)
            builder.position_at_end(joined)
            before_return(status)
            for generator, frame in self.owned:
                frames.release(self.context, builder, generator, frame)
            builder.ret(code)


def _mentions(of: Any, generator: Any) -> bool:
    """A type's name spells out its parts."""
    return of is not None and generator.name in of.name
