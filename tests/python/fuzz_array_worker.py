"""Compiles one array kernel at a time, and runs it on drawn inputs, for fuzz_arrays.py."""

import gc
import random
import signal
import zlib
from multiprocessing import get_context

import numba
import numpy as np
from numba import types
from numba.core.errors import NumbaError
from numba.core.runtime import _nrt_python

from fuzz_array_inputs import array_spec, draw
from fuzz_array_kernels import KERNELS
from fuzz_arrays import Outcome
from fuzz_poison import poisoned
from fuzz_worker import SECONDS_TO_RUN, live_blocks

WORDS = {"index": types.intp, "slice": types.slice3_type}


def numba_type(word):
    if spec := array_spec(word):
        return types.Array(numba.from_dtype(spec[0]), *spec[1:])
    return WORDS.get(word) or numba.from_dtype(np.dtype(word))


def checksum(array):
    return zlib.crc32(array.tobytes())


def summary(value):
    if isinstance(value, tuple):
        return [summary(each) for each in value]
    if value is None:
        return None
    array = np.asarray(value)
    return str(array.dtype), array.shape, array.strides, checksum(array)


def unify_nans(value):
    if isinstance(value, tuple):
        return tuple(map(unify_nans, value))
    if value is None or (array := np.asarray(value)).dtype.kind not in "fc":
        return value
    for part in (array.real, array.imag) if array.dtype.kind == "c" else (array,):
        part[np.isnan(part)] = np.nan
    return array


class Runner:
    def __init__(self):
        _nrt_python.memsys_enable_stats()
        np.seterr(all="ignore")
        gc.disable()

    def compile(self, name, signature):
        """Whether Numba takes these types."""
        self.name, self.signature, self.kernel = name, signature, KERNELS[name]
        function, kinds = self.kernel.function, tuple(map(numba_type, signature.split()))
        try:
            if layout := self.kernel.gufunc_layout:
                self.entry = numba.guvectorize([(kinds[0].dtype[:],) * 3], layout)(function)
            else:
                # Dispatch would choose a layout by the arguments, and compile again.
                jit = numba.njit(parallel=self.kernel.parallel, no_cfunc_wrapper=True)
                self.dispatcher = jit(function)
                self.entry = self.dispatcher.compile(kinds)
        except NumbaError:
            return False
        return True

    def outcome(self, seed):
        rng = random.Random(f"{self.name} {seed}")
        arguments, buffers = draw(rng, self.kernel.shapes, self.signature)
        before, result, error = live_blocks(), None, None
        with poisoned() as misuse:
            try:
                result = self.entry(*arguments)
            except Exception as raised:
                # A message may name a file of Numba's, and each side has its own copy.
                error = repr(raised).replace(numba.__path__[0], "numba")
            bits = summary(result), [checksum(buffer.bytes) for buffer in buffers]
            unify_nans(tuple(buffer.items for buffer in buffers))
            numbers = summary(unify_nans(result)), [checksum(buffer.bytes) for buffer in buffers]
            del result
        return Outcome(error, *numbers, bits, misuse, live_blocks() - before)

    def send_outcomes(self, seeds, pipe):
        signal.alarm(SECONDS_TO_RUN)
        for seed in seeds:
            pipe.send(self.outcome(seed))

    def run(self, seeds):
        """The outcomes, up to the first crash. A fork may crash, and takes its quarantine along."""
        context = get_context("fork")
        reader, writer = context.Pipe(duplex=False)
        child = context.Process(target=self.send_outcomes, args=(seeds, writer))
        child.start()
        writer.close()
        outcomes = []
        try:
            while True:
                outcomes.append(reader.recv())
        except EOFError:
            child.join()
        return outcomes
