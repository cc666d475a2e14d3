"""Every family prunes at a large size on a small stack. `scripts/bench growth` times it."""

import pytest

import growth
import module_families
from support.footprint import FAMILIES

ALL_PAIRS = {"block_pairs", "diamonds", "raise_chain"}
SIZE = 10_000
MEMBERS = [
    *((family, SIZE) for family in FAMILIES),
    # At the large size a budget of work can stop the pass before its output grows.
    *((family, SIZE // 10) for family in module_families.FAMILIES),
    (growth.DOUBLING, growth.DOUBLING_SIZE),
]


@pytest.mark.parametrize("mode", growth.SAFE_MODES)
@pytest.mark.parametrize(("family", "size"), MEMBERS)
def test_large_input(family, size, mode):
    # A crash, a warning or invalid IR raises.
    (result,) = growth.footprints(mode, family, [size], repeat=1, seconds=20)
    assert result is not None, "the pass hangs"
    assert result.growth <= growth.MAX_GROWTH
    if family in ALL_PAIRS:
        assert result.removed == 2 * size
