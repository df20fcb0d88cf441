"""Runs and times commands, and prints tables."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

BENCH = Path(__file__).resolve().parent
ROOT = BENCH.parent
RADC = os.environ.get("RADC", str(ROOT / "target/release/radc"))

Command = Sequence[str | Path]
NODE: Command = ["node", "--no-warnings", "--no-liftoff", BENCH / "wasi.mjs"]

missing: set[str] = set()


def have(*programs: str) -> bool:
    """Whether these programs are installed. Those that are not are listed at the end."""
    absent = {program for program in programs if shutil.which(program) is None}
    missing.update(absent)
    return not absent


def run(command: Command, expected: bytes | None = None) -> subprocess.CompletedProcess[bytes]:
    """Runs a command, which must succeed and, if `expected` is given, print just that."""
    result = subprocess.run(command, capture_output=True, check=False)
    shown = " ".join(map(str, command))
    if result.returncode != 0:
        sys.exit(f"{result.stderr.decode(errors='replace')}\nfailed: {shown}")
    if expected is not None and result.stdout != expected:
        sys.exit(f"wrong output: {shown}")
    return result


@dataclass(frozen=True)
class Cost:
    seconds: float
    mebibytes: float


def seconds(command: Command, runs: int) -> float:
    """The least wall time of several runs."""

    def once() -> float:
        start = time.perf_counter()
        run(command)
        return time.perf_counter() - start

    return min(once() for _ in range(runs))


def cost(command: Command, runs: int) -> Cost:
    """The least wall time of several runs, and the peak memory of one more."""
    peak = float("nan")
    if have("time"):
        peak = int(run(["time", "-f", "%M", *command]).stderr.split()[-1]) / 1024
    return Cost(seconds(command, runs), peak)


def table(title: str, heads: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Prints a Markdown table, each row as soon as it is known."""
    print(f"\n### {title}\n\n| {' | '.join(heads)} |\n|---|{'--:|' * (len(heads) - 1)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
