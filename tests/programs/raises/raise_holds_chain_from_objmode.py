"""A long linked list comes out of an objmode block, so no symbol spells its type."""

from numba import deferred_type, int64, njit, objmode, optional
from numba.experimental import jitclass

link = deferred_type()


@jitclass([("value", int64), ("rest", optional(link))])
class Node:
    def __init__(self, value, rest):
        self.value, self.rest = value, rest


NODE = Node.class_type.instance_type
link.define(NODE)


@njit
def build(n):
    head = Node(0, None)
    for i in range(n):
        head = Node(i, head)
    return head


@njit
def check(n):
    if n > 10:
        raise ValueError("too long")


@njit
def load(n):
    with objmode(head=NODE):
        head = build(n)
    check(n)
    return head


build(1)
try:
    load(1_000_000)
except ValueError:
    pass
else:
    raise AssertionError("no ValueError")
