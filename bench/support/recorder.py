"""Run Numba code and save each module that is about to be pruned: the inside of capture.py.

python -m support.recorder FOLDER SOURCE, where SOURCE is a script, a workload or a test module.
"""

import hashlib
import re
import runpy
import sys
import unittest
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm
from numba.core import codegen, config

from support import pruning

REFOP = re.compile(r"call [^\n@]*@NRT_(?:inc|dec)ref\(")
BODY = re.compile(r"^define .*?^}", re.MULTILINE | re.DOTALL)
# Symbols carry serial numbers, and constants carry addresses, that differ between processes.
INCIDENTAL = re.compile(r'@"[^"]*"|@(?!NRT_)[\w.$]+|\d{12,}')


def save_and_prune(folder: Path, label: str, module: llvm.ModuleRef, stage: str) -> None:
    text = str(module)
    if REFOP.search(text):
        code = INCIDENTAL.sub("", "".join(BODY.findall(text)))
        digest = hashlib.sha256(code.encode()).hexdigest()[:12]
        if not any(folder.glob(f"*.{digest}.bc")):
            (folder / f"{label}.{stage}.{digest}.bc").write_bytes(module.as_bitcode())
    for run in pruning.runs(module, stage):
        run()


def install(folder: Path, label: str) -> None:
    """Take the pruner out of Numba's three pipelines, and run it after each instead."""
    optimize_functions = codegen.CPUCodeLibrary._optimize_functions

    def function_stage(library: Any, module: llvm.ModuleRef) -> None:
        config.LLVM_REFPRUNE_PASS = 0
        optimize_functions(library, module)
        config.LLVM_REFPRUNE_PASS = 1
        save_and_prune(folder, label, module, "function")

    module_pass_manager = codegen.CPUCodegen._module_pass_manager

    def module_stage(self: Any, **options: Any) -> tuple[Any, Any]:
        config.LLVM_REFPRUNE_PASS = 0
        manager, builder = module_pass_manager(self, **options)
        config.LLVM_REFPRUNE_PASS = 1

        def run(module: llvm.ModuleRef, builder: Any) -> None:
            llvm.ModulePassManager.run(manager, module, builder)
            save_and_prune(folder, label, module, options.get("cost", "full"))

        manager.run = run
        return manager, builder

    codegen.CPUCodeLibrary._optimize_functions = function_stage
    codegen.CPUCodegen._module_pass_manager = module_stage


def main(folder: str, source: str) -> None:
    install(Path(folder), source.removesuffix(".py").replace("/", ".").rpartition(".")[2])
    if not source.endswith(".py"):
        unittest.main(source, argv=[source])
    elif make := runpy.run_path(source).get("make"):
        function, arguments = make()
        function(*arguments)


if __name__ == "__main__":
    main(*sys.argv[1:])
