"""Each piece of advice, on a program that gets it and on the same program with it followed."""

import re
import time
from pathlib import Path

import numpy as np
import pytest
from numba import njit

import refprune

pytestmark = pytest.mark.xdist_group("advice")

SOURCE = (Path(__file__).parents[2] / "src/explain/advice.rs").read_text()
ADVICE = {
    name: re.sub(r"\\\n *", "", text)
    for name, text in re.findall(r'(?s)const (\w+): &str =\s*"([^"]+)";', SOURCE)
}
TURNS = 200
ROW, GRID = np.arange(100.0), np.ones((300, 300))


@njit
def sums(x):
    total = 0.0
    for turn in range(TURNS):
        y = x[: 100 + turn] + 1.0
        total += y[turn // 2]
    return total


@njit
def sums_in_place(x):
    total, y = 0.0, np.empty(len(x))
    for turn in range(TURNS):
        np.add(x[: 100 + turn], 1.0, y[: 100 + turn])
        total += y[turn // 2]
    return total


@njit
def collects(x):
    found = []
    for turn in range(TURNS):
        found.append(x + turn)
    return found[7][7]


@njit
def collects_in_rows(x):
    found = np.empty((TURNS, len(x)))
    for turn in range(TURNS):
        for i in range(len(x)):
            found[turn, i] = x[i] + turn
    return found[7][7]


@njit
def lists(x):
    total = 0
    for turn in range(TURNS):
        found = []
        for i in range(turn % len(x)):
            found.append(i)
        total += len(found)
    return total


@njit
def refills_a_list(x):
    total, found = 0, [0]
    for turn in range(TURNS):
        found.clear()
        for i in range(turn % len(x)):
            found.append(i)
        total += len(found)
    return total


@njit
def finds(text):
    total = 0
    for turn in range(TURNS):
        total += ord((text + "!")[turn % 7])
    return total


@njit
def finds_by_position(text):
    total = 0
    for turn in range(TURNS):
        total += ord(text[turn % 7])
    return total


@njit
def item(x, turn):
    return x[turn % len(x)]


def calls(x):
    return sum(item(x, turn) for turn in range(TURNS))


@njit
def calls_in_numba(x):
    total = 0.0
    for turn in range(TURNS):
        total += item(x, turn)
    return total


@njit
def keeps_a_view(x):
    latest = [x] * len(x)
    for turn in range(TURNS):
        latest[turn % 3] = x[turn % 50 :]
    return latest[0][0]


@njit
def keeps_an_index(x):
    latest = [0] * len(x)
    for turn in range(TURNS):
        latest[turn % 3] = turn % 50
    return x[latest[0]]


@njit
def reads_after(x):
    rows, total = [x, x[1:]] * int(x[2]), 0.0
    for turn in range(TURNS):
        row = rows[turn % 4]
        sign = np.sign(np.random.random() + 1)
        total += sign * row[0]
    return total


@njit
def reads_before(x):
    rows, total = [x, x[1:]] * int(x[2]), 0.0
    for turn in range(TURNS):
        first = rows[turn % 4][0]
        sign = np.sign(np.random.random() + 1)
        total += sign * first
    return total


@njit
def by_columns(a):
    for j in range(1, a.shape[1]):
        np.multiply(a[:, j], a[:, j - 1], a[:, j])
    return a[-1, -1]


@njit
def by_rows(a):
    for j in range(1, a.shape[0]):
        np.multiply(a[j, :], a[j - 1, :], a[j, :])
    return a[-1, -1]


@njit
def dicts(n):
    """It stays small, so that no time goes to new pages."""
    latest = {7: 7}
    for i in range(n):
        latest[8 + i % 4] = i
        latest.popitem()
    return latest[7]


@njit
def arrays(n):
    latest = np.full(12, 7)
    for i in range(n):
        latest[8 + i % 4] = i
    return latest[7]


# For each: the program, the same with the advice followed, and their argument.
COUNTED = {
    "REUSE": (sums, sums_in_place, np.arange(100.0 + TURNS)),
    "USE_ROWS": (collects, collects_in_rows, ROW),
    "REFILL": (lists, refills_a_list, ROW),
    "USE_BYTES": (finds, finds_by_position, "abcdefg" * 99),
    "COMPILE_LOOP": (calls, calls_in_numba, ROW),
    "STORE_INDEX": (keeps_a_view, keeps_an_index, ROW),
    "READ_FIRST": (reads_after, reads_before, ROW),
}
SAMPLED = {
    "LAST_AXIS": (by_columns, by_rows, GRID),
    "USE_ARRAY": (dicts, arrays, 100_000),
}


def profiled(function, argument, seconds=0.0):
    """Its result, and the rows of at least one call."""
    with refprune.profile():
        result = function(argument)
        with refprune.profile() as warm:
            end = time.thread_time() + seconds
            while function(argument) == result and time.thread_time() < end:
                pass
    return result, warm.rows


def test_all_advice_is_tried():
    assert len(ADVICE) == SOURCE.count("pub const") - 1 and {*ADVICE} == {*COUNTED, *SAMPLED}


@pytest.mark.parametrize("name", COUNTED)
def test_advice_removes_what_was_counted(name):
    *programs, argument = COUNTED[name]
    (result, before), (same, after) = (profiled(each, argument) for each in programs)
    made, left = (sum(row.allocations + row.refops for row in it) for it in (before, after))
    advised = [row for row in before if row.advice == ADVICE[name]]
    assert result == same and sum(row.allocations + row.refops for row in advised) >= TURNS
    assert left < made - 0.9 * TURNS


@pytest.mark.parametrize("name", SAMPLED)
def test_advice_removes_what_was_sampled(name):
    *programs, argument = SAMPLED[name]
    (result, before), (same, after) = (profiled(each, argument, 0.4) for each in programs)
    assert result == same and before[0].advice == ADVICE[name]
    assert after[0].samples and all(before[0].cause not in row.losses for row in after)
