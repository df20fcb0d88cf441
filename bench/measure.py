#!/usr/bin/env python3
"""Takes the figures of docs/performance.md, each beside its peers, and prints them as Markdown."""

import argparse
import tempfile
from pathlib import Path

import build_speed
import chart
import code_speed
import command_speed
import library_speed
import simd_speed
import tools_speed
import translation_speed
from common import ROOT, missing

PARTS = [
    "rv64",
    "wasm",
    "simd",
    "large",
    "growth",
    "small",
    "library",
    "translation",
    "commands",
    "tools",
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=PARTS, help="default: everything")
    parser.add_argument("--seed", type=int, default=1, help="selects the large program")
    args = parser.parse_args()
    parts = args.only or PARTS

    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        ratios = code_speed.measure_rv64(scratch) if "rv64" in parts else {}
        if "wasm" in parts:
            code_speed.measure_wasm(scratch)
        if "simd" in parts:
            simd_speed.measure(scratch)
        speeds = build_speed.measure_large(args.seed, scratch) if "large" in parts else {}
        if "growth" in parts:
            build_speed.measure_growth(args.seed, scratch)
        if "small" in parts:
            build_speed.measure_small(scratch)
        if "library" in parts:
            library_speed.measure(scratch)
        if "translation" in parts:
            translation_speed.measure(args.seed, scratch)
        if "commands" in parts:
            command_speed.measure(args.seed, scratch)
        if "tools" in parts:
            tools_speed.measure(args.seed, scratch)

    if speeds and "gcc -O2" in ratios:
        points = {peer: (speeds[peer], ratio / ratios["gcc -O2"]) for peer, ratio in ratios.items()}
        points["radc"] = (speeds["radc riscv64"], 1 / ratios["gcc -O2"])
        (ROOT / "build").mkdir(exist_ok=True)
        (ROOT / "build/speed.svg").write_text(chart.draw(points))
        print("\nThe chart is build/speed.svg.")
    if missing:
        print(f"\nNot installed, so left out: {', '.join(sorted(missing))}")


if __name__ == "__main__":
    main()
