"""Compile seeded random Numba programs, and compare them with the interpreter.

Freed memory is poisoned and NRT's allocations are counted. A program that fails or leaks is run
again with pruning off, to tell the pruner's faults from Numba's. Exits with 1 on the pruner's.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from fuzz_grammar import program

VERDICT = "verdict: "
WARNING = "refprune: "
WORKER = Path(__file__).with_name("fuzz_worker.py")
BATCH = 500  # Numba never frees compiled code, so a worker must not live for ever.


class Verdict(NamedTuple):
    fault: str | None
    leaks: dict[str, int]


def verdicts(sources, python=sys.executable, **environment):
    """Yields a verdict for each source. A worker that dies costs only the program it was on."""
    done = 0
    while done < len(sources):
        with subprocess.Popen(
            [python, WORKER],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env={**os.environ, "OPENBLAS_NUM_THREADS": "1", **environment},
            text=True,
            errors="replace",
        ) as worker:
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


def blame(pruned, unpruned):
    """Whose fault it is ("pruner", "numba" or None), and what went wrong."""
    if pruned.fault and pruned.fault.startswith(WARNING):
        return "pruner", pruned.fault
    if pruned.fault and unpruned.fault:
        return "numba", f"{pruned.fault}\nAlso fails with pruning off: {unpruned.fault}"
    if pruned.fault:
        return "pruner", f"{pruned.fault}\nRight with pruning off."
    if unpruned.fault:
        return "numba", f"Fails only with pruning off: {unpruned.fault}"
    for n, leaked in pruned.leaks.items():
        if leaked > (usual := unpruned.leaks.get(n, 0)):
            return "pruner", f"n={n}: leaks {leaked} blocks, and {usual} with pruning off."
    return None, ""


def check(seeds, python=sys.executable):
    """Prints each failure and a summary. Returns the failing seeds, by who is to blame."""
    suspects = {}
    first = verdicts([program(seed) for seed in seeds], python)
    for done, (seed, verdict) in enumerate(zip(seeds, first, strict=True), 1):
        if verdict.fault or verdict.leaks:
            suspects[seed] = verdict
        if verdict.fault or done % 25 == 0:
            note = f": seed {seed} fails" if verdict.fault else ""
            print(f"{done}/{len(seeds)}{note}", file=sys.stderr, flush=True)
    failures = {"pruner": [], "numba": []}
    second = verdicts([program(seed) for seed in suspects], python, NUMBA_LLVM_REFPRUNE_FLAGS="0")
    for (seed, pruned), unpruned in zip(suspects.items(), second, strict=True):
        culprit, story = blame(pruned, unpruned)
        if culprit:
            failures[culprit].append(seed)
            print(f"--- seed {seed} ({culprit}): {story}\n{program(seed)}", flush=True)
    print(f"{len(seeds)} programs, {len(suspects)} run again with pruning off")
    for culprit, failed in failures.items():
        print(f"{len(failed)} failed because of {culprit}", *failed)
    return failures


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=500, help="programs to run (default 500)")
    parser.add_argument("--seed", type=int, default=0, help="the first seed (default 0)")
    options = parser.parse_args()
    sys.exit(bool(check(range(options.seed, options.seed + options.count))["pruner"]))
