"""How fast wasm is translated to RV64, and how fast the result runs."""

import os
import shutil
from pathlib import Path
from statistics import geometric_mean

from build_speed import generate
from code_speed import GCC, RV64_PEERS, WASM_PEERS, build_counter, kernels
from common import RADC, have, run, seconds, table

# The generated program of this many lines is a module of about a megabyte.
LINES = 65_000


def measure_code(scratch: Path) -> None:
    if not have("qemu-riscv64", "gcc", GCC, "clang-19"):
        return
    plugin, module, program = build_counter(scratch), scratch / "twin.wasm", scratch / "program"

    def millions(twin: Path) -> float:
        expected = twin.with_suffix(".out").read_bytes()
        return int(run(["qemu-riscv64", "-plugin", plugin, program], expected).stderr) / 1e6

    rows = []
    for twin in kernels():
        run([*RV64_PEERS["gcc -O2"], twin, "-lm", "-o", program])
        native = millions(twin)
        run([*WASM_PEERS["clang -O2"], twin, "-o", module])
        run([RADC, "build", module, "-o", program])
        rows.append((twin.stem, millions(twin) / native))
    rows.append(("Geometric mean", geometric_mean(ratio for _, ratio in rows)))
    heads = ["Kernel", "Instructions, with native gcc -O2's as 1"]
    table("C through clang's wasm to RV64", heads, ([name, f"{r:.2f}"] for name, r in rows))


def measure_time(seed: int, scratch: Path) -> None:
    module, cache = scratch / "big.wasm", scratch / "cache"
    run([RADC, "build", generate("rad", LINES, seed, scratch), "-o", module])
    ours = seconds([RADC, "build", module, "-o", scratch / "program"], 5)
    launch = ["env", f"XDG_CACHE_HOME={cache}", RADC, "run", os.fspath(module)]

    def uncached() -> float:
        shutil.rmtree(cache, ignore_errors=True)
        return seconds(launch, 1)

    theirs = min(uncached() for _ in range(3)) - seconds(launch, 3)
    rows = [["radc, to RV64", f"{ours:.3f}"], ["wasmtime, to the host's code", f"{theirs:.3f}"]]
    table(f"Compiling a module of {module.stat().st_size:,} bytes", ["Compiler", "Seconds"], rows)


def measure(seed: int, scratch: Path) -> None:
    measure_code(scratch)
    measure_time(seed, scratch)
