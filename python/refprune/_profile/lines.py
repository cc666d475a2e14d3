"""Gives the user's compiled code source lines, and changes nothing else about it.

Numba's own debug options also stop inlining, check bounds and keep variables alive. Here only the
user's statements get a line. LLVM gives code without lines the line of the call that it is inlined
at, so Numba's routines end up under the statement that used them.
"""

import contextlib
import os
import sys
from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils, codegen, debuginfo, lowering

# Numba's folder, and ours.
LIBRARIES = tuple(
    os.path.dirname(it) + os.sep for it in (numba.__file__, os.path.dirname(__file__))
)


def is_users(filename: str, module: object) -> bool:
    """Whether a statement is the user's, given the name of its function's module."""
    # The code that Numba writes for itself has this name, as that of `python -c` has.
    if filename == "<string>":
        return module == "__main__" and sys.argv[:1] == ["-c"]
    return not filename.startswith(LIBRARIES) and filename != "unknown location"


def starting_with_lines(replaced: type) -> Callable[..., None]:
    """A constructor for Numba's lowerers, which puts `Lines` in place of that kind of builder."""
    start = lowering.BaseLower.__init__

    def start_with_lines(lowerer: Any, *arguments: Any, **options: Any) -> None:
        start(lowerer, *arguments, **options)
        is_jit = isinstance(lowerer.library, codegen.JITCodeLibrary)
        if is_jit and isinstance(lowerer.debuginfo, replaced):
            lowerer.debuginfo = Lines(lowerer)

    return start_with_lines


def nesting_only_arrays() -> Callable[..., Any]:
    """A `cgutils.loop_nest` that puts no loop of one turn around `np.exp(number)` and the like.

    LLVM removes that loop anyway, but first moves the work out of it, which drops the line.
    """
    loop_nest = cgutils.loop_nest

    def nest(builder: Any, shape: Any, intp: Any, *more: Any, **options: Any) -> Any:
        if len(shape) == 1 and isinstance(shape[0], ir.Constant) and shape[0].constant == 1:
            return contextlib.nullcontext((intp(0),))
        return loop_nest(builder, shape, intp, *more, **options)

    return nest


class Lines(debuginfo.DummyDIBuilder):  # type: ignore[misc]
    """Takes the place of the debug information builder in one of Numba's lowerers."""

    def __init__(self, lowerer: Any) -> None:
        self.lowerer, self.module = lowerer, lowerer.module
        self.owner = lowerer.func_ir.func_id.modname
        statements = (each for block in lowerer.blocks.values() for each in block.body)
        places = (each.loc for each in statements if self.has_line(each.loc))
        # The formula of an array expression becomes a function that claims the file's first line.
        is_formula = lowerer.func_ir.func_id.func_name.startswith("__numba_array_expr_")
        # A statement of Numba's that was inlined here counts as the user's latest one.
        self.place: Any = None if is_formula else next(places, None)
        self.unit: Any = None
        self.subprogram: Any = None

    def has_line(self, place: Any) -> bool:
        return place.line > 0 and is_users(place.filename, self.owner)

    def file(self) -> Any:
        path = self.place.filename
        directory, name = os.path.split(os.path.abspath(path) if os.path.exists(path) else path)
        return self.module.add_debug_info("DIFile", {"directory": directory, "filename": name})

    def mark_subprogram(self, function: Any, qualname: str, **_: object) -> None:
        if self.place is None:
            return
        describe = self.module.add_debug_info
        if self.unit is None:
            unit = {"language": ir.DIToken("DW_LANG_Python"), "file": self.file()}
            # The lines stay in the IR: none is written to the machine code.
            unit["emissionKind"] = ir.DIToken("NoDebug")
            self.unit = describe("DICompileUnit", unit, is_distinct=True)
            cgutils.get_or_insert_named_metadata(self.module, "llvm.dbg.cu").add(self.unit)
            version = [ir.IntType(32)(2), "Debug Info Version", ir.IntType(32)(3)]
            flags = cgutils.get_or_insert_named_metadata(self.module, "llvm.module.flags")
            flags.add(self.module.add_metadata(version))
        signature = describe("DISubroutineType", {"types": self.module.add_metadata([])})
        fields = {"name": qualname, "file": self.file(), "type": signature, "unit": self.unit}
        # llvmlite merges equal nodes, and a generator is several functions of one name.
        fields["linkageName"] = function.name
        self.subprogram = describe("DISubprogram", fields, is_distinct=True)
        function.set_metadata("dbg", self.subprogram)
        self.mark(self.lowerer.builder)

    def mark_location(self, builder: Any, line: int) -> None:
        if self.subprogram is not None:
            if self.has_line(self.lowerer.loc):
                self.place = self.lowerer.loc
            self.mark(builder)

    def mark(self, builder: Any) -> None:
        describe = self.module.add_debug_info
        scope = {"scope": self.subprogram, "file": self.file(), "discriminator": 0}
        location = {"line": self.place.line, "scope": describe("DILexicalBlockFile", scope)}
        builder.debug_metadata = describe("DILocation", location)
