"""A quick share of fuzz_arrays.py, and proof that its inputs tell a wrong shortcut from stock."""

import numpy as np
import pytest

from fuzz_array_kernels import KERNELS
from fuzz_array_worker import Runner
from fuzz_arrays import check, start
from support.sides import STOCK, Side

SEEDS = range(150)


def ignores_overlap(a, b):
    b = b.copy()
    a += b
    a *= b


def adds_backwards(a):
    return a.sum(), a.any(), a[1:][::-1].sum()


def overwrites_a_large_live_operand(a, b, turns):
    now = kept = a
    for turn in range(turns + 1):
        now = now + now - b
        if turn == 1:
            kept = now
    return np.multiply(now, b, now) if len(now) > 10_000 else now * b, kept


# Each stands in for a kernel, and is right on some inputs.
SHORTCUTS = {
    "in_place": (ignores_overlap, "buffers: "),
    "reduce_view": (adds_backwards, "result: "),
    "operand_sometimes_lives": (overwrites_a_large_live_operand, "result: "),
}


class Saboteur(Runner):
    def compile(self, name, signature):
        KERNELS[name] = KERNELS[name]._replace(function=SHORTCUTS[name][0])
        return super().compile(name, signature)


@pytest.fixture(scope="module")
def stock_arrays():
    with start(STOCK) as worker:
        yield worker


def test_array_kernels_give_what_stock_gives(stock_arrays):
    with start(Side("flow")) as ours:
        faults, tally = check((ours, stock_arrays), KERNELS, SEEDS)
    assert not faults, "\n".join(faults)
    assert 0 < tally["raise"] < tally["inputs"] / 5


def test_wrong_shortcuts_are_noticed(stock_arrays, monkeypatch):
    with start(Side("flow"), "test_arrays:Saboteur") as saboteur:
        for name, (_, symptom) in SHORTCUTS.items():
            kernel = KERNELS[name]
            monkeypatch.setitem(KERNELS, name, kernel._replace(signatures=kernel.signatures[:1]))
            faults, tally = check((saboteur, stock_arrays), [name], SEEDS)
            assert symptom in "".join(faults), name
            assert tally["inputs"], f"{name} is wrong on every input"
