"""`upstream` mode against PyPI's wheel: a quick share of `scripts/bench differential`."""

import capture
import differential
from support.sides import BENCH


def assert_same(cases):
    problems = differential.compare(cases).problems()
    assert not problems, "\n".join(problems)


def test_edge_and_fault_files():
    assert_same(differential.file_cases())


def test_captured_modules(tmp_path):
    for name in ("stack_vm", "rarely_used_args"):
        capture.record(BENCH / f"workloads/{name}.py", tmp_path)
    modules = sorted(tmp_path.glob("*.bc"))
    assert {path.name.split(".")[1] for path in modules} == {"function", "cheap", "full"}
    assert_same(differential.captured_cases(modules))


def test_random_functions():
    assert_same(differential.random_cases(range(1500)))


def test_the_comparison_notices_a_different_pruner():
    faults = (case for case in differential.file_cases() if case.name.startswith("fault_f2"))
    assert differential.compare(faults, "classic").mismatches
