"""Typed lists and dicts, where a fast path does not apply or has to give up."""

from numba import njit, types
from numba.typed import Dict, List

from support.kernels import floats, integers, kernel


def words():
    return (List(f"word {number}" for number in integers(5000)),)


@kernel(lambda: (integers(20_000),))
def new_keys(keys):
    seen = Dict.empty(types.int64, types.int64)
    for key in keys:
        seen[key] = 1
    return len(seen)


@kernel(words)
def new_words(words):
    seen = Dict.empty(types.unicode_type, types.int64)
    for word in words:
        seen[word] = 1
    return len(seen)


@kernel(words)
def counted_words(words):
    counts = {word[:7]: 0 for word in words}
    for word in words:
        counts[word[:7]] += 1
    return len(counts)


@kernel(lambda: (floats(20_000),))
def float_keys(keys):
    seen = {keys[0]: 0}
    for key in keys:
        seen[key] = seen.get(key, 0) + 1
    return len(seen)


@kernel(lambda: (integers(20_000),))
def churn(keys):
    live = Dict.empty(types.int64, types.int64)
    for key in keys:
        if key % 512 in live:
            del live[key % 512]
        else:
            live[key % 512] = key
    return len(live)


@kernel(lambda: (integers(20_000),))
def queue(items):
    waiting = List.empty_list(types.int64)
    for item in items:
        waiting.append(item)
        if len(waiting) > 5:
            waiting.pop(0)
    return len(waiting)


@kernel(lambda: (floats(5000, 3),))
def stack_of_rows(rows):
    stack = List([rows[0]])
    for i in range(len(rows)):
        stack.append(rows[i])
        if rows[i, 0] < 0.4:
            stack.pop()
    return len(stack)


@njit
def penalty(row, settings):
    total = 0.0
    for item in row:
        total += settings["weight"] * settings["scale"] if item < 0 else item
    return total


@kernel(lambda: (floats(20_000, 3), Dict([("weight", 2.0), ("scale", 3.0)])))
def lookups_that_never_run(rows, settings):
    total = 0.0
    for row in rows:
        total += penalty(row, settings)
    return total


@kernel(lambda: ("Latin and кириллица " * 1000,))
def mixed_scripts(text):
    return len(text.split()) + len(text.upper())
