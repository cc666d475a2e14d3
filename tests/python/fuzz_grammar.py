"""Turns a seed into the source of a small Numba program, `main(n, a0)`.

A program folds what it reads into the checksum `s`, and the bits of `n` steer its branches.
Numba drops a variable after its last use, so owners die early without any `del`. Some programs
read memory after that, as real ones do, and are right only by luck, or not at all. Some have a
second entry, `cached(n, a0)`, which runs first and is kept in Numba's cache.

In a template, `$K` is any expression of kind K, `@K` and `%K` are two variables of that kind, and
`!K` is a new one. `$c` is a condition, `$k` a number, `$d` a recursion depth and `$z` a length,
from a few bytes to over a kilobyte. `...` is a nested block, and `read X` adds X to the checksum.
A template applies when the program has all its kinds.
"""

import random
import re
from collections import Counter
from typing import NamedTuple

# A array       P pair of arrays  O optional array  T string     L typed list   R reflected list
# D int dict    E string dict     S reflected set   U typed set  B jitclass     C structref
# N jitclass that holds a B and an R                M reflected list of B
# Q array of records
# Hashed strings are the slowest to compile, so they are the rarest.
THEMES = [
    *6 * ["", "R"],
    *3 * ["L", "D", "B", "C", "P", "Q", "T"],
    *2 * ["O", "BRN", "BM"],
    *["TE", "TS", "TU"],
]

BUILD = {
    "A": "fresh($k)",
    "P": "($A, $A)",
    "O": "maybe($A, $c)",
    "T": "word($k)",
    "L": "typed_list($A, $A)",
    "R": "[$A, $A]",
    "D": "int_dict($A, $A)",
    "E": "str_dict($T, $A)",
    "S": "{$T, $T}",
    "U": "typed_set($T)",
    "B": "Box($A)",
    "C": "Record($A, $k)",
    "N": "Shelf($B, $R)",
    "M": "[$B, $B]",
    "Q": "points($k)",
}
# New objects that might live in the frame: of a constant size, or of one known at run time.
TEMPORARY = {
    "A": [
        "np.array([$k, s, $k])",
        "np.array([[$k, s], [$k, $k]])[n & 1]",
        "np.zeros(3, np.int64)",
        "np.full($z, $k)",
        "np.arange($z)",
        "sized($k, $z)",
        "sized($k, $z)[n >> 2:]",
        "($A + ($k))",
        "(@A * 3 - @A[0] & 0xFFFF)",
        "$A.copy()",
        "$A[::-1].copy()",
        "stepped($A, $k)",
        "stepped($A, $k)",
        "fresh_or_same($A, $k)",
        "with_a_view($A, $k)[n & 1]",
        "deep_stepped($A, $d)",
        "np.cumsum($A)",
        "np.sort($A)",
        "np.concatenate(($A, $A))[-5:]",
    ],
    "P": ["with_a_view($A, $k)"],
    "T": ["(word($k) * ($z))", "(word($k) + $T)[:9]", "(@T + ' ')[:-1]", "(' ' + $T).strip()"],
}


def each(kinds, *templates):
    return [template.replace("?", kind) for kind in kinds for template in templates]


DERIVE = {kind: each(kind, "($? if $c else $?)") for kind in BUILD}
for kind in "ATLRB":
    DERIVE[kind] += each(kind, "same($?)", "pick($?, $?, $c)")
DERIVE["A"] += [
    "(@A if $c else %A)",
    "@A[len(@A) >> 1:]",
    "$A[:2]",
    "deep_pick($A, $A, $d)",
    "checked($A, $c and $c)",
    *each("P", "$?[0]", "@?[1]"),
    *each("LR", "@?[0]", "$?[-1]", "head($?)", "next(iter(@?))"),
    *each("D", "@?[0]", "$?[0]", "head($?)", "@?.get(1, $A)", "@?.pop(1, $A)"),
    *each("E", "@?.get($T, $A)", "@?.pop($T, $A)"),
    *each("BC", "@?.data", "$?.data", "data_of($?)"),
    "@B.exchange($A)",
]
DERIVE["O"] += ["@D.get(1)"]
DERIVE["T"] += ["@T[len(@T) >> 1:]", "(@T + %T)[-2:]"]
DERIVE["B"] += ["$N.box", "@N.box", "$M[0]", "@M[-1]"]
DERIVE["Q"] += ["@Q.copy()", "ranked($Q)[0]", "@Q[:2]"]
DERIVE["R"] += ["$N.items", "@R[:]"]

READ = {
    "A": ["read @A[0]", "read @A[0]", "read @A[-1]", "read deep_sum(@A, $d)", "read @A.sum()"],
    "Q": ["read @Q[1]['x']", "read norm(@Q[0]) + len(@Q)"],
    "P": ["read @P[0][0] + @P[1][0]"],
    "O": ["if @O is not None:\n    read @O[0]"],
    "T": ["read ord(@T[0])", "read ord(@T[-1]) + len(@T)"],
    "N": ["read @N.box.data[0] + @N.items[0][0]"],
    "M": ["read @M[0].data[0]"],
    **{kind: each(kind, "read @?[0][0]", "read len(@?)") for kind in "LRD"},
    **{kind: each(kind, "read len(@?)", "read int($T in @?)") for kind in "ESU"},
    **{kind: each(kind, "read @?.data[0]") for kind in "BC"},
}

# What may free an item of its container.
REPLACE = [
    *each("LRD", "@?[0] = $A", "put(@?, $A)", "deep_put(@?, $d)"),
    *each("LRD", "put_then_raise(@?, $A, $c)"),
    *each("LR", "@?[0], @?[-1] = @?[-1], @?[0]"),
    "if len(@L) > 1:\n    del @L[0]",
    "@R.reverse()\nif len(@R) > 1:\n    @R.pop()",
    "@D[1] = @D.pop(0)\n@D[0] = @D[1] = $A",
    "@E.pop($T, $A)",
    *each("N", "@?.box = $B", "@?.box.data = $A", "@?.items = $R"),
    *each("M", "@?[0] = $B", "put_data(@?[0], $A)"),
    *each("BC", "@?.data = $A", "put_data(@?, $A)", "deep_put_data(@?, $d)"),
    *each("BC", "deep_set_data(@?, @A, $d)"),
    *each("APLRDEBCNM", "@? = $?"),
]
# What moves a list's items, or drops some.
MOVE = [
    *each("LR", "if len(@?) > 1:\n    @A = @?.pop(0)\n@?.append($A)"),
    *each("LR", "@?.insert(n & 1, $A)  # resizes", "del @?[1 : 2 + (n & 1)]\n@?.append($A)"),
    *each("LR", "t = $A\n@?.clear()\n@?.append(t)"),
    "@R[n & 1 : 1] = [$A, $A]  # resizes",
    "@R[: n & 3] = [$A]  # resizes",
    "t = $A\n@R *= n & 1\n@R.append(t)",
]
SIMPLE = [
    *each(BUILD, "!? = $?", "@? = $?"),
    *each("ATLRB", "@?, %? = %?, @?", "!? = @? if $c else %?"),
    *each("LR", "@?.append($A)", "if len(@?) > 1:\n    @A = @?.pop()"),
    *MOVE,
    *each("LRD", "read put_then_read(@?, @?[0], $d)"),
    *each("SU", "@?.add($T)", "@?.discard($T)"),
    *REPLACE,
    "!A = $A",
    "@A[0] = s & 255",
    "!A, @A = $P",
    "@D[1] = $A  # resizes",
    "@A = @D[1]",
    "@A = @D.pop(1)",
    "del @D[1]",
    "@E[$T] = $A  # resizes",
    *each("LRD", "@?[0] = @?[0]"),
    *each("BC", "@?.data = @?.data"),
    "@Q[0]['y'] = s & 255\nread len(@Q)",
]
# Loops in which objects from one site are alive together, or are rarely kept.
CARRY = [
    "for i in range($d):\n    @A = stepped(@A, i)\nread @A[0]",
    "for i in range(n):\n    @A, %A = %A, stepped(@A, i)\nread @A[0] + %A[-1]",
    "for i in range(n & 7):\n    @A, %A = @A[len(@A) >> 1:] + i, @A\nread @A[0] + %A[-1]",
    "!A = $A\nfor i in range(n & 7):\n    @A, %A, !A = %A, !A, $A\n    read @A[-1] + %A[0]",
    "for i in range(n):\n    @P = @P[1], stepped(@P[0], i)\nread @P[0][0]",
    "for i in range(n & 7):\n    @T, %T = %T, (@T + word(i))[-3:]\nread ord(@T[0])",
    *(
        f"for i in range(n):\n    t = $A\n    read t[-1]\n    if i % 7 == 2:\n        {keep}"
        for keep in ("@A = t", "@A = t[:1]", "@B.data = t", "@D[0] = t", *each("LR", "@?[0] = t"))
    ),
]
# A use of memory that Numba may put after the decref of its owner.
LATE_USE = [
    "read ranked($Q)[0][1]['x']",
    "q, k = ranked($Q)\nread norm(q[k])",
    "q, k = ranked($Q)\nv = q[k]\nv['y'] = s\nread v['x'] + v['y']",
    "v = $Q[1:][0]\nread v['y']",
    "read peek(@A.ctypes.data)",
    "t, u = with_a_view($A, $k)\nread peek(u.ctypes.data) + len(t)",
    "t = stepped($A, $k)[:1]\nread load_word(t.ctypes.data)",
    "t, u = with_a_view($A, $k)\nmemmove(@A.ctypes.data, u.ctypes.data, 8)\nread @A[0]",
    "@R[:] = @R\nread @R[0][0]",
    "assign(@R, @R)\nread @R[-1][0]",
]
RAISE = [
    "if $c and $c:\n    raise ValueError('raised')",
    "if $c and $c:\n    raise KeyError(@T)",
    "if $c and $c:\n    raise ValueError('holding', @A)",
    "read deep_checked($A, $d, $c and $c)",
    "read len($A[:1 + 8 // (n & 7)])",
]
COMPOUND = [
    "if $c:\n    ...",
    "if $c:\n    ...\nelse:\n    ...",
    "for i in range($d):\n    ...",
    "for i in range($d):\n    ...\n    if $c:\n        break\n    ...",
    "for i in range($d):\n    read i",
    "try:\n    ...\nexcept Exception:\n    ...",
    "try:\n    ...\n    checked(@A, $c)\n    ...\nexcept Exception:\n    read 1",
    "try:\n    ...\n    if $c:\n        raise ValueError('caught')\nexcept Exception:\n    ...",
    "for !A in arrays($k):\n    ...",
    *each("LRP", "for !A in $?:\n    ..."),
    "for !A in @D.values():\n    ...",
    "for !T, !A in @E.items():\n    ...",
    *each("SU", "for !T in @?:\n    s += ord(!T[0])"),
]
# Uses of a generator `G`. None steps one that another generator has taken, since Numba copies it.
CONSUME = [
    "for !A in G:\n    ...",
    "for !A in G:\n    ...\n    if $c:\n        break",
    "for !A in passed_on(G):\n    ...\n    if $c:\n        break",
    "for i, !A in enumerate(G):\n    read i\n    ...",
    "for !A, t in zip(G, arrays($k)):\n    read t[0]\n    ...",
    "for t, !A in zip(arrays($k), G):\n    read t[0]\n    ...",
    "for !A in map(same, G):\n    ...",
    "for !A in filter(starts_odd, G):\n    ...",
    "g = G\nread first_of(g)[0]\nif $c:\n    read first_of(g)[-1]",
    "g = G\ntry:\n    read last_of(g)\nexcept Exception:\n    read 3\nread last_of(g)",
    "read len(list(G))",
]
# An array that only `@?` and `%?` may be keeping alive.
BORROW = [
    *each("A", "(@? if $c else %?)", "pick(@?, %?, $c)", "@?[:2]", "deep_pick(@?, %?, $d)"),
    *each("PLRD", "@?[0]", "@?[0]", "(@? if $c else %?)[0]"),
    *each("LRD", "head(@?)"),
    *each("LR", "next(iter(@?))"),
    *each("BC", "@?.data", "@?.data[:2]", "data_of(@?)"),
    "@D.get(1, @A)",
    "@E.get($T, @A)",
    "@N.box.data",
    "@M[0].data",
]
# A last use of an owner that needs no refop of its own.
GLANCE = {
    **{kind: f"read len(@{kind})" for kind in "ALRDEM"},
    **{kind: f"read @{kind}.tag" for kind in "BCN"},
    "P": "read len(@P[1])",
}
# Branches that release nothing, which separate an incref from its decref.
GAP = [
    "for i in range(n):\n    s ^= s >> 3",
    "while s > 99:\n    s = s * 3 >> 2",
    "for i in range(n):\n    s ^= s >> 3\nif n == 29:\n    raise ValueError('gap')",
]
AROUND = ["if $c:", "for i in range($d):", "try:"]

HOLE = re.compile(r"[$@%!][A-Z]|\$[ckdz]")
# Python and Numba disagree on a container that changes size while a loop runs over it.
RESIZES = ("append", "pop", "del ", "add", "discard", "resizes")
# What the body of a prange cannot do: leave early, or write to an array that others read.
SERIAL = ("raise", "checked", "try:", "break", "] =", "memmove", "8 //", "arrays(")


class Style(NamedTuple):
    """What a program is made of, and how often an object is a temporary."""

    kinds: str
    temporaries: float
    late_uses: bool
    random_numbers: bool


def indent(lines):
    return ["    " + line for line in lines]


class Function:
    """Writes one function body. `scope` lists the variables that are surely bound."""

    def __init__(self, rng, style, parameters, extra=()):
        self.rng, self.style, self.extra = rng, style, list(extra)
        self.scope = list(parameters)
        self.count = len(parameters)
        self.banned = ()
        self.tried = False  # Numba often misses the handler of a function's second `try`.

    def choose(self, templates):
        """A template that applies here, most likely one that uses a container."""
        usable = Counter()
        for template in templates:
            kinds = {hole[1] for hole in HOLE.findall(template) if hole[1].isupper()}
            banned = any(word in template for word in self.banned)
            if (
                kinds <= set(self.style.kinds)
                and not banned
                and not (self.tried and "try:" in template)
            ):
                usable[template] += 2 if kinds - {"A"} else 1
        return self.rng.choices(list(usable), list(usable.values()))[0]

    def name(self, kind):
        self.count += 1
        return f"{kind.lower()}{self.count - 1}"

    def variable(self, kind, before, other=None):
        """A bound variable, which a line added to `before` defines if there is none."""
        names = [name for name in self.scope if name[0] == kind.lower() and name != other]
        if names:
            return self.rng.choice(names[-3:])
        value, name = self.fill(BUILD[kind], before, 2), self.name(kind)
        before.append(f"{name} = {value}")
        self.scope.append(name)
        return name

    def expression(self, kind, before, depth):
        rng = self.rng
        if kind == "c":
            if self.style.random_numbers and rng.random() < 0.4:
                return "np.random.random() < 0.5"
            bit = rng.choice([1, 2, 4, 8, 16])
            return rng.choice([f"n & {bit} > 0", f"n & {bit} == 0", f"n > {bit}", "s & 1 > 0"])
        if kind == "k":  # Never a literal, for which Numba would compile the callee again.
            return f"n + {rng.randrange(40)}"
        if kind == "d":
            return rng.choice(["n & 3", "n >> 3"])
        if kind == "z":
            return rng.choice(["1 + (n >> 2)", "1 + 5 * n", "56 + n"])
        if depth < 2 and kind in TEMPORARY and rng.random() < self.style.temporaries:
            return self.fill(self.choose(TEMPORARY[kind]), before, depth + 1)
        roll = rng.random()
        if depth < 2 and roll < (0.45, 0.1)[depth]:
            return self.fill(self.choose(DERIVE[kind]), before, depth + 1)
        if roll > (0.55 if kind in "AT" else 0.8):
            return self.fill(BUILD[kind], before, depth + 1)
        return self.variable(kind, before)

    def fill(self, text, before, depth=0, bound=None):
        bound = {} if bound is None else bound

        def replace(match):
            hole = match[0]
            sigil, kind = hole
            if sigil == "$":
                return self.expression(kind, before, depth)
            if hole not in bound:
                other = bound.get("@" + kind)
                bound[hole] = (
                    self.name(kind) if sigil == "!" else self.variable(kind, before, other)
                )
            return bound[hole]

        return HOLE.sub(replace, text)

    def statement(self, template, depth=0, bound=None):
        before, lines, bound = [], [], {} if bound is None else bound
        self.tried |= "try:" in template
        text = self.fill(template, before, 0, bound).replace("  # resizes", "")
        new = [name for hole, name in bound.items() if hole[0] == "!"]
        for line in text.splitlines():
            if line.strip() == "...":
                outer = self.scope, self.banned
                self.scope = self.scope + new
                self.banned += RESIZES if template.startswith("for !") else ()
                lines += indent(self.block(1, depth + 1) + self.reads(new))
                self.scope, self.banned = outer
            else:
                lines.append(re.sub(r"read (.*)", r"s = 31 * s + \1 & 0xFFFFFF", line))
        if not template.startswith("for"):
            self.scope += new
        return before + lines

    def reads(self, names):
        lines = []
        for name in names:
            kind = name[0].upper()
            lines += self.statement(self.choose(READ[kind]), bound={"@" + kind: name})
        return lines

    def borrow(self):
        """Lines that build new owners, an expression for their array, and the owners by hole."""
        template = self.choose(BORROW)
        lines, owners = [], {}
        for hole in dict.fromkeys(re.findall(r"[@%][A-Z]", template)):
            outer, self.scope = self.scope, []
            owners[hole] = self.variable(hole[1], lines)
            self.scope = outer
        return lines, self.fill(template, lines, 2, owners), owners

    def outlive(self, depth):
        """Borrow an array, replace it in its owner or use that for the last time, then read it."""
        lines, array, owners = self.borrow()
        rng, name, hole = self.rng, self.name("A"), next(iter(owners))
        lines += [f"{name} = {array}"]
        if rng.random() < 0.7:
            lines += rng.choice(GAP).splitlines()
        if rng.random() < 0.2:
            lines += self.block(1, depth)
        if rng.random() < 0.5:
            template = self.choose([template for template in REPLACE if hole in template])
            if rng.random() < 0.5:
                header = self.choose(AROUND)
                template = "\n".join([header, *indent(template.splitlines())])
                template += "\nexcept Exception:\n    read 2" * (header == "try:")
            lines += self.statement(template, depth, dict(owners))
        for hole, owner in owners.items():
            lines += self.statement(GLANCE[hole[1]], depth, {"@" + hole[1]: owner})
        if rng.random() < 0.3:
            self.scope += [*owners.values(), name]
        return lines + self.reads([name])

    def block(self, size, depth=0):
        lines = []
        for _ in range(size):
            roll = self.rng.random()
            if roll < (0.4, 0.15, 0)[depth]:
                lines += self.statement(self.choose(COMPOUND), depth)
            elif roll > 0.88 and "raise" not in self.banned:
                lines += self.statement(self.choose(RAISE + self.extra), depth)
            elif self.rng.random() < self.style.temporaries / 2:
                lines += self.statement(self.choose(CARRY), depth)
            elif roll > 0.82 and "raise" not in self.banned:
                lines += self.outlive(2)
            else:
                lines += self.statement(self.choose(SIMPLE), depth)
        return lines

    def late_use(self):
        return self.statement(self.choose(LATE_USE)) if self.style.late_uses else []

    def finish(self, header, lines, last):
        """The definition, which reads some of its variables before its `last` statement."""
        survivors = [name for name in self.scope if self.rng.random() < 0.6]
        self.rng.shuffle(survivors)
        lines = lines + self.reads(survivors[:2]) + self.statement(last)
        return "\n".join(["@njit", f"def {header}:", *indent(lines)]) + "\n"


def callee(rng, main):
    """A function that is lent an array and its owner, and the lines of `main` that call it."""
    call, array, owners = main.borrow()
    hole, owner = next(iter(owners.items()))
    other = f"{owner[0]}1"
    call += main.statement(f"s, !A = callee($d, n, s, {array}, {owner})")
    function = Function(rng, main.style, ["a0", other], ["if $c:\n    return s, $A"])
    lines = []
    if rng.random() < 0.4:
        lines += function.statement("if depth == 0:\n    return s, @A")
        lines += function.statement(f"s, !A = callee(depth - 1, n, s, $A, {hole})")
    lines += function.block(1) + function.statement(function.choose(REPLACE))
    return function.finish(f"callee(depth, n, s, a0, {other})", lines, "return s, $A"), call


def generator(rng, main):
    """A generator of arrays, which may raise, and a use of it."""
    lent = ["a0"] if rng.random() < 0.7 else []
    function = Function(rng, main.style, lent)
    lines = ["s = n", *function.statement("!A = $A"), *function.statement("yield $A")]
    lines += function.block(1, 2) + function.statement(function.choose([*RAISE, "yield @A"]))
    lines += function.statement("for i in range($d):\n    @A = $A\n    yield $A")
    source = function.finish(f"produce({', '.join(['n', *lent])})", lines, "yield $A")
    use = main.choose(CONSUME).replace("G", f"produce(n{', $A' * len(lent)})")
    return source, main.statement(use, 1)


def parallel(rng, main):
    """A function with temporaries in the body of a prange, and a call of it."""
    body = Function(rng, Style("A", 0.6, False, False), ["a0"])
    body.banned = SERIAL
    lines = ["s = np.int64(j)", "a0 = shared[:]", *body.statement("!A = $A"), *body.block(1, 1)]
    lines += [*body.reads(body.scope[-2:]), "total += s"]
    loop = ["total = 0", "for j in prange(1 + (n & 3)):", *indent(lines), "return total"]
    source = "\n".join(["@njit_parallel", "def spread(n, shared):", *indent(loop)]) + "\n"
    return source, main.statement("read spread(n, $A)")


def closures(rng, main):
    """Two functions from one factory, and the lines of `main` that call the second.

    Their symbols differ only in a number that each process counts up from the same start.
    """
    call, array, owners = main.borrow()
    hole, owner = next(iter(owners.items()))
    call += main.statement(f"s = second(n, s, {array}, {owner})")
    other = f"{owner[0]}1"
    function = Function(rng, main.style, ["a0", other])
    lines = ["s += k", *function.block(1), *function.statement(function.choose(REPLACE))]
    step = function.finish(f"step(n, s, a0, {other})", lines, "return s")
    factory = ["def factory(k):", *indent([*step.splitlines(), "return step"]), "", ""]
    return "\n".join([*factory, "first, second = factory(1), factory(2)", ""]), call


def program(seed):
    rng = random.Random(seed)
    helper = rng.choices([None, callee, generator, parallel, closures], [50, 16, 20, 4, 10])[0]
    # Numba cannot cache every kind.
    themes = ["", "R", "R", "P"] if helper is closures else THEMES
    kinds = "A" + "".join(rng.sample(themes, rng.choice([1, 1, 1, 2])))
    style = Style(
        kinds,
        temporaries=rng.choice([0, 0.25, 0.5]),
        late_uses=rng.random() < (0.7 if "Q" in kinds else 0.15),
        random_numbers=rng.random() < 0.15,
    )
    main = Function(rng, style, ["a0"], ["if $c and $c:\n    return s"])
    sources, lines = [], [*["np.random.seed(n)"] * style.random_numbers, "s = n", *main.block(1)]
    if helper:
        source, call = helper(rng, main)
        sources.append(source)
        lines += call
    elif rng.random() < style.temporaries:
        lines += main.statement(main.choose(CARRY)) + main.block(1)
    else:
        lines += main.outlive(0) + main.block(1)
    entry = main.finish("main(n, a0)", lines + main.late_use(), "return s")
    if helper is closures:
        twin = entry.replace("@njit\ndef main", "@njit_cached\ndef cached")
        sources.append(twin.replace("second(", "first("))
    return "\n\n".join([*sources, entry])
