"""The vector kernels: beside clang's vector code on wasm, and gcc's scalar code on RV64."""

from pathlib import Path

from code_speed import C_FLAGS, GCC, RV64_PEERS, build_counter
from common import BENCH, NODE, RADC, Command, have, run, seconds, table

CLANG: Command = ["clang-19", "--target=wasm32-wasi", "-msimd128", *C_FLAGS]
SIMD128: Command = ["--target", "wasm32", "--march", "simd128"]
QEMU: Command = ["qemu-riscv64", "-cpu", "rv64,v=true,vlen=128,vext_spec=v1.0"]


def measure(scratch: Path) -> None:
    if not have("node", "clang-19", "gcc", GCC, "qemu-riscv64"):
        return
    plugin, program = build_counter(scratch), scratch / "kernel"

    def milliseconds(build: Command, expected: bytes) -> float:
        run([*build, "-o", program])
        run([*NODE, program], expected)
        return seconds([*NODE, program], 5) * 1e3

    def millions(build: Command, expected: bytes) -> float:
        run([*build, "-o", program])
        return int(run([*QEMU, "-plugin", plugin, program], expected).stderr) / 1e6

    def row(twin: Path) -> list[str]:
        expected = twin.with_suffix(".out").read_bytes()
        ours: Command = [RADC, "build", twin.with_suffix(".rad")]
        on_wasm: list[Command] = [[*ours, *SIMD128], [*CLANG, twin]]
        on_rv64: list[Command] = [[*ours, "--march", "rv64gcv"], [*RV64_PEERS["gcc -O2"], twin]]
        times = [milliseconds(build, expected) for build in on_wasm]
        counts = [millions(build, expected) for build in on_rv64]
        cells = [[f"{a:,.0f}", f"{b:,.0f}", f"{a / b:.2f}"] for a, b in (times, counts)]
        return [twin.stem, *cells[0], *cells[1]]

    heads = ["Node ms: radc", "clang -O2", "Ratio", "M instr.: radc, RVV", "gcc -O2", "Ratio"]
    table("Vector kernels", ["Kernel", *heads], map(row, sorted((BENCH / "simd").glob("*.c"))))
