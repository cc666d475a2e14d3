"""Counts the allocations and refops that compiled code really executes, by the user's own line."""

from .rows import Row
from .session import Profile, profile

__all__ = ["Profile", "Row", "profile"]
