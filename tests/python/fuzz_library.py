"""What generated programs call, as plain Python. fuzz_worker compiles a second copy.

Every array is non-empty and 1-D, of int64 or of POINT, every list is non-empty and every dictionary
has key 0, so each function is compiled for few types and all programs share the result.
"""

import ctypes
from types import SimpleNamespace

import numpy as np

POINT = np.dtype([("x", "i8"), ("y", "i8")])

# The compiled copy replaces these.
COMPILED = False
List = list
empty_set = set
prange = range
memmove = ctypes.memmove


def njit(function):
    return function


njit_cached = njit_parallel = njit


def load_word(address):
    return ctypes.c_int64.from_address(address).value


def Record(data, tag):
    return SimpleNamespace(data=data, tag=tag)


class Box:
    def __init__(self, data):
        self.data = data
        self.tag = 5

    def exchange(self, data):
        old = self.data
        self.data = data
        return old


class Shelf:
    def __init__(self, box, items):
        self.box = box
        self.items = items
        self.tag = 6


def fresh(k):
    a = np.empty(4, np.int64)
    for i in range(4):
        a[i] = 7 * k + i
    return a


def sized(k, size):
    a = np.empty(size, np.int64)
    for i in range(size):
        a[i] = k + 3 * i
    return a


def stepped(a, k):
    b = np.empty_like(a)
    for i in range(len(a)):
        b[i] = (a[i] + a[-1 - i] + k) & 0xFFFF
    return b


def fresh_or_same(a, k):
    return stepped(a, k) if k & 1 else a


def with_a_view(a, k):
    b = stepped(a, k)
    return b, b[len(b) >> 1 :]


def points(k):
    q = np.empty(3, POINT)
    for i in range(3):
        q[i]["x"], q[i]["y"] = k + i, k - i
    return q


def ranked(q):
    return q.copy(), 1


def norm(point):
    return point["x"] + 2 * point["y"]


def peek(address):
    return load_word(address)


def assign(target, source):
    target[:] = source


def word(k):
    return chr(97 + k % 3)


def typed_list(a, b):
    items = List()
    items.append(a)
    items.append(b)
    return items


def int_dict(a, b):
    return {0: a, 1: b}


def str_dict(key, a):
    return {key: a}


def typed_set(key):
    keys = empty_set()
    keys.add(key)
    return keys


def same(x):
    return x


def pick(x, y, first):
    return x if first else y


def maybe(a, present):
    if present:
        return a
    return None


def head(items):
    return items[0]


def data_of(owner):
    return owner.data


def put(items, a):
    items[0] = a


def put_data(owner, a):
    owner.data = a


def checked(a, bad):
    if bad:
        raise ValueError("checked")
    return a


def put_then_raise(items, a, bad):
    items[0] = a
    if bad:
        raise ValueError("stored")


# Recursion keeps LLVM from inlining these, so the pruner meets them as calls.


def deep_pick(x, y, depth):
    if depth <= 0:
        return x
    return deep_pick(y, x, depth - 1)


def deep_sum(a, depth):
    if depth <= 0:
        return a[0]
    return (3 * deep_sum(a, depth - 1) + a[-1]) & 1023


def deep_stepped(a, depth):
    if depth <= 0:
        return a
    return deep_stepped(stepped(a, depth), depth - 1)


def deep_checked(a, depth, bad):
    held = stepped(a, depth)
    if depth <= 0:
        return checked(a, bad)[0] + held[0]
    return deep_checked(held, depth - 1, bad) + held[-1]


def deep_put(items, depth):
    if depth > 0:
        deep_put(items, depth - 1)
    items[0] = fresh(depth + 50)


def deep_put_data(owner, depth):
    if depth > 0:
        deep_put_data(owner, depth - 1)
    owner.data = fresh(depth + 60)


def deep_set_data(owner, a, depth):
    if depth > 0:
        deep_set_data(owner, a, depth - 1)
    owner.data = a


def put_then_read(items, a, depth):
    deep_put(items, depth)
    return a[0]


def arrays(k):
    for i in range(2):
        yield fresh(k + i)


def passed_on(steps):
    for a in steps:  # noqa: UP028 (Numba has no `yield from`)
        yield a


def starts_odd(a):
    return a[0] & 1 == 1


def first_of(steps):
    return next(steps)


def last_of(steps):
    last = 0
    for a in steps:
        last = a[-1]
    return last
