"""Import one module of a library whose __init__.py would compile far more than a driver uses."""

import importlib
import importlib.util
import sys
from types import ModuleType


def import_alone(name: str) -> ModuleType:
    package = name.partition(".")[0]
    spec = importlib.util.find_spec(package)
    if spec is None:
        raise ModuleNotFoundError(package)
    sys.modules.setdefault(package, importlib.util.module_from_spec(spec))
    return importlib.import_module(name)
