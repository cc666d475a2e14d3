"""refprune makes Numba's memory management cheaper.

`status()` tells whether it is at work, and `profile()` which lines take the time, and why.
"""

from ._profile import Profile, Row, profile
from ._status import Status, status

__all__ = ["Profile", "Row", "Status", "profile", "status"]
