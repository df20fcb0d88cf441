"""How fast the tools are: fmt, doc, the language server, and the compiler in the playground."""

import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from build_speed import LINES, generate
from common import RADC, ROOT, Command, cost, have, missing, run, table
from editor import Editor

SMALL = ROOT / "examples/lisp.rad"
EDITS = 15
# Goes at the end of a file; the edits are made in its last line but one.
PROBE = "\nrecord Probe { n: u32 }\nfn probe(it: Probe) -> u32 {\n    return it.n;\n}\n"


def measure_commands(seed: int, large: Path, scratch: Path) -> None:
    def row(name: str, command: Command) -> list[str]:
        taken = cost(command, 5)
        return [name, f"{taken.seconds * 1e3:.1f}", f"{taken.mebibytes:.0f}"]

    # Formatted once beforehand, so that every run does the same.
    library = shutil.copytree(ROOT / "lib", scratch / "lib")
    formatted = shutil.copy(large, scratch / "formatted.rad")
    run([RADC, "fmt", library, formatted])
    commands: dict[str, Command] = {
        f"fmt, {SMALL.name}": [RADC, "fmt", "--check", SMALL],
        "fmt, lib/": [RADC, "fmt", "--check", library],
        f"fmt, {LINES:,} lines": [RADC, "fmt", "--check", formatted],
        f"doc, {SMALL.name}": [RADC, "doc", SMALL, "-o", scratch / "doc"],
        "doc, std": [RADC, "doc", ROOT / "std.lib", "-o", scratch / "doc"],
        f"doc, {LINES:,} lines": [RADC, "doc", large, "-o", scratch / "doc"],
    }
    if have("gofmt"):
        commands[f"gofmt, {LINES:,} lines"] = ["gofmt", "-l", generate("go", LINES, seed, scratch)]
    table("fmt and doc", ["Command", "ms", "Peak MiB"], (row(*it) for it in commands.items()))


def server_row(name: str, path: Path) -> list[str]:
    """The median time from an edit to each kind of answer."""
    text, editor = path.read_text() + PROBE, Editor()
    line, column = text.count("\n") - 2, len("    return it.")
    editor.open(path, text)
    editor.diagnostics()
    context = {"includeDeclaration": True}
    questions: list[Callable[[], object]] = [
        lambda: editor.diagnostics() is not None,
        lambda: editor.ask_at("hover", path, line, column)["contents"],
        lambda: editor.ask_at("completion", path, line, column)[0],
        lambda: editor.ask_at("references", path, line, column, context=context)[1],
        lambda: editor.ask_at("rename", path, line, column, newName="m")["changes"],
    ]

    def once(ask: Callable[[], object]) -> float:
        # The diagnostics of the edit before must not be in the way.
        time.sleep(0.02)
        editor.ask("nothing", None)
        start = time.perf_counter()
        editor.insert(path, line, column + len("n;"), " ")
        if not ask():
            sys.exit(f"no answer in {path}")
        return time.perf_counter() - start

    times = [median(once(ask) for _ in range(EDITS)) for ask in questions]
    editor.close()
    return [name, *(f"{seconds * 1e3:.0f}" for seconds in times)]


def measure_playground(inputs: dict[str, Path]) -> None:
    if not (ROOT / "playground/node_modules").exists():
        missing.add("the playground's packages (make test-playground)")
    elif have("node", "chromium"):
        times = run(["node", ROOT / "playground/time.js", *inputs.values()]).stdout.decode()
        rows = ([name, *row.split()] for name, row in zip(inputs, times.splitlines(), strict=True))
        table("Compiling in the playground", ["Program", "First ms", "Best ms"], rows)


def measure(seed: int, scratch: Path) -> None:
    large = generate("rad", LINES, seed, scratch)
    measure_commands(seed, large, scratch)
    edited = {
        SMALL.name: SMALL,
        "The self-hosted compiler": ROOT / "lib/std/lang/parser.rad",
        f"{LINES:,} lines": large,
    }
    heads = ["Edit in", "Diagnostics", "Hover", "Completion", "References", "Rename"]
    table("The language server, ms from an edit", heads, (server_row(*it) for it in edited.items()))
    hello = ROOT / "examples/hello.rad"
    measure_playground({hello.name: hello, SMALL.name: SMALL, f"{LINES:,} lines": large})
