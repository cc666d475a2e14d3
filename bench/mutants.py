"""Break each safety condition of the passes in turn, and see who notices.

A copy of the crate is patched so that a variable picks the broken condition, and built once. The
oracle then runs its written cases and its generated code, with the checker on and with it off.
With the checker on, the only complaint must be a rejected plan. With it off, the oracle must see
wrong behaviour. The exit status is 1 if a mutant escapes either.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from support import cli
from support.sides import BUILD, ROOT

COPY = BUILD / "mutants"
EDGES, SITES = "counts/analysis/edges.rs", "counts/analysis/sites.rs"
ANCHORS, BACKWARD, DOOMED, FORWARD, HOLDINGS = (
    f"counts/analysis/owned/{name}.rs"
    for name in ("anchors", "backward", "doomed", "forward", "holdings")
)
CLEANUP, FLOW, SAFETY, SPLIT = (
    f"counts/passes/{name}.rs" for name in ("cleanup", "flow", "pairing/safety", "split")
)
DELAY, ESCAPE, TEMPORARIES = "stock/delay/plan.rs", "frames/escape.rs", "frames/temporaries.rs"

# name: (file, an expression or an arm of a match in it, what stands there instead)
MUTANTS = {
    "calls-never-release": (SITES, "op == Op::Release", "false"),
    "decrefs-never-release": (SITES, "function.values.may_lower(released, value)", "false"),
    "decrefs-not-delayed": (SITES, "(span.start..last).any(", None),
    "last-reference-is-spare": (HOLDINGS, "holdings.is_anchored(value)", "true"),
    "no-forward-count": (HOLDINGS, "acquired(values, &forward, value)", "due"),
    "no-backward-count": (BACKWARD, "due.bump(value, -1)", "()"),
    "stores-take-nothing": (FORWARD, "value != NULL", "matches!(op, Op::Decref(_))"),
    "webs-owe-nothing": (
        FORWARD,
        "held.counts.get(value) - debt",
        "held.counts.get(value) - debt * i32::from(values.is_lone(value))",
    ),
    "debts-are-never-repaid": (HOLDINGS, "ownership.repaying.contains(web)", "false"),
    "phis-copy-references": (FORWARD, "held.counts.add(each.from, -count)", "()"),
    "anchors-need-no-owner": (HOLDINGS, "anchors.iter().all(holds)", "true"),
    "anchors-may-be-newer": (ANCHORS, "sound.then_some(found)", "Some(found)"),
    "decrefs-need-no-supply": (FLOW, "deficits.get(value) > 0", "true"),
    "edges-need-no-supply": (FLOW, "count.min(supply.get(source))", "count"),
    "phis-share-a-supply": (FLOW, "supply.add(source, -covered)", "()"),
    "no-paybacks": (EDGES, "self.found.paybacks.extend((0..count).map(|_| (id, value)))", "()"),
    "forgive-normal-exits": (EDGES, "edge.fails", "true"),
    "forgive-escapes": (EDGES, "values.web(value).escaped", "false"),
    "forgive-unacquired": (EDGES, "acquired(values, held, value) >= count", "true"),
    "forgive-before-decref": (EDGES, "ending.released.contains(&key)", "false"),
    "forgive-before-call": (EDGES, "Op::Release => return None", None),
    "forgive-before-use": (EDGES, "event.inst < last", "false"),
    "loans-need-no-holder": (HOLDINGS, "value == NULL", "true"),
    "classic-incref-in-loop": (SAFETY, "next == head", "false"),
    "classic-side-entries": (SAFETY, "self.inside.contains(source)", "true"),
    "classic-spare-reused": (SAFETY, "spare[site].add(incref.value, -1)", "()"),
    "temporaries-may-be-stored": (TEMPORARIES, "meminfo.stored || data.stored", "false"),
    "temporaries-may-escape": (TEMPORARIES, "meminfo.escapes || data.escapes", "false"),
    "temporaries-may-be-returned": (TEMPORARIES, "candidate.returned.is_empty()", "true"),
    "temporaries-may-be-inspected": (TEMPORARIES, "meminfo.inspected || meminfo.filled", "false"),
    "temporaries-share-a-buffer": (TEMPORARIES, "ages.oldest as u64", "1"),
    "temporaries-never-age": (ESCAPE, "(age + 1).min(CAP)", "age"),
    "cleanup-ignores-later-decrefs": (CLEANUP, "spent.get(value)", "0"),
    "cleanup-before-use": (
        CLEANUP,
        "view.function.blocks[graph.nodes[node].block].heap != Some(HeapUse::Never)",
        "false",
    ),
    "cleanup-takes-the-lesser-path": (
        CLEANUP,
        "one.combine(&other, i32::max)",
        "one.combine(&other, i32::min)",
    ),
    "cleanup-needs-one-witness": (
        DOOMED,
        "held.counts.combine(&due_after(graph, &ownership.backward, edge.from), i32::min)",
        "held.counts.clone()",
    ),
    "delay-ignores-increfs": (DELAY, "matches!(step, Step::Incref(_))", "false"),
    "delay-leaves-pairs-reversed": (DELAY, "after > at", "false"),
    "delay-passes-barriers": (DELAY, "(None, None, None)", "(farthest, nearest, last_incref)"),
    "split-ignores-phis": (SPLIT, "self.edge(source, node)?.source_of(value)", "value"),
    "split-ignores-selects": (SPLIT, "edge.source_of(value) != value", "false"),
    "split-loses-a-half": (
        SPLIT,
        "Side::Join(used) if !increfed[used] => Side::Other",
        "Side::Null",
    ),
}
# Every verdict of the checker is taken here.
VERDICT = "P::check(reading, &plan, &self.run.limits)"
# The tests on generated code that are tried beside the written cases, by a mutant's first word.
ARRAYS, OBJECTS = "flow_is_right_on_array_code", "flow_is_right_on_generated_code"
STOCK = "flow_is_right_where_stock_is"
TESTS = {
    "classic": ["classic_is_right_on_generated_code"],
    "cleanup": [OBJECTS, ARRAYS],
    "delay": [STOCK],
    "temporaries": [ARRAYS],
}
# These show that something broke, and not that the oracle saw wrong code.
NO_EVIDENCE = {"CannotExecute", "Crash", "Panic", "RejectedPlan"}
SWITCH = """
fn broken(name: &str) -> bool {
    static NAMES: once_cell::sync::Lazy<String> =
        once_cell::sync::Lazy::new(|| std::env::var("BROKEN").unwrap_or_default());
    NAMES.split(',').any(|each| each == name)
}
"""
KIND = re.compile(r"^(?:seed \d+|\w+\.ll, \w+, [^:]+): (\w+):", re.MULTILINE)


def patch(name: str, file: str, expression: str, instead: str | None) -> None:
    path = COPY / "src" / file
    text = path.read_text()
    if expression not in text:
        sys.exit(f"{name}: src/{file} no longer has `{expression}`")
    test = f'crate::broken("{name}")'
    if instead is not None:
        pattern, arrow, value = expression.rpartition("=>")
        switched = f"{pattern}{arrow}(if {test} {{ {instead} }} else {{ {value} }})"
    elif "=>" in expression:
        switched = expression.replace("=>", f"if !{test} =>")
    else:
        switched = f"!{test} && {expression}"
    path.write_text(text.replace(expression, switched))


def build() -> Path:
    """Return the oracle, built on the patched copy."""
    for name in ("src", "tests/oracle", "tests/ir"):
        shutil.rmtree(COPY / name, ignore_errors=True)
        shutil.copytree(ROOT / name, COPY / name)
    for name in ("Cargo.toml", "Cargo.lock"):
        shutil.copy(ROOT / name, COPY)
    for name, mutation in MUTANTS.items():
        patch(name, *mutation)
    patch("checker", "run/turn.rs", VERDICT, f"{VERDICT}.or(Ok(0))")
    with (COPY / "src/lib.rs").open("a") as library:
        library.write(SWITCH)
    command = "cargo test --test oracle --no-run --message-format=json".split()
    built = subprocess.run(command, cwd=COPY, stdout=subprocess.PIPE, text=True)
    messages = [json.loads(line) for line in built.stdout.splitlines()]
    if built.returncode:
        sys.exit("".join(each["message"]["rendered"] for each in messages if "message" in each))
    return Path(next(each["executable"] for each in messages if each.get("executable")))


def complaints(oracle: Path, broken: str, count: int) -> set[str]:
    """The kinds of fault that the first test to fail reports."""
    settings = {"BROKEN": broken, "REFPRUNE_ORACLE_FAIL_FAST": "1"}
    generated = TESTS.get(broken.split("-")[0], [OBJECTS, ARRAYS, STOCK])
    # Most mutants die in the first few modules, sooner than the written cases take.
    runs = [(generated[0], min(count, 300)), ("written_cases_run_as_before", count)]
    for test, functions in runs + [(test, count) for test in generated]:
        environment = {**os.environ, **settings, "REFPRUNE_ORACLE_COUNT": str(functions)}
        command = [str(oracle), "--exact", test]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        if "running 1 test" not in done.stdout:
            sys.exit(f"the oracle no longer has the test {test}")
        if done.returncode:
            return set(KIND.findall(done.stdout + done.stderr)) or {"Crash"}
    return set()


def main() -> int:
    parser = cli.parser(__doc__)
    cli.add_list(parser, "--mutants", MUTANTS)
    parser.add_argument("--count", type=cli.positive, default=20_000, help="functions (20000)")
    args = parser.parse_args()
    oracle, rows, escaped = build(), [], 0
    if faults := complaints(oracle, "", 100):
        sys.exit(f"the oracle fails with nothing broken: {' '.join(sorted(faults))}")
    for name in args.mutants:
        cli.progress(name)
        checked = complaints(oracle, name, args.count)
        unchecked = complaints(oracle, f"{name},checker", args.count)
        escaped += checked != {"RejectedPlan"} or not unchecked - NO_EVIDENCE
        rows.append([name, *(" ".join(sorted(each)) or "NOTHING" for each in (checked, unchecked))])
    cli.print_table(["mutant", "checker on", "checker off"], rows)
    print(f"mutants: {len(rows) - escaped} caught by both, {escaped} escaped")
    return 1 if escaped else 0


if __name__ == "__main__":
    sys.exit(main())
