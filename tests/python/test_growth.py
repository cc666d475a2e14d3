"""Every family prunes at a large size on a small stack. `scripts/bench growth` times it."""

import pytest

import growth
from families import FAMILIES

ALL_PAIRS = {"block_pairs", "diamonds", "raise_chain"}
SIZE = 10_000


@pytest.mark.parametrize("mode", ["classic", "flow"])
@pytest.mark.parametrize("family", FAMILIES)
def test_large_function(family, mode):
    # A crash, a warning or invalid IR raises.
    (result,) = growth.footprints(mode, family, [SIZE], repeat=1)
    assert result is not None, "the pass hangs"
    if family in ALL_PAIRS:
        assert result.removed == 2 * SIZE
