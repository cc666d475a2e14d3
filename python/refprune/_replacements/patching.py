"""Two ways to put a function around one of Numba's. It gets the original as its first argument."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

from numba.core.imputils import builtin_registry

Function = Callable[..., Any]


def wrap(owner: Any) -> Callable[[Function], None]:
    """Around its namesake in a class or module. It gets every argument by position."""

    def decorate(wrapper: Function) -> None:
        original = getattr(owner, wrapper.__name__)

        @functools.wraps(original)
        def wrapped(*arguments: Any, **keywords: Any) -> Any:
            if keywords:
                bound = inspect.signature(original).bind(*arguments, **keywords)
                bound.apply_defaults()
                arguments = bound.args
            return wrapper(original, *arguments)

        setattr(owner, wrapper.__name__, wrapped)

    return decorate


def wrap_lowering(operation: Any, *signature: Any) -> Callable[[Function], Function]:
    """Around what `lower_builtin` has registered. Of two for one signature, the later is used."""

    def decorate(wrapper: Function) -> Function:
        entries = builtin_registry.functions
        *_, original = (it for it, *key in entries if key == [operation, signature])
        builtin_registry.lower(operation, *signature)(functools.partial(wrapper, original))
        return wrapper

    return decorate
