"""Finds the objects whose memory a function may use without counting it.

A record, a raw address or an item of `np.nditer` points into an array and does not keep it alive.
Where stock leaks that array, such a use is right by luck, so the leak must stay.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from numba.core import ir, types
from numba.core.extending import _Intrinsic

from .callees import function_exposes, is_numbas, line_exposes

_POINTERS = (
    types.ArrayCTypes,
    types.CPointer,
    types.RawPointer,
    types.NestedArray,
    types.NumpyNdIterType,
)


def holds_records(of: Any) -> bool:
    """Any caller may keep a record of such an object, so no replacement ends stock's leak of it.

    Types spell out their parts, and no identifier can hold these marks.
    """
    return ";offset=" in of.name or "Record([" in of.name


def is_chain(of: Any) -> bool:
    """Freeing a long chain of a `deferred_type` would overflow the stack."""
    return "DeferredType#" in of.name


def makes_pointers(function: Any) -> bool:
    """Whether the function that is being lowered does, or one that it calls."""
    if any(map(_is_pointer_or_maker, (function.typemap or {}).values())):
        return True
    return any(line_exposes(call.loc) for call in function.calltypes or ())


def exposed_variables(blocks: Iterable[Any], typemap: Mapping[str, Any]) -> set[str]:
    """The variables that some chain of the blocks' statements connects with uncounted memory."""
    statements = list(_statements(blocks))
    pending = [name for name, of in typemap.items() if _exposes(of)]
    for statement in statements:
        if line_exposes(statement.loc):
            pending += _pointing(statement, typemap)
    exposed = set(pending)
    links: dict[str, list[list[str]]] = {}
    for statement in statements if pending else ():
        names = _pointing(statement, typemap)
        for name in names:
            links.setdefault(name, []).append(names)
    while pending:
        for names in links.pop(pending.pop(), ()):
            pending += (name for name in names if name not in exposed)
            exposed.update(names)
    return exposed


def leading_to(last: Any, blocks: Mapping[int, Any]) -> Iterator[Any]:
    """The blocks that may have run by the end of `last`."""
    sources: dict[int, list[Any]] = {}
    for block in blocks.values():
        for target in block.terminator.get_targets():
            sources.setdefault(id(blocks[target]), []).append(block)
    pending, seen = [last], set()
    while pending:
        if id(block := pending.pop()) not in seen:
            seen.add(id(block))
            pending += sources.get(id(block), ())
            yield block


def _statements(blocks: Iterable[Any]) -> Iterator[Any]:
    for block in blocks:
        yield from (it for it in block.body if not isinstance(it, ir.Del))


def _pointing(statement: Any, typemap: Mapping[str, Any]) -> list[str]:
    """Those of its variables that it may make point to the same memory."""
    if _is_array_arithmetic(statement, typemap):
        return []
    return [it.name for it in statement.list_vars() if _may_point(typemap.get(it.name))]


def _is_array_arithmetic(statement: Any, typemap: Mapping[str, Any]) -> bool:
    """Its result is a new array."""
    return (
        isinstance(statement, ir.Assign)
        and getattr(statement.value, "op", None) == "arrayexpr"
        and isinstance(typemap.get(statement.target.name), types.Array)
    )


def _exposes(of: Any) -> bool:
    if isinstance(of, types.BaseTuple):
        return any(map(_exposes, of))
    if isinstance(of, types.Optional):
        return _exposes(of.type)
    return isinstance(of, types.Record) or is_chain(of) or _is_pointer_or_maker(of)


def _is_pointer_or_maker(of: Any) -> bool:
    if isinstance(of, types.Dispatcher):
        return function_exposes(of)
    return isinstance(of, _POINTERS) or _is_unseen_code(of)


def _is_unseen_code(of: Any) -> bool:
    """No pass has judged it by itself, so it may take any address."""
    key = getattr(of, "typing_key", None)
    is_users_intrinsic = isinstance(key, _Intrinsic) and not is_numbas(key)
    return is_users_intrinsic or isinstance(of, types.FunctionType)


def _may_point(of: Any) -> bool:
    if isinstance(of, types.BaseTuple):
        return any(map(_may_point, of))
    return of is not None and not isinstance(of, (types.Number, types.Boolean, types.NoneType))
