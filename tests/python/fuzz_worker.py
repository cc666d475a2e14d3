"""Compiles and runs a JSON list of programs from stdin, and prints a verdict on each.

One process compiles them all, so that they share the library's machine code. Each runs in a fork,
which it is free to crash or corrupt. The programs are written to the working directory.
"""

import gc
import json
import multiprocessing
import signal
import sys
import warnings
from pathlib import Path
from types import FunctionType, ModuleType

import numba
import numpy as np
from numba import typed, types
from numba.core.runtime import _nrt_python, rtsys
from numba.experimental import jitclass, structref
from numba.extending import intrinsic

import fuzz_library
from fuzz import NOT_COMPILED, VERDICT
from fuzz_poison import poisoned

INPUTS = range(32)
ARRAY = types.int64[::1]
SECONDS_TO_RUN = 200


@structref.register
class RecordType(types.StructRef):
    pass


class Record(structref.StructRefProxy):
    pass


structref.define_proxy(Record, RecordType, ["data", "tag"])


@intrinsic
def load_word(_, address):
    def lower(context, builder, signature, arguments):
        word = context.get_value_type(types.int64)
        return builder.load(builder.inttoptr(arguments[0], word.as_pointer()))

    return types.int64(address), lower


def compiled_library():
    # Only the entries are called from Python, and wrappers take long to compile.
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
        njit_cached=numba.njit(no_cfunc_wrapper=True, cache=True),
        njit_parallel=numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, parallel=True),
        prange=numba.prange,
        load_word=load_word,
        memmove=types.ExternalFunction("memmove", types.intp(types.intp, types.intp, types.intp)),
        List=typed.List,
        empty_set=inner(lambda: typed.Set.empty(types.unicode_type)),
        Record=Record,
        Box=box,
        Shelf=jitclass(fuzz_library.Shelf, [*shelf, ("tag", types.int64)]),
    )
    return names


def load(path, library):
    """The program's entries, in the order in which they run. Numba's cache needs a real file."""
    module = sys.modules[path.stem] = ModuleType(path.stem)
    names = vars(module)
    names.update(library, __name__=path.stem)
    exec(compile(path.read_text(), path, "exec"), names)
    return [names[name] for name in ("cached", "main") if name in names]


def call(entry, n):
    """All that a caller can see: the result or exception, and the argument afterwards."""
    argument = np.arange(1000, 1004, dtype=np.int64)
    try:
        result = int(entry(n, argument))
    except KeyError as error:  # Only Python puts a missing integer key in the exception.
        result = f"KeyError{[key for key in error.args if isinstance(key, str)]}"
    except ValueError as error:
        result = f"ValueError{[np.asarray(each).tolist() for each in error.args]}"
    except Exception as error:  # Python and Numba word their own messages differently.
        result = type(error).__name__
    return f"{result} {argument.tolist()}"


def live_blocks():
    stats = rtsys.get_allocation_stats()
    return stats.alloc - stats.free


def compile_all(entries):
    """What went wrong, if anything."""
    try:
        for entry in entries:
            entry.compile((types.int64, ARRAY))
    except Exception as error:
        return f"{NOT_COMPILED}: {error!r:.600}"
    return None


def execute(entries, pipe, hits):
    signal.alarm(SECONDS_TO_RUN)
    problem = compile_all(entries)
    if not problem and (found := sum(entries[0].stats.cache_hits.values())) != hits:
        problem = f"{found} cache hits, expected {hits}"
    pipe.send(problem)
    for n in () if problem else INPUTS:
        before = live_blocks()
        with poisoned() as misuse:
            outcome = [call(entry, n) for entry in entries]
        pipe.send((outcome, misuse, live_blocks() - before))


def run_in_fork(entries, expected, hits=0):
    """The first fault, if any, and the blocks leaked for each input."""
    context = multiprocessing.get_context("fork")
    reader, writer = context.Pipe(duplex=False)
    child = context.Process(target=execute, args=(entries, writer, hits))
    child.start()
    writer.close()
    leaks, place = {}, "compiler"
    try:
        if problem := reader.recv():
            return problem, leaks
        for n, wanted in zip(INPUTS, expected, strict=True):
            place = f"n={n}:"
            outcome, misuse, leaked = reader.recv()
            if outcome != wanted:
                misuse.append(f"got {', '.join(outcome)}, expected {', '.join(wanted)}")
            if misuse:
                return f"{place} {'; '.join(misuse)}", leaks
            if leaked:
                leaks[n] = leaked
    except EOFError:
        child.join()
        return f"{place} died with status {child.exitcode}", leaks
    finally:
        child.kill()
        child.join()
    return None, leaks


def judge(path, library):
    reference = load(path, vars(fuzz_library))
    expected = [[call(entry, n) for entry in reference] for n in INPUTS]
    entries = load(path, library)
    if len(entries) == 1:
        problem = compile_all(entries)
        return (problem, {}) if problem else run_in_fork(entries, expected)
    # Each fork compiles from the same state, as two runs of one script do.
    fault, leaks = run_in_fork(entries, expected)
    if not fault:
        fault, leaks = run_in_fork(entries, expected, hits=1)
        fault = fault and f"with a warm cache, {fault}"
    return fault, leaks


if __name__ == "__main__":
    gc.disable()
    warnings.simplefilter("ignore")
    _nrt_python.memsys_enable_stats()
    library = compiled_library()
    for index, source in enumerate(json.load(sys.stdin)):
        path = Path(f"program_{index}.py").absolute()
        path.write_text(source)
        print(VERDICT + json.dumps(judge(path, library)), flush=True)
        gc.collect()
        gc.freeze()  # Scanning all that Numba has kept so far would dominate a long batch.
