"""How fast radc builds: a large generated program, its own twin, and hello world."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

from code_speed import RV64_PEERS
from common import BENCH, RADC, ROOT, Command, Cost, cost, have, run, seconds, table

LINES = 100_000
TARGETS = ["riscv64", "wasm32"]
MODES: list[list[str]] = [[], ["-O0"], ["--self-hosted"]]


def generate(language: str, lines: int, seed: int, scratch: Path) -> Path:
    path = scratch / f"big{lines}.{language}"
    options = ["--lang", language, "--lines", str(lines), "--seed", str(seed)]
    path.write_bytes(run([sys.executable, BENCH / "bigprog.py", *options]).stdout)
    return path


def go_command(source: Path, scratch: Path) -> Command:
    """Go's compiler alone, with no linker, for RV64."""
    os.environ["GOARCH"] = "riscv64"
    imports = scratch / "importcfg"
    listing = "{{if .Export}}packagefile {{.ImportPath}}={{.Export}}{{end}}"
    imports.write_bytes(run(["go", "list", "-export", "-deps", "-f", listing, "fmt", "os"]).stdout)
    flags = [f"-c={os.cpu_count()}", "-p", "main", "-importcfg", str(imports)]
    return ["go", "tool", "compile", *flags, "-o", scratch / "out", source]


def large_builds(seed: int, scratch: Path) -> Iterator[tuple[str, Cost]]:
    rad, c, go = (generate(language, LINES, seed, scratch) for language in ("rad", "c", "go"))
    out, expected = scratch / "out", None
    if have("tcc"):
        yield "tcc (x86-64)", cost(["tcc", c, "-o", out], 7)
        expected = run([out]).stdout
    if have("go"):
        yield "Go", cost(go_command(go, scratch), 2)
    for name, compiler in RV64_PEERS.items():
        if have(str(compiler[0])):
            yield name, Cost(seconds([*compiler, "-c", c, "-o", out], 1), float("nan"))
    for target in TARGETS:
        for flags in MODES:
            taken = cost([RADC, "build", rad, "--target", target, "-o", out, *flags], 7)
            run([RADC, "run", out], expected)
            yield " ".join(["radc", target, *flags]), taken


def measure_large(seed: int, scratch: Path) -> dict[str, float]:
    """Gives each compiler's lines per second."""
    costs = dict(large_builds(seed, scratch))
    rows = (
        [name, f"{c.seconds:.3f}", f"{LINES / c.seconds:,.0f}", f"{c.mebibytes:.0f}"]
        for name, c in costs.items()
    )
    table(f"Building {LINES:,} lines", ["Compiler", "Seconds", "Lines/s", "Peak MiB"], rows)
    return {name: LINES / taken.seconds for name, taken in costs.items()}


def measure_growth(seed: int, scratch: Path) -> None:
    sources = [generate("rad", lines, seed, scratch) for lines in (LINES, 10 * LINES)]

    def row(flags: list[str]) -> list[str]:
        small, large = (cost([RADC, "build", s, "-o", scratch / "out", *flags], 3) for s in sources)
        time, memory = large.seconds / small.seconds, large.mebibytes / small.mebibytes
        return [" ".join(["radc", *flags]), f"{time:.1f}", f"{memory:.1f}"]

    table(
        "Ten times the source", ["Compiler", "Times the time", "Times the memory"], map(row, MODES)
    )


def measure_small(scratch: Path) -> None:
    hello, compiler, out = ROOT / "examples/hello.rad", ROOT / "lib/radc.rad", scratch / "out"

    def row(name: str, source: Path, target: str, flags: list[str]) -> list[str]:
        build: Command = [RADC, "build", source, "--target", target, "--strip", "-o", out, *flags]
        built = seconds(build, 30 if source == hello else 5) * 1e3
        ran = f"{seconds([RADC, 'run', hello, '--target', target, *flags], 30) * 1e3:.1f}"
        size = f"{out.stat().st_size:,}"
        return [
            " ".join([name, target, *flags]),
            f"{built:.1f}",
            ran if source == hello else "",
            size,
        ]

    rows = (
        row(name, source, target, flags)
        for name, source in (("Hello world,", hello), ("The self-hosted compiler,", compiler))
        for target in TARGETS
        for flags in ([], ["--self-hosted"])
    )
    table("Other programs", ["Program", "build ms", "run ms", "Stripped bytes"], rows)
