"""Run the libraries' own tests on stock and on refprune, and compare the outcomes test by test.

The tests come from each pinned release (bench/libraries/requirements.txt). fast_hdbscan ships none.
Of vectorizers', only those of its string encoders run. The heap is poisoned, and each side has its
own Numba cache. The exit status is 1 if a test that passes on stock does not on ours, or if
refprune prints a warning. Outcomes are kept in build/suites for each build and mode, so the same
command resumes an interrupted run.
"""

import shards
from support import fetch

# For each library: whether its tests are installed with it, their folder, and pytest's options.
TESTS = {
    "napari_graph": (True, "napari_graph/_tests", []),
    "numba_celltree": (False, "tests", []),
    "csr": (False, "tests", ["--hypothesis-profile=nojit", "--hypothesis-seed=0"]),
    "vectorizers": (True, "vectorizers/tests", ["-k", "bpe or lzcompression"]),
}


def suite(name: str) -> shards.Suite:
    installed, folder, options = TESTS[name]
    root = fetch.libraries() if installed else fetch.library_source(name)
    arguments = [f"--rootdir={root}", str(root / folder), *options]
    return shards.Suite(name, arguments, [fetch.libraries()])


if __name__ == "__main__":
    options = shards.parse_arguments(__doc__, TESTS, shard=1000)
    shards.compare(list(map(suite, options.suites)), options, all_on_stock=True)
