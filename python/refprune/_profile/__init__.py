"""Measures the time, allocations and refops of compiled code, by the user's own line."""

from .rows import Row
from .session import Profile, profile

__all__ = ["Profile", "Row", "profile"]
