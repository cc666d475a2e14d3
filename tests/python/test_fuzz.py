"""A quick share of the generated Numba programs, and proof that their judge can fail."""

import pytest

import fuzz_arithmetic
from fuzz import UNPRUNED, Verdict, charge, check, verdicts
from fuzz_grammar import program
from support.sides import STOCK

# Between them these have every feature below. If the grammar changes, pick more.
QUICK = [*range(1, 9), 12, 22, 33, 46, 73]
FEATURES = ["ranked(", ".ctypes", "[:] =", "np.random", "@njit_cached", "prange", "np.array([["]
FEATURES += ["deep_checked(", "i % 7 == 2", "produce(", ".pop(0)\n    "]

# `a` holds n * 7 + i. `release` and `retain` are a lone decref and incref.
SABOTAGE = """
import os, sys
from numba import types
from numba.extending import intrinsic

def refop(name):
    def typer(typingctx, array):
        def codegen(context, builder, signature, args):
            getattr(context.nrt, name)(builder, array, args[0])
        return types.none(array), codegen
    return intrinsic(typer) if COMPILED else lambda array: None

release, retain = refop("decref"), refop("incref")
if COMPILED:
    {on_load}

@njit
def main(n, a0):
    a = fresh(n)
    {body}
    return s + len(a)
"""
CASES = {
    "sound": ("s = a[0]", "pass"),
    "late read": ("release(a); s = a[0]", "pass"),
    "late decref": ("s = a[0]; release(a)", "pass"),
    "late pair": ("s = a[0]; release(a); s += fresh(n)[0]; retain(a)", "pass"),
    "compiler crash": ("s = 0", "os.abort()"),
    "leak": ("s = a[0]; retain(a)", "pass"),
    "warning": ("s = 0", "print('refprune: rejected', file=sys.stderr)"),
}


@pytest.fixture(scope="module")
def judged():
    sources = [SABOTAGE.format(body=body, on_load=on_load) for body, on_load in CASES.values()]
    # Unpruned and on stock, so that the sabotage runs as it is written.
    return dict(zip(CASES, verdicts(sources, STOCK, **UNPRUNED), strict=True))


@pytest.mark.parametrize(
    ("case", "symptom"),
    [
        ("late read", f"got {int.from_bytes(bytes([0xDD]) * 8, 'big', signed=True) + 4} "),
        ("late decref", "write to freed memory"),
        ("late pair", "died with status"),
        ("compiler crash", "compiler died"),
        ("warning", "refprune: rejected"),
    ],
)
def test_sabotage_is_noticed(judged, case, symptom):
    assert symptom in judged[case].fault


def test_a_leak_counts_only_beyond_stocks(judged):
    sound, leak = judged["sound"], judged["leak"]
    assert sound == Verdict(None, {})
    assert set(leak.leaks.values()) == {1}
    assert "leaks 1 blocks, and 0 on stock" in charge(leak, sound)
    assert charge(leak, leak) is None


def test_a_fault_counts_unless_it_happens_on_stock_and_unpruned(judged):
    sound, wrong = judged["sound"], judged["late read"]
    assert "Right on stock" in charge(wrong, stock=sound)
    assert "Right with pruning off" in charge(wrong, stock=wrong, unpruned=sound)
    assert charge(wrong, stock=wrong, unpruned=wrong) is None
    assert charge(judged["warning"], stock=wrong, unpruned=wrong)


def test_generated_programs_are_right():
    sources = "".join(map(program, QUICK))
    assert [feature for feature in FEATURES if feature not in sources] == []
    classes = check(QUICK)
    assert classes["count against the pruner"] == classes["do not compile"] == []


def test_generated_programs_catch_the_stock_pass():
    """If the grammar changes, find a new seed with `fuzz.py --mode upstream`."""
    sources = [program(99)]
    (pruned,), (unpruned,) = verdicts(sources, STOCK), verdicts(sources, STOCK, **UNPRUNED)
    assert pruned.fault
    assert not unpruned.fault


def test_integers_are_pythons_or_numpys():
    classes = fuzz_arithmetic.check(range(20, 45))
    assert classes["count against the pruner"] == []
    assert classes["are right, and mixed or a third thing on stock"], "no program tells them apart"
