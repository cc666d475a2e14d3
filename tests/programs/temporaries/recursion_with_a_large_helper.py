"""A recursion that fits the stack on stock must still fit when it calls a large helper."""

import threading

import numpy as np
from numba import njit


@njit
def heavier_half(board):
    flat = board.reshape(16)
    rows = board.reshape(2, 8)
    blocks = board.reshape(2, 2, 2, 2)
    pairs = board.reshape(4, 2, 2)
    score = flat[0] + rows[1, 0] - blocks[1, 1, 0, 0] - pairs[3, 1, 1]
    return board.reshape(2, 2, 4)[int(score > 0)]


@njit
def search(board, depth):
    if depth == 0:
        return 0.0
    here = heavier_half(board)[0, 0]
    return max(here, search(board, depth - 1))


board, results = np.ones((4, 4)), []
search(board, 1)
threading.stack_size(8 << 20)
thread = threading.Thread(target=lambda: results.append(search(board, 20_000)))
thread.start()
thread.join()
assert results == [1.0]
