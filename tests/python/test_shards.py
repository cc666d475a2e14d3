"""The runner of other projects' suites tells outcomes apart, survives a crash and resumes."""

import pytest

import shards
from support.sides import Side

SUITE = """
import os, pathlib, sys, unittest

class Test(unittest.TestCase):
    def test_crashed(self):
        os.abort()

    def test_failed(self):
        for i in range(2):
            with self.subTest(i):
                self.assertEqual(i, 1)

    def test_passed(self):
        with pathlib.Path(__file__).with_name("runs").open("a") as runs:
            runs.write(os.environ["MALLOC_PERTURB_"])

    def test_skipped(self):
        self.skipTest("not here")

    def test_warned(self):
        os.write(2, b"refprune: rejected\\n")
"""


@pytest.fixture
def runner(tmp_path, monkeypatch):
    monkeypatch.setattr(shards, "BUILD", tmp_path)
    monkeypatch.delenv("PYTEST_XDIST_WORKER", raising=False)
    (tmp_path / "test_five.py").write_text(SUITE)
    arguments = [f"--rootdir={tmp_path}", str(tmp_path / "test_five.py")]
    return shards.Runner(shards.Suite("five", arguments), Side("flow"))


def test_each_test_runs_once_and_gets_its_outcome(runner, tmp_path):
    assert len(runner.tests) == 5
    runner.run(runner.tests[:3], jobs=1, shard=40)
    runner.run(runner.tests, jobs=1, shard=40)
    assert runner.outcomes() == {test: test.rpartition("_")[2] for test in runner.tests}
    assert (tmp_path / "runs").read_text() == "165"


def test_a_sample_depends_on_its_seed_and_is_part_of_a_larger_one():
    tests = list(map(str, range(101)))
    small, large = shards.sample(tests, 20, seed=1), shards.sample(tests, 5, seed=1)
    assert (len(small), len(large)) == (6, 21)
    assert set(small) < set(large)
    assert small != shards.sample(tests, 20, seed=2)
    assert shards.sample(tests, 1, seed=1) == tests
