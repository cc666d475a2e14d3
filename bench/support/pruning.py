"""Run the pruner alone, through whichever llvmlite this interpreter has."""

import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import llvmlite.binding as llvm

ALL = 15
LIMIT = 1000


@cache
def target_machine() -> llvm.TargetMachine:
    llvm.initialize_native_target()
    return llvm.Target.from_default_triple().create_target_machine()


def parse(source: str) -> llvm.ModuleRef:
    """Parse the path of a .bc file, or IR as text, in a context of its own."""
    if source.endswith(".bc"):
        return llvm.parse_bitcode(Path(source).read_bytes(), llvm.create_context())
    return llvm.parse_assembly(source, llvm.create_context())


def runs(
    module: llvm.ModuleRef, stage: str, mask: int | None = ALL, limit: int = LIMIT
) -> list[Callable[[], None]]:
    """The pass manager runs that prune `module`, ready to call once each.

    The stage `function` takes one run for each function, and any other stage one in all.
    With no mask the manager is empty.
    """
    if stage == "function":
        manager = llvm.create_new_function_pass_manager()
        units = [function for function in module.functions if not function.is_declaration]
    else:
        manager = llvm.create_new_module_pass_manager()
        units = [module]
    if mask is not None:
        manager.add_refprune_pass(mask, limit)
    # A run leaves dangling callbacks in its pass builder, so each needs a new one.
    tuning = llvm.create_pipeline_tuning_options()
    return [
        partial(manager.run, unit, llvm.create_pass_builder(target_machine(), tuning))
        for unit in units
    ]


def prune(source: str, stage: str, mask: int, limit: int) -> tuple[str, tuple[int, ...]]:
    """The IR after pruning, verified, and the four statistics."""
    with parse(source) as module:
        before = llvm.dump_refprune_stats()
        for run in runs(module, stage, mask, limit):
            run()
        module.verify()
        return str(module), tuple(llvm.dump_refprune_stats() - before)


def removed_so_far() -> int:
    return sum(llvm.dump_refprune_stats())


def cpu_seconds(calls: list[Callable[[], None]]) -> float:
    start = time.thread_time()
    for call in calls:
        call()
    return time.thread_time() - start


def time_pass(source: str, stage: str, repeat: int) -> tuple[float, float]:
    """The least CPU time of a manager that holds only the pruner, and of an empty one."""
    full, empty = [], []
    with parse(source) as original:
        for _ in range(repeat):
            with original.clone() as module:
                warm_up, idle = runs(module, stage, None), runs(module, stage, None)
                pruner = runs(module, stage)
                cpu_seconds(warm_up)
                empty.append(cpu_seconds(idle))
                full.append(cpu_seconds(pruner))
    return min(full), min(empty)
