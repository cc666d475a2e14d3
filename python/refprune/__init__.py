"""refprune makes Numba's memory management cheaper. `status()` tells whether it is at work."""

from ._status import Status, status

__all__ = ["Status", "status"]
