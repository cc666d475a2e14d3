"""Which tests must share one of pytest-xdist's processes."""

import pytest

# These write to build/ and dist/, or read what another writes there.
BUILDING = ("test_packaging", "test_scripts", "test_wheel")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A file stays together, so that its fixtures are made once."""
    for item in items:
        name = item.path.stem
        item.add_marker(pytest.mark.xdist_group("building" if name in BUILDING else name))
