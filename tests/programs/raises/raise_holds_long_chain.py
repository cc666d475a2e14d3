"""An exception leaves a function that holds a long linked list. Its destructor would recurse."""

from numba import deferred_type, int64, njit, optional
from numba.experimental import jitclass

link = deferred_type()


@jitclass([("value", int64), ("rest", optional(link))])
class Node:
    def __init__(self, value, rest):
        self.value, self.rest = value, rest


link.define(Node.class_type.instance_type)


@njit
def check(length, limit):
    if length > limit:
        raise ValueError("too long")


@njit
def collect(n, limit):
    head = Node(0, None)
    for i in range(n):
        check(i, limit)
        head = Node(i, head)
    return head


@jitclass([("head", optional(Node.class_type.instance_type))])
class Stack:
    def __init__(self, head):
        self.head = head


@njit
def take(stack, limit):
    """It makes no node, so the destructor is in another module."""
    head = stack.head
    stack.head = None
    check(head.value, limit)
    return head


def fails(function, *arguments):
    try:
        function(*arguments)
    except ValueError:
        return True
    return False


assert collect(10, 1_000_000).value == 9
assert fails(collect, 2_000_000, 1_000_000)
assert fails(take, Stack(collect(1_000_000, 1_000_000)), 10)
