"""How fast the compiled kernels run, beside their twins in C."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

from common import BENCH, NODE, RADC, Command, have, run, seconds, table

C_FLAGS = ["-O2", "-ffp-contract=off"]
GCC = "riscv64-linux-gnu-gcc"
RV64_PEERS: dict[str, Command] = {
    "gcc -O2": [GCC, "-march=rv64gc", "-static", *C_FLAGS],
    "clang -O2": ["clang-19", "--target=riscv64-linux-gnu", "-march=rv64gc", "-static", *C_FLAGS],
}
WASM_PEERS: dict[str, Command] = {
    "clang -O2": ["clang-19", "--target=wasm32-wasi", "-Wl,-z,stack-size=1048576", *C_FLAGS],
}

Figures = dict[str, float]


@dataclass(frozen=True)
class Metric:
    title: str
    of: Callable[[Path], float]


def kernels() -> list[Path]:
    return sorted((BENCH / "kernels").glob("*.c"))


def compare(target: str, engine: Command, metrics: list[Metric], scratch: Path) -> Figures:
    """Prints a table for each metric. Gives the first one's ratios, radc over each peer."""
    peers = RV64_PEERS if target == "riscv64" else WASM_PEERS
    peers = {name: command for name, command in peers.items() if have(str(command[0]))}
    results: list[list[Figures]] = [[] for _ in metrics]
    for twin in kernels():
        ours: Command = [RADC, "build", twin.with_suffix(".rad"), "--target", target, "--strip"]
        builds = {"radc": ours} | {name: [*c, "-s", twin, "-lm"] for name, c in peers.items()}
        for name, build in builds.items():
            run([*build, "-o", scratch / name])
            run([*engine, scratch / name], twin.with_suffix(".out").read_bytes())
        for metric, rows in zip(metrics, results, strict=True):
            rows.append({name: metric.of(scratch / name) for name in builds})

    def ratios(rows: list[Figures]) -> Figures:
        return {peer: geometric_mean(row["radc"] / row[peer] for row in rows) for peer in peers}

    heads = ["Kernel", *(f"{m.title}: {name}" for m in metrics for name in ["radc", *peers])]
    lines = [
        [twin.stem, *(f"{figure:,.0f}" for rows in results for figure in rows[i].values())]
        for i, twin in enumerate(kernels())
    ]
    means = [["", *(f"{ratio:.2f}" for ratio in ratios(rows).values())] for rows in results]
    last = ["radc / peer, geometric mean", *(cell for cells in means for cell in cells)]
    table(f"Kernels on {target}", heads, [*lines, last])
    return ratios(results[0])


def build_counter(scratch: Path) -> Path:
    """The qemu plugin that prints how many instructions ran."""
    plugin = scratch / "icount.so"
    run(["gcc", "-O2", "-shared", "-fPIC", BENCH / "icount.c", "-o", plugin])
    return plugin


def measure_rv64(scratch: Path) -> Figures:
    if not have("qemu-riscv64", "gcc"):
        return {}
    plugin = build_counter(scratch)
    metrics = [
        Metric("M instr.", lambda p: int(run(["qemu-riscv64", "-plugin", plugin, p]).stderr) / 1e6),
        Metric("qemu ms", lambda p: seconds(["qemu-riscv64", p], 1) * 1e3),
        Metric("KiB", lambda p: p.stat().st_size / 1024),
    ]
    return compare("riscv64", ["qemu-riscv64"], metrics, scratch)


def measure_wasm(scratch: Path) -> Figures:
    if not have("node"):
        return {}
    metrics = [
        Metric("Node ms", lambda p: seconds([*NODE, p], 5) * 1e3),
        Metric("KiB", lambda p: p.stat().st_size / 1024),
    ]
    return compare("wasm32", NODE, metrics, scratch)
