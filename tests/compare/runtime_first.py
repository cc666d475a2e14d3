"""A pytest plugin that sets up Numba's runtime before the first test."""

from numba.core.registry import cpu_target
from numba.core.runtime import rtsys

rtsys.initialize(cpu_target.target_context)
