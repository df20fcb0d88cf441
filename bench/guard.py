#!/usr/bin/env python3
"""Fails if an instruction count or a size is over 3% worse than baseline.json says."""

import argparse
import json
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from code_speed import kernels
from common import BENCH, RADC, ROOT, run

BASELINE = BENCH / "baseline.json"
TOLERANCE = 1.03


def figures(source: Path) -> dict[str, int]:
    found = {}
    with tempfile.TemporaryDirectory() as folder:
        for target in ("wasm32", "riscv64"):
            program = Path(folder) / target
            run([RADC, "build", source, "--target", target, "--strip", "-o", program])
            found[f"{source.stem} {target} bytes"] = program.stat().st_size
        if source.with_suffix(".out").exists():
            ran = run([RADC, "run", program, "--stats"], source.with_suffix(".out").read_bytes())
            found[f"{source.stem} riscv64 instructions"] = int(ran.stderr.split()[0])
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--update", action="store_true", help="record today's figures")
    args = parser.parse_args()
    sources = [ROOT / "examples/hello.rad", *(twin.with_suffix(".rad") for twin in kernels())]
    with ThreadPoolExecutor() as pool:
        found = {name: n for part in pool.map(figures, sources) for name, n in part.items()}
    if args.update:
        BASELINE.write_text(json.dumps(found, indent=2) + "\n")
    baseline = json.loads(BASELINE.read_text())
    worse = [name for name in found if found[name] > baseline.get(name, 0) * TOLERANCE]
    for name in worse:
        print(f"{name}: {found[name]:,}, where the baseline has {baseline.get(name, 0):,}")
    print(f"figures: {len(found) - len(worse)} passed, {len(worse)} failed")
    return 1 if worse else 0


if __name__ == "__main__":
    sys.exit(main())
