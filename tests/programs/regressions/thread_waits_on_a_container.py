"""A worker polls a typed container until the main thread tells it to stop."""

import threading
import time

import numpy as np
from numba import njit, typeof
from numba.typed import Dict, List


@njit(nogil=True)
def until_set(flags, state):
    while flags[0] == 0:
        state[0] = state[0] * 0.5 + 1


@njit
def has_stopped(flags):
    return 1 in flags


@njit(nogil=True)
def until_present(flags, state):
    for _ in range(2**62):
        if has_stopped(flags):
            break
        state[0] = state[0] * 0.5 + 1


for work, flags, key in (
    (until_set, List([0]), 0),
    (until_set, Dict([(0, 0)]), 0),
    (until_present, Dict([(0, 0)]), 1),
):
    state = np.zeros(1)
    work.compile((typeof(flags), typeof(state)))
    worker = threading.Thread(target=work, args=(flags, state), daemon=True)
    worker.start()
    time.sleep(0.2)
    flags[key] = 1
    worker.join(60)
    assert not worker.is_alive(), work
