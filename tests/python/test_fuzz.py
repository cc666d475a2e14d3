"""A quick share of the generated Numba programs, and proof that their judge can fail."""

import pytest

from fuzz import Verdict, blame, check, verdicts
from fuzz_grammar import program
from support.sides import STOCK

QUICK = range(16)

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
    # Unpruned, so that the sabotage runs as it is written.
    return dict(zip(CASES, verdicts(sources, NUMBA_LLVM_REFPRUNE_FLAGS="0"), strict=True))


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


def test_a_leak_is_blamed_only_beyond_the_unpruned_one(judged):
    sound, leak = judged["sound"], judged["leak"]
    assert sound == Verdict(None, {})
    assert set(leak.leaks.values()) == {1}
    assert blame(leak, sound)[0] == "pruner"
    assert blame(leak, leak)[0] is None


def test_a_fault_is_numbas_if_it_happens_unpruned(judged):
    assert blame(judged["late read"], judged["sound"])[0] == "pruner"
    assert blame(judged["late read"], judged["late read"])[0] == "numba"
    assert blame(judged["warning"], judged["late read"])[0] == "pruner"


def test_generated_programs_are_right():
    assert check(QUICK) == {"pruner": [], "numba": []}


def test_generated_programs_catch_the_stock_pass():
    """If the grammar changes, find new seeds by running fuzz.py under the stock interpreter."""
    seeds = [12, 24]
    assert all(
        verdict.fault for verdict in verdicts([program(seed) for seed in seeds], STOCK.python)
    )
