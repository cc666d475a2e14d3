"""Run Numba's own tests of everything that counts references, on refprune and a poisoned heap.

The suites run in the order shown, the most relevant and cheapest first, a process to a shard. All
of them take hours; --every runs a seeded sample of each. What fails is run again on stock. The exit
status is 1 if a test fails that passes there, or if refprune prints a warning. A crash loses one
test. Outcomes are kept in build/suites for each build and mode, so the same command resumes an
interrupted run; delete a folder there to run it again.
"""

from pathlib import Path

import shards

MODULES = (
    "refop_pruning nrt_refct nrt obj_lifetime try_except exceptions generators struct_ref "
    "ctypes cffi record_dtype recarray_usecases "
    "jitclasses typedlist listobject dictobject setobject gil object_mode looplifting withlifting "
    "unsafe_intrinsics codegen vectorization optimisation_pipelines fastmath comprehension "
    "array_constants ndarray_subclasses recursion cfunc function_type dispatcher dyn_array "
    "debuginfo dicts lists sets unicode caching npyufunc.caching npyufunc.gufunc npyufunc.dufunc "
    "npyufunc.ufunc npyufunc.ufuncbuilding npyufunc.vectorize_decor npyufunc.update_inplace "
    "npyufunc.parallel_ufunc_issues parfors_caching unicode_array linalg parfors ufuncs"
).split()
TESTS = Path(shards.SITE, "numba/tests")
OPTIONS = [
    f"--rootdir={TESTS}",
    # Neither the settings nor the fixtures of a project around the environment apply.
    "--config-file=/dev/null",
    "--noconftest",
    "--import-mode=append",
    # Only what unittest would find: other functions and classes named so are Numba's use cases.
    "--override-ini=python_functions=",
    "--override-ini=python_classes=",
    # Rewriting would change the code that Numba compiles.
    "--assert=plain",
]


def suite(name: str) -> shards.Suite:
    package, _, module = name.rpartition(".")
    arguments = [*OPTIONS, str(TESTS / package / f"test_{module}.py")]
    # The tests of caching look for their caches beside the sources that they copy.
    environment = {"NUMBA_CACHE_DIR": ""}
    if name == "nrt":
        # One of these tests marks the runtime as set up, whether it is or not.
        arguments += ["-p", "runtime_first"]
    if name == "parfors":
        # Numba runs each whole class of these from one test; this lets them run one by one.
        environment["SUBPROC_TEST"] = "1"
        arguments += ["-k", "not TestParforsRunner"]
    return shards.Suite(name, arguments, [], environment)


if __name__ == "__main__":
    options = shards.parse_arguments(__doc__, MODULES, shard=40)
    shards.compare(list(map(suite, options.suites)), options, all_on_stock=False)
