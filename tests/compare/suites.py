"""Run Numba's own tests of everything that counts references, on refprune.

The suites run in the order shown, the most relevant and cheapest first, a process to a shard.
What fails is run again on stock. The exit status is 1 if a test fails that passes there, or if
refprune prints a warning. A crash loses one test. Logs are kept in build/suites for each build and
mode, so the same command resumes an interrupted run; delete a folder there to run it again.
"""

import shards

MODULES = (
    "refop_pruning nrt_refct nrt obj_lifetime try_except exceptions generators struct_ref "
    "jitclasses typedlist listobject dictobject setobject gil object_mode looplifting withlifting "
    "debuginfo dicts lists sets unicode caching npyufunc.caching npyufunc.gufunc npyufunc.dufunc "
    "npyufunc.ufunc npyufunc.ufuncbuilding npyufunc.vectorize_decor npyufunc.update_inplace "
    "npyufunc.parallel_ufunc_issues parfors_caching unicode_array parfors ufuncs"
).split()


def suite(name: str) -> shards.Suite:
    package, dot, module = name.rpartition(".")
    arguments = ["-m", "journal", f"numba.tests.{package}{dot}test_{module}"]
    # The tests of caching look for their caches beside the sources that they copy.
    environment = {"NUMBA_CACHE_DIR": ""}
    if name == "parfors":
        # Numba runs each whole class of these from one test; this lets them run one by one.
        environment["SUBPROC_TEST"] = "1"
    return shards.Suite(name, arguments, [], environment, leave_out=".TestParforsRunner.")


if __name__ == "__main__":
    options = shards.parse_arguments(__doc__, MODULES, shard=40)
    shards.compare(list(map(suite, options.suites)), options, all_on_stock=False)
