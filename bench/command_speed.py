"""How long the other ways to call radc take, on hello world and on the large program."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from build_speed import LINES, TARGETS, generate
from common import BENCH, RADC, ROOT, Command, have, run, seconds, table

# Each job, with the extension of its input and its arguments. Earlier ones make the inputs.
JOBS = [
    ("check", "rad", "check"),
    ("build -g", "rad", "build -g -o {}.debug"),
    ("build --emit asm", "rad", "build --emit asm -o {}.s"),
    ("build --emit ril", "rad", "build --emit ril -o {}.ril"),
    ("build --emit rilb", "rad", "build --emit rilb -o {}.rilb"),
    ("build, to wat", "rad", "build --emit asm -o {}.wat"),
    ("build, to wasm", "rad", "build -o {}.wasm"),
    ("build, from .ril", "ril", "build -o {}.rv64"),
    ("build, from .rilb", "rilb", "build -o {}.rv64"),
    ("build, from .wasm", "wasm", "build -o {}.rv64"),
    ("build, from .wat", "wat", "build -o {}.rv64"),
    ("run, once cached", "rad", "run"),
    ("run --target riscv64", "rad", "run --target riscv64"),
]
KERNELS = ["dijkstra", "queens", "records", "report"]


def milliseconds(command: Command, runs: int) -> str:
    taken = seconds(command, runs) * 1e3
    return f"{taken:.1f}" if taken < 100 else f"{taken:,.0f}"


def jobs(sources: list[Path], scratch: Path) -> Iterator[list[str]]:
    for name, extension, arguments in JOBS:
        row = [name]
        for source, runs in zip(sources, (20, 3), strict=True):
            verb, *flags = (word.format(source.with_suffix("")) for word in arguments.split())
            row.append(
                milliseconds([RADC, verb, source.with_suffix(f".{extension}"), *flags], runs)
            )
        yield row
    uncached = [["env", f"XDG_CACHE_HOME={tempfile.mkdtemp(dir=scratch)}", RADC] for _ in sources]
    firsts = zip(uncached, sources, strict=True)
    yield ["run, the first time", *(milliseconds([*radc, "run", s], 1) for radc, s in firsts)]


def suites(scratch: Path) -> Iterator[list[str]]:
    run([RADC, "new", scratch / "fresh"])
    for target in TARGETS:
        for name, root in (
            ("a new package", scratch / "fresh/main.rad"),
            ("std", ROOT / "std.lib"),
        ):
            command: Command = [RADC, "test", root, "--target", target]
            yield [f"test, {name}, {target}", milliseconds(command, 3)]
    # Away from the checkout, so that its own stages stay as they are.
    before = Path.cwd()
    os.chdir(scratch)
    yield ["bootstrap, once cached", milliseconds([RADC, "bootstrap"], 2)]
    os.chdir(before)


def interpreter(scratch: Path) -> Iterator[list[str]]:
    program = scratch / "kernel"
    for kernel in KERNELS:
        run([RADC, "build", BENCH / f"kernels/{kernel}.rad", "-o", program])
        count = int(run([RADC, "run", program, "--stats"]).stderr.split()[0])
        hosts: list[Command] = [
            [RADC, "run"],
            *([["qemu-riscv64"]] if have("qemu-riscv64") else []),
        ]
        yield [kernel, *(f"{count / seconds([*host, program], 3) / 1e6:,.0f}" for host in hosts)]


def measure(seed: int, scratch: Path) -> None:
    sources = [Path(shutil.copy(ROOT / "examples/hello.rad", scratch))]
    sources.append(generate("rad", LINES, seed, scratch))
    heads = ["Job", "Hello world, ms", f"{LINES:,} lines, ms"]
    table("Other commands", heads, jobs(sources, scratch))
    table("Tests and the bootstrap", ["Job", "ms"], suites(scratch))
    heads = ["Kernel", "Interpreter, M instr./s", "qemu, M instr./s"]
    table("The interpreter", heads, interpreter(scratch))
