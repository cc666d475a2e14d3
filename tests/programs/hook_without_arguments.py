"""A C hook that is handed nothing replaces a field that compiled code has just read.

One reader calls itself, so its parameters have other names; one is inlined into a ufunc's loop.
"""

import ctypes

import llvmlite.binding as llvm
import numpy as np
from numba import float64, njit, types, vectorize
from numba.experimental import jitclass
from numba.extending import intrinsic


@jitclass([("data", float64[::1])])
class Box:
    def __init__(self):
        self.refill()

    def refill(self):
        self.data = np.full(5_000_000, 3.0)


box = Box()
hook = ctypes.CFUNCTYPE(None)(lambda: box.refill())
llvm.add_symbol("hook", ctypes.cast(hook, ctypes.c_void_p).value)
call_hook = types.ExternalFunction("hook", types.void())
BOX = Box.class_type.instance_type
# A ufunc takes only numbers, so compiled code finds the box by the two pointers in its object.
MEMINFO, DATA = (ctypes.c_void_p.from_address(id(box) + offset).value for offset in (16, 24))


@intrinsic
def the_box(_):
    def lower(context, builder, *_):
        fields = context.make_helper(builder, BOX)
        for name, address in (("meminfo", MEMINFO), ("data", DATA)):
            pointer = context.get_constant(types.intp, address)
            setattr(fields, name, builder.inttoptr(pointer, getattr(fields, name).type))
        context.nrt.incref(builder, BOX, fields._getvalue())
        return fields._getvalue()

    return BOX(), lower


@njit
def recursive(depth):
    if depth > 0:
        return recursive(depth - 1)
    data = the_box().data
    call_hook()
    return data[50]


@vectorize(["float64(int64)"])
def ufunc(index):
    data = the_box().data
    call_hook()
    return data[index]


assert recursive(2) == 3.0
assert (ufunc(np.arange(50, 53)) == 3.0).all()
