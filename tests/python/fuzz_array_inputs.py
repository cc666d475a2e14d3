"""Draws the arguments of an array kernel: views of every kind, on buffers that they may share."""

import math

import numpy as np

from fuzz_array_kernels import Shapes

# Around the widths of vectors, and of unrolled vector loops.
LENGTHS = (0, 1, 1, 2, 2, 3, 3, 4, 5, 7, 8, 9, 16, 17, 31, 33, 64, 67, 130, 259, 321)
MOST_ITEMS = 5000
# Such a temporary is too large for the stack, and gets pages of its own.
LARGE_ITEMS = (20_000, 70_000, 300_000)
MARGIN = 40
SPECIAL = (0.0, -0.0, 1.0, np.inf, -np.inf, np.nan, 1e-40)


def values(rng, dtype, count):
    """Floats differ in magnitude, so that the order of a sum shows."""
    draws = np.random.default_rng(rng.getrandbits(64))
    if dtype.kind == "b":
        return draws.random(count) < rng.choice((0, 0.02, 0.5, 0.5, 1))
    if dtype.kind in "iu":
        # No product overflows 64 bits, where stock's result is undefined.
        most = rng.choice((2, 2**15, 2**15))
        return draws.integers(-most * (dtype.kind == "i"), most, count).astype(dtype)
    count *= 2 if dtype.kind == "c" else 1
    reals = draws.normal(size=count) * 10.0 ** draws.integers(-2, 3, count)
    special = draws.random(count) < rng.choice((0, 0, 0, 0.02, 0.5))
    reals[special] = draws.choice(rng.sample(SPECIAL, rng.randint(2, 4)), special.sum())
    return reals.astype(np.finfo(dtype).dtype).view(dtype)


def full_shape(rng, dimensions):
    shape = [rng.choice(LENGTHS) for _ in range(dimensions)]
    while math.prod(shape) > MOST_ITEMS:
        shape[rng.randrange(dimensions)] = rng.choice(LENGTHS)
    if rng.random() < 0.03 and all(shape):
        axis = rng.randrange(dimensions)
        shape[axis] *= rng.choice(LARGE_ITEMS) // math.prod(shape)
    return shape


def shapes_of(rng, rule, ranks):
    full = full_shape(rng, max(ranks))
    shapes = [full[-rank:] for rank in ranks]
    if rule in (Shapes.ANY, Shapes.INTO_FIRST):
        free = shapes[rule is Shapes.INTO_FIRST :]
        for shape in rng.sample(free, min(len(free), rng.choice((0, 0, 1, 1, 2, 6)))):
            for axis in rng.sample(range(len(shape)), rng.randint(1, len(shape))):
                shape[axis] = 1
    if rule is Shapes.ANY and rng.random() < 0.1:
        shape = rng.choice(shapes)
        axis = rng.randrange(len(shape))
        shape[axis] = abs(shape[axis] + rng.choice((-1, 1)))
    return shapes


def steps_of(rng, shape, layout, choices):
    """Strides in items."""
    axes = list(range(len(shape)))[:: 1 if layout == "F" else -1]
    if layout == "A" and rng.random() < 0.25:
        rng.shuffle(axes)
    steps, span = [0] * len(shape), 1
    for axis in axes:
        step = rng.choice(choices) if layout == "A" else 1
        steps[axis] = step * span
        span *= max(1, abs(step) * shape[axis]) + (rng.choice((0, 0, 1, 3)) if layout == "A" else 0)
        if layout != "A" and shape[axis] == 1 and rng.random() < 0.3:
            steps[axis] = rng.choice((0, -1, 5))  # NumPy still calls that contiguous.
    return steps


class Buffer:
    """Items of one type, perhaps unaligned, and perhaps with a byte between them as in a record."""

    def __init__(self, rng, dtype, count, gap):
        self.pitch = dtype.itemsize + gap
        self.skew = rng.choice((0, 0, 0, rng.randrange(dtype.itemsize)))
        self.bytes = np.zeros(self.skew + count * self.pitch, np.uint8)
        self.items = np.ndarray(count, dtype, self.bytes, self.skew, self.pitch)
        self.items[:] = values(rng, dtype, count)

    def view(self, first, shape, steps):
        strides = [step * self.pitch for step in steps]
        offset = self.skew + first * self.pitch
        return np.ndarray(shape, self.items.dtype, self.bytes, offset, strides)


def reach(shape, steps):
    """How many items a view has before its first one, and after it."""
    ends = [max(0, length - 1) * step for length, step in zip(shape, steps, strict=True)]
    return -sum(end for end in ends if end < 0), sum(end for end in ends if end > 0)


def arrays(rng, rule, specs):
    """A view for each (dtype, rank, layout), and the buffers."""
    is_apart = rule is Shapes.EQUAL_AND_APART
    odd = (1, 1, 1, -1, -1, 2, -2, 3, *(() if is_apart else (0,)))
    choices, sharing = rng.choice(((1,), odd)), 0 if is_apart else rng.choice((0, 0.5, 1))
    shapes = shapes_of(rng, rule, [rank for _, rank, _ in specs])
    steps, groups = [], {}
    for at, (dtype, rank, layout) in enumerate(specs):
        is_twin = at and specs[at - 1][1:] == (rank, layout) and shapes[at - 1] == shapes[at]
        again = is_twin and rng.random() < 0.4
        steps.append(steps[-1] if again else steps_of(rng, shapes[at], layout, choices))
        groups.setdefault((dtype, None if rng.random() < sharing else at), []).append(at)

    views, buffers = [None] * len(specs), []
    for (dtype, _), members in groups.items():
        reaches = [reach(shapes[at], steps[at]) for at in members]
        count = 2 * (max(map(sum, reaches)) + MARGIN)
        has_gaps = all(specs[at][2] == "A" for at in members) and rng.random() < 0.08
        buffers.append(Buffer(rng, dtype, count, int(has_gaps)))
        last, end = MARGIN, MARGIN
        for at, (before, after) in zip(members, reaches, strict=True):
            # The same place, a near one, just touching or not, or anywhere.
            near = last + rng.choice((-1, 1)) * rng.choice((1, 1, 2, 3, 8, 31))
            first = rng.choice((last, near, near, end, end + 1, rng.randrange(count)))
            last = min(max(first, before), count - 1 - after)
            end = last + after
            views[at] = buffers[-1].view(last, shapes[at], steps[at])
    return views, buffers


def slice_of(rng, length, count):
    """It mostly has `count` items."""
    if not count or rng.random() < 0.1:
        return slice(rng.randint(-3, length), rng.randint(-3, length + 1), rng.choice((1, -1, 2)))
    step = rng.choice([step for step in (1, 1, 1, -1, 2, -2, 3) if abs(step) * count <= length])
    span = (count - 1) * abs(step)
    low = rng.choice((0, rng.randrange(length - span)))
    if step > 0:
        return slice(low, low + span + 1, step)
    return slice(low + span, low - 1 if low else -length - 1, step)


def array_spec(word):
    """The dtype, rank and layout, if this word of a signature is an array."""
    dtype, _, form = word.partition(":")
    return (np.dtype(dtype), int(form[0]), form[1]) if form else None


def draw(rng, rule, signature):
    """The arguments, and the buffers under them."""
    words = signature.split()
    views, buffers = arrays(rng, rule, [spec for spec in map(array_spec, words) if spec])
    length = len(views[0])
    count = rng.choice((length, max(0, length - 1), rng.randint(0, length), length // 3))
    arguments = []
    for word in words:
        if array_spec(word):
            arguments.append(views.pop(0))
        elif word == "slice":
            arguments.append(slice_of(rng, length, rng.choice((*[count] * 9, min(1, length)))))
        elif word == "index":
            arguments.append(rng.choice((0, 0, 1, 1, 2, 3)))
        else:
            arguments.append(values(rng, np.dtype(word), 1)[0])
    return arguments, buffers


def describe(arguments, buffers):
    def one(argument):
        for at, buffer in enumerate(buffers):
            if getattr(argument, "base", None) is buffer.bytes:
                offset = argument.ctypes.data - buffer.bytes.ctypes.data
                return f"shape {argument.shape}, strides {argument.strides}, buffer {at} + {offset}"
        return repr(argument)

    return [one(argument) for argument in arguments]
