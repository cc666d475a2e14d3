"""An exception frees the arguments that were made at run time, whoever catches it.

Numba keeps them in a bare block, which only a function that boxes them understands. Here the block
is a counted object with a destructor, so a compiled `except` can drop it without knowing its types.
"""

import hashlib
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.callconv import ALLOC_FLAG_IDX, HASH_BUF_IDX, CPUCallConv
from numba.core.ir import Var
from numba.core.lowering import Lower
from numba.core.pythonapi import PythonAPI

from . import callees
from .exposure import exposed_variables, holds_records, leading_to
from .patching import wrap

# In place of the number of arguments, which Numba only compares with 0. It tells ours from Numba's.
_OWNED = cgutils.int32_t(2**30)
_POINTER = cgutils.voidptr_t
_DESTRUCTOR = ir.FunctionType(ir.VoidType(), [_POINTER, cgutils.intp_t, _POINTER])


def install() -> None:
    callees.watch()

    @wrap(Lower)
    def return_dynamic_exception(original: Any, lower: Any, *exception: Any) -> None:
        """The exception has increfed the variables that it names, and nothing deletes them."""
        given = getattr(lower._cur_ir_block.terminator, "exc_args", None) or ()
        names = {it.name for it in given if isinstance(it, Var)}
        before = leading_to(lower._cur_ir_block, lower.blocks)
        for name in sorted(names - exposed_variables(before, lower.fndesc.typemap)):
            lower.delvar(name)
        original(lower, *exception)

    @wrap(CPUCallConv)
    def set_dynamic_user_exc(
        original: Any, convention: Any, builder: Any, kind: Any, values: Any, of: Any, *place: Any
    ) -> None:
        # The next hook is not told the types. A constant has None for its own.
        convention.refprune_types = [it for it in of if it is not None]
        original(convention, builder, kind, values, of, *place)
        record = builder.load(convention._get_excinfo_argument(builder.function))
        builder.store(_OWNED, cgutils.gep_inbounds(builder, record, 0, ALLOC_FLAG_IDX))

    @wrap(CPUCallConv)
    def emit_wrap_args_insts(
        _: Any, convention: Any, builder: Any, api: Any, layout: Any, values: Any
    ) -> Any:
        context = convention.context
        destructor = _destructor(context, builder.module, layout, convention.refprune_types)
        size = cgutils.intp_t(context.get_abi_sizeof(layout))
        owner = context.nrt.meminfo_alloc_dtor(builder, size, destructor)
        fields = _fields(context, builder, owner, layout)
        for at, value in enumerate(it for it in values if isinstance(it, ir.Value)):
            builder.store(value, cgutils.gep_inbounds(builder, fields, 0, at))
        return owner

    @wrap(CPUCallConv)
    def emit_unwrap_dynamic_exception_fn(
        original: Any, convention: Any, module: Any, layout: Any, of: Any
    ) -> Any:
        return _boxer(convention.context, original(convention, module, layout, of), layout)

    @wrap(PythonAPI)
    def build_dynamic_excinfo_struct(original: Any, api: Any, pickled: Any, boxed: Any) -> Any:
        merged = original(api, pickled, boxed)
        api.decref(pickled)
        api.decref(boxed)
        return merged

    @wrap(CPUCallConv)
    def set_try_status(original: Any, convention: Any, builder: Any) -> None:
        builder.refprune_has_try = True
        original(convention, builder)

    @wrap(CPUCallConv)
    def return_status_propagate(original: Any, convention: Any, builder: Any, status: Any) -> None:
        original(convention, builder, status)
        # Only a caught exception gets here. A handler can neither read it nor raise it again.
        catches = hasattr(builder, "refprune_has_try") or hasattr(builder, "_in_try_block")
        if catches and convention.context.enable_nrt:
            _drop(convention.context, builder, status)


def _fields(context: Any, builder: Any, owner: Any, layout: Any) -> Any:
    return builder.bitcast(context.nrt.meminfo_data(builder, owner), layout.as_pointer())


def _define(module: Any, signature: Any, name: str) -> tuple[Any, Any]:
    """The function, and a builder for its body unless it has one."""
    function = cgutils.get_or_insert_function(module, signature, name)
    if not function.is_declaration:
        return function, None
    function.linkage = "linkonce_odr"
    return function, ir.IRBuilder(function.append_basic_block())


def _destructor(context: Any, module: Any, layout: Any, members: list[Any]) -> Any:
    digest = hashlib.sha256(f"{layout} {members}".encode()).hexdigest()[:32]
    function, builder = _define(module, _DESTRUCTOR, f".dtor.exception.{digest}")
    if builder:
        fields = builder.load(builder.bitcast(function.args[0], layout.as_pointer()))
        for at, of in enumerate(members):
            if not holds_records(of):
                context.nrt.decref(builder, of, builder.extract_value(fields, at))
        builder.ret_void()
    return function


def _boxer(context: Any, numbas: Any, layout: Any) -> Any:
    """Moves the arguments to the bare block that Numba's boxer takes and frees."""
    function, builder = _define(numbas.module, numbas.function_type, f"{numbas.name}.owned")
    if builder:
        (owner,), api = function.args, context.get_python_api(builder)
        size = cgutils.intp_t(context.get_abi_sizeof(layout))
        block = context.nrt.allocate_unchecked(builder, size)
        with cgutils.if_unlikely(builder, cgutils.is_null(builder, block)):
            builder.ret(block)
        fields = _fields(context, builder, owner, layout)
        builder.store(builder.load(fields), builder.bitcast(block, fields.type))
        builder.store(layout(None), fields)
        context.nrt.decref(builder, types.MemInfoPointer(types.voidptr), owner)
        boxed = builder.call(numbas, [block])
        with builder.if_then(cgutils.is_not_null(builder, boxed)):
            # The tuple has references of its own.
            for at in range(len(layout)):
                api.decref(api.tuple_getitem(boxed, at))
        builder.ret(boxed)
    return function


def _drop(context: Any, builder: Any, status: Any) -> None:
    with builder.if_then(status.is_user_exc):
        record = builder.load(status.excinfoptr)
        count = builder.extract_value(record, ALLOC_FLAG_IDX)
        with cgutils.if_unlikely(builder, builder.icmp_signed("==", count, _OWNED)):
            owner = builder.extract_value(record, HASH_BUF_IDX)
            context.nrt.decref(builder, types.MemInfoPointer(types.voidptr), owner)
            context.nrt.free(builder, builder.bitcast(status.excinfoptr, _POINTER))
