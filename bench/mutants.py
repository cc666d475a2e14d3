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
EDGES, SITES = "analysis/edges.rs", "analysis/sites.rs"
ANCHORS, BACKWARD, FORWARD, HOLDINGS = (
    f"analysis/owned/{name}.rs" for name in ("anchors", "backward", "forward", "holdings")
)
FLOW, SAFETY = "passes/flow.rs", "passes/pairing/safety.rs"

# name: (file, an expression in it, what stands there instead)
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
}
# Where each of the checker's entry points is made to accept.
CHECKS = {
    "check/mod.rs": "order::check(function, &plan.order)",
    "check/loans.rs": "Graph::new(function)",
    "check/halves.rs": "Graph::new(function)",
    "check/cleanups.rs": "Graph::new(&view.function)",
}
SWITCH = """
fn broken(name: &str) -> bool {
    static NAMES: once_cell::sync::Lazy<String> =
        once_cell::sync::Lazy::new(|| std::env::var("BROKEN").unwrap_or_default());
    NAMES.split(',').any(|each| each == name)
}
"""
KIND = re.compile(r"^(?:seed \d+|\w+\.ll, \w+, \w+): (\w+):", re.MULTILINE)


def patch(name: str, file: str, expression: str, instead: str | None) -> None:
    path = COPY / "src" / file
    text = path.read_text()
    if expression not in text:
        sys.exit(f"{name}: src/{file} no longer has `{expression}`")
    test = f'crate::broken("{name}")'
    if instead is not None:
        switched = f"(if {test} {{ {instead} }} else {{ {expression} }})"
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
    for file, expression in CHECKS.items():
        patch("checker", file, expression, "return Ok(Default::default())")
    with (COPY / "src/lib.rs").open("a") as library:
        library.write(SWITCH)
    command = "cargo test --release --test oracle --no-run --message-format=json".split()
    built = subprocess.run(command, cwd=COPY, stdout=subprocess.PIPE, text=True)
    messages = [json.loads(line) for line in built.stdout.splitlines()]
    if built.returncode:
        sys.exit("".join(each["message"]["rendered"] for each in messages if "message" in each))
    return Path(next(each["executable"] for each in messages if each.get("executable")))


def complaints(oracle: Path, broken: str, count: int) -> set[str]:
    """The kinds of fault that the first test to fail reports."""
    settings = {"BROKEN": broken, "REFPRUNE_ORACLE_FAIL_FAST": "1"}
    for test in ("written_cases", "classic_is" if "classic" in broken else "flow_is"):
        environment = {**os.environ, **settings, "REFPRUNE_ORACLE_COUNT": str(count)}
        done = subprocess.run([oracle, test], env=environment, capture_output=True, text=True)
        if done.returncode:
            return set(KIND.findall(done.stdout + done.stderr)) or {"Crash"}
    return set()


def main() -> int:
    parser = cli.parser(__doc__)
    cli.add_list(parser, "--mutants", MUTANTS)
    parser.add_argument("--count", type=cli.positive, default=20_000, help="functions (20000)")
    args = parser.parse_args()
    oracle, rows, escaped = build(), [], 0
    for name in args.mutants:
        cli.progress(name)
        checked = complaints(oracle, name, args.count)
        unchecked = complaints(oracle, f"{name},checker", args.count)
        escaped += checked != {"RejectedPlan"} or not unchecked
        rows.append([name, *(" ".join(sorted(each)) or "NOTHING" for each in (checked, unchecked))])
    cli.print_table(["mutant", "checker on", "checker off"], rows)
    print(f"mutants: {len(rows) - escaped} caught by both, {escaped} escaped")
    return 1 if escaped else 0


if __name__ == "__main__":
    sys.exit(main())
