"""Compile seeded random Numba programs, and compare them with the interpreter and with stock.

Freed memory is poisoned and NRT's allocations are counted. A program that fails or leaks is run
again on stock llvmlite. It counts against the pruner if it is right there, or leaks less there.
One that fails on stock too still counts if it is right with pruning off.
The exit status says if any does.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

sys.path.append(str(Path(__file__).resolve().parents[2] / "bench"))

from fuzz_grammar import program
from support import cli
from support.sides import MODES, POISONED_HEAP, STOCK, Side

VERDICT = "verdict: "
WARNING = "refprune: "
NOT_COMPILED = "does not compile"
WORKER = Path(__file__).resolve().with_name("fuzz_worker.py")
BATCH = 500  # Numba never frees compiled code, so a worker must not live for ever.
UNPRUNED = {"NUMBA_LLVM_REFPRUNE_FLAGS": "0"}
# The log of freed blocks serves one thread at a time, and only this pool survives a fork.
ONE_THREAD = {"NUMBA_NUM_THREADS": "1", "NUMBA_THREADING_LAYER": "workqueue"}


class Verdict(NamedTuple):
    fault: str | None
    leaks: dict[str, int]


def verdicts(sources, side, **variables):
    """Yields a verdict for each source. A worker that dies costs only the program it was on."""
    done = 0
    while done < len(sources):
        with (
            tempfile.TemporaryDirectory() as folder,
            subprocess.Popen(
                [side.python, WORKER],
                cwd=folder,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                env=side.environment(folder) | POISONED_HEAP | ONE_THREAD | variables,
                text=True,
                errors="replace",
            ) as worker,
        ):
            end = min(done + BATCH, len(sources))
            json.dump(sources[done:end], worker.stdin)
            worker.stdin.close()
            noise = []
            for line in worker.stdout:
                if not line.startswith(VERDICT):
                    noise.append(line)
                    continue
                fault, leaks = json.loads(line.removeprefix(VERDICT))
                warnings = "".join(text for text in noise if text.startswith(WARNING))
                yield Verdict(warnings or fault, leaks)
                done, noise = done + 1, []
        if done < end:
            if worker.returncode == 1:  # An exception in the worker itself, not a crash.
                raise RuntimeError(f"the worker failed on\n{sources[done]}\n{''.join(noise)}")
            yield Verdict(f"compiler died with status {worker.returncode}\n{''.join(noise)}", {})
            done += 1


def charge(ours, stock, unpruned=None):
    """What counts against the pruner, if anything. `unpruned` is needed if both others fail."""
    if ours.fault:
        if ours.fault.startswith(WARNING):
            return ours.fault
        if not stock.fault:
            return f"{ours.fault}\nRight on stock."
        return None if unpruned.fault else f"{ours.fault}\nRight with pruning off."
    # A program that stock miscompiles may free too much there.
    for n, leaked in () if stock.fault else ours.leaks.items():
        if leaked > (usual := stock.leaks.get(n, 0)):
            return f"n={n}: leaks {leaked} blocks, and {usual} on stock."
    return None


def judge_all(seeds, side, **variables):
    judged = {}
    found = verdicts([program(seed) for seed in seeds], side, **variables)
    for seed, verdict in zip(seeds, found, strict=True):
        judged[seed] = verdict
        if verdict.fault or len(judged) % 25 == 0:
            note = f": seed {seed}: {verdict.fault.splitlines()[0]:.100}" if verdict.fault else ""
            cli.progress(
                f"{side.name}{' unpruned' * bool(variables)}, {len(judged)}/{len(seeds)}{note}"
            )
    return judged


def check(seeds, mode="flow"):
    """Prints each charge and a summary. Returns the seeds in each of the summary's classes."""
    ours = judge_all(seeds, Side(mode))
    stock = judge_all([seed for seed in seeds if ours[seed].fault or ours[seed].leaks], STOCK)
    doubtful = [seed for seed in stock if ours[seed].fault and stock[seed].fault]
    unpruned = judge_all(doubtful, STOCK, **UNPRUNED)
    charges = {seed: charge(ours[seed], stock[seed], unpruned.get(seed)) for seed in stock}
    for seed, story in charges.items():
        if story:
            print(f"--- seed {seed}: {story}\n{program(seed)}", flush=True)
    excused = [seed for seed in doubtful if not charges[seed]]
    broken = [seed for seed in excused if stock[seed].fault.startswith(NOT_COMPILED)]
    classes = {
        "count against the pruner": [seed for seed in charges if charges[seed]],
        "are wrong on stock and with pruning off too": [s for s in excused if s not in broken],
        "do not compile": broken,
        "still leak": [seed for seed in seeds if ours[seed].leaks and not ours[seed].fault],
    }
    print(f"{len(seeds)} programs in {mode} mode, {len(stock)} of them run on stock too")
    for label, members in classes.items():
        print(f"{len(members)} {label}{':' * bool(members)}", *members)
    return classes


def main(description, program, check):
    """The command of a fuzzer that draws whole programs."""
    parser = cli.parser(description)
    cli.add_seeds(parser, 500, "programs to run")
    usual = os.environ.get("REFPRUNE_MODE", "").strip() or "flow"
    parser.add_argument(
        "--mode", type=cli.word, choices=MODES, default=usual, help="(REFPRUNE_MODE)"
    )
    parser.add_argument("--show", action="store_true", help="print the programs instead")
    options = parser.parse_args()
    seeds = cli.seeds(options)
    if options.show:
        print(*(f"# seed {seed}\n{program(seed)}" for seed in seeds), sep="\n")
    else:
        sys.exit(bool(check(seeds, options.mode)["count against the pruner"]))


if __name__ == "__main__":
    main(__doc__, program, check)
