"""Compiles and runs a JSON list of programs from stdin, and prints a verdict on each.

One process compiles them all, so that they share the library's machine code. Each runs in a fork,
which it is free to crash or corrupt.
"""

import gc
import json
import multiprocessing
import signal
import sys
from types import FunctionType

import numba
import numpy as np
from numba import typed, types
from numba.core.runtime import _nrt_python, rtsys
from numba.experimental import jitclass, structref

import fuzz_library
from fuzz import VERDICT
from fuzz_poison import poisoned

INPUTS = range(32)
ARRAY = types.int64[::1]
SECONDS_TO_RUN = 60


@structref.register
class RecordType(types.StructRef):
    pass


class Record(structref.StructRefProxy):
    pass


structref.define_proxy(Record, RecordType, ["data", "tag"])


def compiled_library():
    # Only `main` is called from Python, and wrappers take long to compile.
    inner = numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True)
    outer = numba.njit(no_cfunc_wrapper=True)
    names = dict(vars(fuzz_library))
    for name, value in vars(fuzz_library).items():
        if isinstance(value, FunctionType):
            names[name] = inner(FunctionType(value.__code__, names))
    box = jitclass(fuzz_library.Box, [("data", ARRAY), ("tag", types.int64)])
    shelf = [("box", box.class_type.instance_type), ("items", types.List(ARRAY))]
    names.update(
        COMPILED=True,
        njit=lambda function: (outer if function.__name__ == "main" else inner)(function),
        List=typed.List,
        empty_set=inner(lambda: typed.Set.empty(types.unicode_type)),
        Record=Record,
        Box=box,
        Shelf=jitclass(fuzz_library.Shelf, [*shelf, ("tag", types.int64)]),
    )
    return names


def load(source, library):
    names = dict(library)
    exec(source, names)
    return names["main"]


def call(main, n):
    """All that a caller can see: the result or exception, and the argument afterwards."""
    argument = np.arange(1000, 1004, dtype=np.int64)
    try:
        result = int(main(n, argument))
    except KeyError as error:  # Only Python puts a missing integer key in the exception.
        result = f"KeyError{[key for key in error.args if isinstance(key, str)]}"
    except ValueError as error:
        result = repr(error)
    return f"{result} {argument.tolist()}"


def interpret(main, n):
    """The expected outcome, and whether anything was raised on the way, even if caught."""
    raised = []

    def trace(frame, event, argument):
        if event == "exception" and argument[0] is not StopIteration:
            raised.append(argument[0])
        return trace

    sys.settrace(trace)
    try:
        return call(main, n), bool(raised)
    finally:
        sys.settrace(None)


def live_blocks():
    stats = rtsys.get_allocation_stats()
    return stats.alloc - stats.free


def execute(main, pipe):
    signal.alarm(SECONDS_TO_RUN)
    for n in INPUTS:
        before = live_blocks()
        with poisoned() as misuse:
            outcome = call(main, n)
        pipe.send((outcome, misuse, live_blocks() - before))


def judge(source, library):
    """The program's first fault, if any, and the blocks leaked by each call that raises nothing."""
    reference = load(source, vars(fuzz_library))
    expected = [interpret(reference, n) for n in INPUTS]
    main = load(source, library)
    try:
        main.compile((types.int64, ARRAY))
    except Exception as error:
        return f"does not compile: {error!r:.600}", {}
    context = multiprocessing.get_context("fork")
    reader, writer = context.Pipe(duplex=False)
    child = context.Process(target=execute, args=(main, writer))
    child.start()
    writer.close()
    leaks = {}
    try:
        for n, (wanted, raised) in zip(INPUTS, expected, strict=True):
            outcome, misuse, leaked = reader.recv()
            if outcome != wanted:
                misuse.append(f"got {outcome}, expected {wanted}")
            if misuse:
                return f"n={n}: {'; '.join(misuse)}", leaks
            if leaked and not raised:
                leaks[n] = leaked
    except EOFError:
        child.join()
        return f"n={n}: died with status {child.exitcode}", leaks
    finally:
        child.kill()
        child.join()
    return None, leaks


if __name__ == "__main__":
    gc.disable()
    _nrt_python.memsys_enable_stats()
    library = compiled_library()
    for source in json.load(sys.stdin):
        print(VERDICT + json.dumps(judge(source, library)), flush=True)
        gc.collect()
        gc.freeze()  # Scanning all that Numba has kept so far would dominate a long batch.
