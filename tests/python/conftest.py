"""How the tests are dealt out to pytest-xdist's processes, so that all finish together."""

import pytest

# These write to build/ and dist/, or read what another writes there.
BUILDING = ("test_packaging", "test_scripts", "test_wheel")
# These take long to make, so the tests that share one stay together.
FIXTURES = ("judged", "session", "stock_arrays")
# xdist deals out the groups, and then the other tests in order. Quick ones should come last.
SLOW = (
    "test_fast_paths",
    "test_programs",
    "test_fuzz",
    "test_profile",
    "test_caches",
    "test_unknown_numba",
)


def group(item):
    if item.path.stem in BUILDING:
        return "building"
    return next((name for name in FIXTURES if name in item.fixturenames), None)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: (*SLOW, item.path.stem).index(item.path.stem))
    for item in items:
        if name := group(item):
            item.add_marker(pytest.mark.xdist_group(name))
