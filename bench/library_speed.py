"""How fast `std` is, beside the libraries of C and Go on the same target."""

import json
import random
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from code_speed import RV64_PEERS, WASM_PEERS
from common import BENCH, NODE, RADC, Command, have, run, table

SOURCES = BENCH / "library"
ENGINES: dict[str, Command] = {"riscv64": ["qemu-riscv64"], "wasm32": NODE}
C_COMPILERS = {"riscv64": RV64_PEERS["gcc -O2"], "wasm32": WASM_PEERS["clang -O2"]}
GO_TARGETS = {"riscv64": ["GOOS=linux", "GOARCH=riscv64"], "wasm32": ["GOOS=wasip1", "GOARCH=wasm"]}
LANGUAGES = ["radc", "C", "Go"]
RUNS = 3


@dataclass(frozen=True)
class Workload:
    title: str
    arguments: str
    peers: str
    input: str = ""


def document(records: int) -> str:
    """Compact JSON that each library writes back at the same length."""
    rng = random.Random(1)
    return json.dumps(
        [
            {
                "id": rng.randrange(10**9),
                "name": "".join(rng.choices('abcdefghij "\n', k=rng.randint(5, 40))),
                "place": [rng.randrange(1, 10**6, 2) / 64 for _ in range(3)],
                "flags": {"open": rng.random() < 0.5, "owner": None},
            }
            for _ in range(records)
        ],
        separators=(",", ":"),
    )


def workloads() -> Iterator[Workload]:
    yield Workload("Map, 100 keys", "map 100 10000", "Go")
    yield Workload("Map, a million keys", "map 1000000 1", "Go")
    yield Workload("Sort, 50 numbers", "sort 50 20000", "C Go")
    yield Workload("Sort, a million numbers", "sort 1000000 1", "C Go")
    yield Workload("Allocator, up to 200 B", "allocator 200 3000000", "C")
    yield Workload("Allocator, up to 8,000 B", "allocator 8000 1000000", "C")
    yield Workload("Integers, 10 bits", "integers 10 1000000", "C Go")
    yield Workload("Integers, 64 bits", "integers 64 1000000", "C Go")
    yield Workload("Floats to 3 places, small", "fixed 1000 200000", "C Go")
    yield Workload("Floats to 3 places, large", "fixed 1000000000 200000", "C Go")
    yield Workload("Shortest floats, few digits", "shortest 100 300000", "Go")
    yield Workload("Shortest floats, all digits", "shortest 7 300000", "Go")
    yield Workload("Lines of 10 B", "lines 0 1", "C Go", ("x" * 9 + "\n") * 1_000_000)
    yield Workload("Lines of 1,000 B", "lines 0 1", "C Go", ("x" * 999 + "\n") * 30_000)
    yield Workload("JSON, 0.4 kB", "json 0 3000", "Go", document(3))
    yield Workload("JSON, 2.5 MB", "json 0 1", "Go", document(20_000))


def build(target: str, scratch: Path) -> dict[str, Path]:
    ours: Command = [RADC, "build", SOURCES / "workloads.rad", "--target", target]
    commands: dict[str, Command] = {"radc": [*ours, "-o", scratch / "radc"]}
    if have(str(C_COMPILERS[target][0])):
        commands["C"] = [*C_COMPILERS[target], SOURCES / "workloads.c", "-o", scratch / "C"]
    if have("go"):
        go: Command = ["go", "build", "-o", scratch / "Go", SOURCES / "workloads.go"]
        commands["Go"] = ["env", *GO_TARGETS[target], *go]
    for command in commands.values():
        run(command)
    return {language: scratch / language for language in commands}


def once(command: Command, source: Path) -> tuple[bytes, float]:
    """A workload's checksum, and the milliseconds that it says it took."""
    with source.open("rb") as stdin:
        result = subprocess.run(command, stdin=stdin, capture_output=True, check=True)
    return result.stdout, int(result.stderr) / 1e6


def rows(target: str, scratch: Path) -> Iterator[list[str]]:
    programs = build(target, scratch)
    source = scratch / "input"
    for workload in workloads():
        source.write_text(workload.input)
        results = {
            language: [
                once([*ENGINES[target], program, *workload.arguments.split()], source)
                for _ in range(RUNS)
            ]
            for language, program in programs.items()
            if language == "radc" or language in workload.peers.split()
        }
        if len({checksum for runs in results.values() for checksum, _ in runs}) != 1:
            sys.exit(f"the checksums differ: {workload.title}")
        times = {language: min(taken for _, taken in runs) for language, runs in results.items()}
        cells = [f"{times[language]:.1f}" if language in times else "" for language in LANGUAGES]
        ours = times.pop("radc")
        yield [workload.title, *cells, f"{ours / min(times.values()):.2f}" if times else ""]


def pauses(target: str, scratch: Path) -> list[str]:
    run([RADC, "build", SOURCES / "pauses.rad", "--target", target, "-o", scratch / "pauses"])
    figures = run([*ENGINES[target], scratch / "pauses"]).stdout.split()
    return [target, *(f"{int(nanoseconds) / 1e3:,.0f}" for nanoseconds in figures)]


def measure(scratch: Path) -> None:
    targets = [target for target, engine in ENGINES.items() if have(str(engine[0]))]
    heads = ["Workload", *(f"{language}, ms" for language in LANGUAGES), "radc / fastest peer"]
    for target in targets:
        table(f"The library on {target}", heads, rows(target, scratch))
    heads = ["Target", "Longest pause, µs", "A whole collection, µs"]
    table("The collector, a million live objects", heads, (pauses(t, scratch) for t in targets))
