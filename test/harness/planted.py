#!/usr/bin/env python3
"""Shows that the random programs catch faults, by planting some in a copy of the compiler.

One build holds all the faults, and the variable RADC_FAULT switches one on.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
COPY = ROOT / "build/planted"
SEEDS = 300


class Fault(NamedTuple):
    """In `file`, the expression `right` becomes `wrong`. The tests must then print `evidence`."""

    name: str
    file: str
    right: str
    wrong: str
    evidence: str = "differs"


SIMPLIFY = "bootstrap/opt/src/passes/simplify"
OVERLAP = ("bootstrap/rv64/src/allocate/coalesce.rs", "other.start >= range.end")
FAULTS = [
    Fault("folder: signed shift", f"{SIMPLIFY}/arithmetic.rs", "a >> count", "(x >> count) as i64"),
    Fault(
        "folder: remainder",
        f"{SIMPLIFY}/arithmetic.rs",
        "a.wrapping_rem(b)",
        "a.wrapping_rem_euclid(b)",
    ),
    Fault("allocator: overlap, unchecked", *OVERLAP, "other.start + 2 >= range.end"),
    Fault(
        "allocator: overlap",
        *OVERLAP,
        "other.start + 2 >= range.end",
        "internal error in `rewrite`, on `",
    ),
    Fault(
        "checks: <= taken for <",
        f"{SIMPLIFY}/facts.rs",
        "self.link(b, Relation::NotAbove, a)",
        "self.link(b, Relation::Below, a)",
    ),
    Fault(
        "checks: last turn untested",
        "bootstrap/opt/src/passes/version.rs",
        "cursor.binary_with(Op::Add, trips, -1)",
        "cursor.binary_with(Op::Add, trips, -2)",
    ),
]


def replace(file: str, old: str, new: str) -> None:
    text = (COPY / file).read_text()
    if old not in text:
        sys.exit(f"{file} no longer holds `{old}`: plant this fault anew")
    (COPY / file).write_text(text.replace(old, new))


def build() -> Path:
    shutil.rmtree(COPY, ignore_errors=True)
    for folder in ["bootstrap", "lib", "seed", "test/harness"]:
        shutil.copytree(ROOT / folder, COPY / folder)
    for file in ["Cargo.toml", "Cargo.lock", "std.lib"]:
        shutil.copy(ROOT / file, COPY)
    for name, file, right, wrong, _ in FAULTS:
        planted = f'std::env::var("RADC_FAULT").is_ok_and(|fault| fault == "{name}")'
        replace(file, right, f"(if {planted} {{ {wrong} }} else {{ {right} }})")
    # Another version and name keep these artifacts apart from the real ones, on shared dependencies.
    replace("Cargo.toml", 'package]\nversion = "', 'package]\nversion = "99')
    replace("Cargo.toml", '[[bin]]\nname = "radc"', '[[bin]]\nname = "radc-planted"')
    replace("Cargo.toml", "[workspace.lints.rust]", '[workspace.lints.rust]\nunused = "allow"')
    target = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target"))
    command = ["cargo", "build", "--release", "--offline", "--quiet", "--target-dir", str(target)]
    subprocess.run(command, cwd=COPY, check=True)
    return target / "release/radc-planted"


def random_test() -> str:
    command = ["cargo", "test", "--release", "--test=random", "--no-run", "--message-format=json"]
    messages = subprocess.check_output(command, cwd=ROOT).splitlines()
    artifacts = [json.loads(line) for line in messages if b'"name":"random"' in line]
    return str(artifacts[0]["executable"])


def catches(test: str, compiler: Path, fault: Fault) -> int:
    """How many programs show a fault."""
    settings = {
        "RADC": str(compiler),
        "RADC_FAULT": fault.name,
        "RADC_SEEDS": f"0..{SEEDS}",
        "RADC_ONLY": "riscv64/optimised",
        "RADC_KEEP_WHOLE": "1",
        "RADC_VERIFY": "0" if fault.name.endswith("unchecked") else "1",
    }
    run = subprocess.run(
        test, cwd=ROOT, env=os.environ | settings, capture_output=True, text=True, check=False
    )
    if "test result:" not in run.stdout:
        sys.exit(run.stderr)
    return sum(fault.evidence in report for report in re.split("---- seed ", run.stdout)[1:])


def main() -> None:
    test, compiler = random_test(), build()
    counts = {fault.name: catches(test, compiler, fault) for fault in FAULTS}
    for name, count in counts.items():
        print(f"{count:4} of {SEEDS} programs catch `{name}`")
    sys.exit(0 if all(counts.values()) else "a fault went unnoticed")


if __name__ == "__main__":
    main()
