"""Seeded random functions that reach the corners of the four rules. They need not be balanced.

A function is grown from regions (pairs, forks, loops, long chains), so that the rules have
something to find, and is then disturbed by stray edges and refops, so that they nearly do.
"""

import random
from dataclasses import dataclass, field

POINTERS = ("%p", "%p", "%q", "%r")
RAISE = "store ptr null, ptr %excinfo, !numba_exception_output !0"
STRAYS = (
    *(f"call void @NRT_{op}ref(ptr {p})" for op in ("inc", "dec") for p in (*POINTERS, "null")),
    "call void @opaque(ptr %p)",
    RAISE,
    "store ptr null, ptr %excinfo",
    "store ptr null, ptr %retptr, !numba_exception_output !0",
)


@dataclass(eq=False)
class Block:
    body: list[str] = field(default_factory=list)
    successors: list["Block"] = field(default_factory=list)
    end: str = "ret i32 0"


class Generator:
    def __init__(self, seed: int) -> None:
        self.rng = random.Random(seed)
        self.blocks = [Block()]

    def after(self, block: Block) -> Block:
        self.blocks.append(Block())
        block.successors.append(self.blocks[-1])
        return self.blocks[-1]

    def fork(self, block: Block) -> list[Block]:
        return [self.after(block) for _ in range(self.rng.choice((2, 2, 2, 3, 4)))]

    def join(self, blocks: list[Block]) -> Block:
        tail = self.after(blocks[0])
        for block in blocks[1:]:
            block.successors.append(tail)
        return tail

    def region(self, block: Block, depth: int) -> Block:
        """Grow a region from `block`, and return the block in which it ends."""
        if depth == 0:
            return block
        kinds = (self.pair, self.fanout, self.branch, self.loop, self.side_exit, self.chain)
        for kind in self.rng.choices(kinds, (5, 3, 2, 2, 4, 1), k=self.rng.choice((0, 1, 1, 2))):
            block = kind(block, depth - 1)
        return block

    def pair(self, block: Block, depth: int) -> Block:
        pointer = self.rng.choice(POINTERS)
        block.body.append(f"call void @NRT_incref(ptr {pointer})")
        block = self.region(block, depth)
        block.body.append(f"call void @NRT_decref(ptr {pointer})")
        return block

    def fanout(self, block: Block, depth: int) -> Block:
        pointer = self.rng.choice(POINTERS)
        block.body.append(f"call void @NRT_incref(ptr {pointer})")
        arms = [self.region(arm, depth) for arm in self.fork(self.region(block, depth))]
        for arm in arms:
            arm.body.append(f"call void @NRT_decref(ptr {pointer})")
        return self.join(arms[: self.rng.randint(1, len(arms))])

    def branch(self, block: Block, depth: int) -> Block:
        return self.join([self.region(arm, depth) for arm in self.fork(block)])

    def loop(self, block: Block, depth: int) -> Block:
        head = self.after(block)
        latch = self.region(head, depth)
        latch.successors.append(head)
        # An infinite loop leaves the rest of the region unreachable.
        return self.after(latch if self.rng.random() < 0.85 else Block())

    def side_exit(self, block: Block, _depth: int) -> Block:
        way_out = self.after(block)
        if self.rng.random() < 0.85:
            way_out.body.append(RAISE)
        way_out.end = self.rng.choice(("ret i32 1", "ret i32 1", "unreachable"))
        return self.after(block)

    def chain(self, block: Block, _depth: int) -> Block:
        """Often about as long as the fanout rule's limit on depth."""
        for _ in range(self.rng.choice((1, 2, 11, 12, 13, 14))):
            block = self.after(block)
        return block

    def disturb(self) -> None:
        rng, blocks = self.rng, self.blocks
        for _ in range(rng.choice((0, 0, 1, 3))):
            self.after(Block())
        for _ in range(rng.choice((0, 0, 1, 2, len(blocks) // 2))):
            rng.choice(blocks).successors.append(rng.choice(blocks[1:]))
        for _ in range(rng.choice((0, 1, 2, 4, len(blocks)))):
            body = rng.choice(blocks).body
            body.insert(rng.randint(0, len(body)), rng.choice(STRAYS))
        for block in blocks:
            if block.successors and rng.random() < 0.05:
                block.successors.append(rng.choice(block.successors))
            rng.shuffle(block.successors)
        if rng.random() < 0.5:
            blocks[1:] = rng.sample(blocks[1:], len(blocks) - 1)


def terminator(labels: list[str]) -> str:
    if len(labels) <= 2:
        return f"br {'i1 %c, ' if len(labels) == 2 else ''}{', '.join(labels)}"
    cases = " ".join(f"i32 {i}, {label}" for i, label in enumerate(labels[1:]))
    return f"switch i32 %k, {labels[0]} [ {cases} ]"


def random_module(seed: int) -> str:
    generator = Generator(seed)
    block = generator.after(generator.blocks[0])
    for _ in range(generator.rng.randint(1, 3)):
        block = generator.region(block, generator.rng.randint(2, 4))
    generator.disturb()
    number = {block: i for i, block in enumerate(generator.blocks)}
    lines = [
        *(f"declare void @{name}(ptr)" for name in ("NRT_incref", "NRT_decref", "opaque")),
        "define i32 @f(ptr %retptr, ptr %excinfo, ptr %p, ptr %q, ptr %r, i1 %c, i32 %k) {",
    ]
    for block, i in number.items():
        labels = [f"label %b{number[successor]}" for successor in block.successors]
        end = terminator(labels) if labels else block.end
        lines += [f"b{i}:", *(f"  {line}" for line in (*block.body, end))]
    return "\n".join([*lines, "}", "!0 = !{i1 true}", ""])
