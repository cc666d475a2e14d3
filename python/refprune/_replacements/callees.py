"""Finds the calls that may let out the memory of an argument or a result.

The pass `cleanup` decides that for each function, and its answer is in the function's bitcode, in
the cache too. Types do not name the function behind a method, an operator or an overload, so we
note which ones Numba resolves for each line of source.
"""

import inspect
import re
from collections import defaultdict
from contextlib import suppress
from functools import cache
from typing import Any

from numba.core import types
from numba.core.typeinfer import ConstraintNetwork

from .patching import wrap

# As in src/numba/marks.rs.
_CLEANED, _NEEDS_LEAKS = b'"refprune-cleaned"', b'"refprune-needs-leaks"'

# Their types, which refer to them weakly.
_callees: defaultdict[tuple[str, int], set[Any]] = defaultdict(set)


@cache
def watch() -> None:
    # Numba compiles a callee while it types the call. A wrapper around that would use up Python's
    # recursion limit sooner than stock does, so we wrap a getter.
    @wrap(types.Dispatcher)
    def _get_object(original: Any, of: Any) -> Any:
        callee = original(of)
        # Numba's own routines keep no address, and a function that is given to one has a variable.
        if not is_numbas(callee) and (place := _place_being_typed()):
            _callees[place.filename, place.line].add(of)
        return callee


def is_numbas(callee: Any) -> bool:
    return str(getattr(callee, "__module__", None)).startswith("numba.")


def _place_being_typed() -> Any:
    """None unless the innermost of Numba's passes is inferring types."""
    frame = inspect.currentframe()
    while frame and frame.f_code.co_name != "_runPass":
        if frame.f_code is ConstraintNetwork.propagate.__code__:
            return frame.f_locals["loc"]
        frame = frame.f_back
    return None


def line_exposes(place: Any) -> bool:
    return any(map(function_exposes, _callees.get((place.filename, place.line), ())))


def function_exposes(of: types.Dispatcher) -> bool:
    with suppress(ReferenceError):
        results = getattr(of.dispatcher, "overloads", {}).values()
        return any(_exposes(it.library, it.fndesc.mangled_name) for it in results)
    return False


def _exposes(library: Any, symbol: str) -> bool:
    """Where `cleanup` has not run, we assume so."""
    if not hasattr(library, "refprune_exposes"):
        # A generator's `next` has the same symbol, up to the tag with Numba's counter.
        path = re.split(r"B\d+v\d+", symbol)[0]
        own = (it for it in library._get_module_for_linking().functions if it.name.startswith(path))
        marks = b" ".join(mark for it in own for mark in it.attributes)
        library.refprune_exposes = _NEEDS_LEAKS in marks or _CLEANED not in marks
    return bool(library.refprune_exposes)
