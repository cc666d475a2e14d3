"""Each variable that combines the threads' results of a `prange` owns its value.

Numba copies the combined array from variable to variable with no incref, and deletes none of its
temporaries. The two faults cancel, unless the loop runs again or a copy is used later.
"""

from typing import Any

from numba.core import ir
from numba.parfors import parfor_lowering

from .patching import wrap


def install() -> None:
    @wrap(parfor_lowering)
    def _lower_var_to_var_assign(original: Any, lower: Any, statement: Any) -> bool:
        if isinstance(statement, ir.Assign) and isinstance(statement.value, ir.Var):
            _retain(lower, statement.value.name)
        return original(lower, statement)

    @wrap(parfor_lowering)
    def _fix_redvar_name_ssa_mismatch(
        original: Any, loop: Any, lower: Any, statement: Any, name: str
    ) -> bool:
        has_copied = original(loop, lower, statement, name)
        if has_copied:
            _retain(lower, name)
        return has_copied

    @wrap(parfor_lowering)
    def _parfor_lowering_finalize_reduction(
        original: Any, loop: Any, partials: Any, lower: Any, reductions: Any, threads: Any
    ) -> None:
        original(loop, partials, lower, reductions, threads)
        assigned = {f"{name}#init" for name in partials}
        for name in partials:
            nodes = reductions[name].reduce_nodes
            assigned.update(it.target.name for it in nodes if isinstance(it, ir.Assign))
        # The function deletes by itself each variable that it names outside the loop's body.
        outside = [it for block in lower.blocks.values() for it in block.body]
        used = {it.value for it in outside if isinstance(it, ir.Del)}
        used.update(var.name for it in outside if it is not loop for var in it.list_vars())
        for name in sorted(assigned.intersection(lower.varmap) - used - set(partials)):
            if lower.context.data_model_manager[lower.typeof(name)].contains_nrt_meminfo():
                lower.delvar(name)


def _retain(lower: Any, name: str) -> None:
    lower.incref(lower.typeof(name), lower.loadvar(name))
