"""Times grep and symbol lookups beside ripgrep, on a large tree of C and on every tenth file of it.

Usage: navigation.py TOOLBAY TREE
"""

import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import median
from typing import Any

import server
from search_scale import CONFIG, tenth_of

MOST_FOR_GREP, MOST_FOR_SYMBOL = 1.2, 0.1
ROUNDS = 9
# The arguments of workspace_grep, and ripgrep's for the same.
SEARCHES: dict[str, tuple[dict[str, object], list[str]]] = {
    "a rare text": ({"pattern": "PM_RESUME", "case_sensitive": True}, ["-F", "PM_RESUME"]),
    "a text in any case": ({"pattern": "out of memory"}, ["-F", "-i", "out of memory"]),
    "a common word": (
        {"pattern": "kfree", "case_sensitive": True, "whole_word": True},
        ["-F", "-w", "kfree"],
    ),
    "a regex": ({"pattern": r"[A-Z]+_SUSPEND", "regex": True, "case_sensitive": True}, [r"[A-Z]+_SUSPEND"]),
}
FUNCTION = re.compile(r"^(?:static )?(?:int|void) (\w+)\([^;{]*\)\n\{", re.MULTILINE)


def ripgrep(tree: Path, arguments: Sequence[str]) -> tuple[int, float]:
    """The matching lines, and the milliseconds."""
    started = time.perf_counter()
    command = ["rg", "--no-config", "--hidden", "--line-number", *arguments, "."]
    output = subprocess.run(command, cwd=tree, stdout=subprocess.PIPE, check=True).stdout
    return output.count(b"\n"), (time.perf_counter() - started) * 1000


def call(window: server.Server, tool: str, arguments: Mapping[str, object]) -> tuple[Any, float]:
    result, milliseconds = window.request("tools/call", {"name": tool, "arguments": arguments})
    return result["structuredContent"], milliseconds


def function_names(tree: Path) -> list[str]:
    """From random files, by the look of their lines."""
    files = random.Random(0).sample(sorted(tree.rglob("*.c")), 100)
    names = (FUNCTION.search(file.read_text(errors="replace")) for file in files)
    return [name[1] for name in names if name][:30]


def measure(toolbay: Path, tree: Path, label: str, home: Path) -> bool:
    home.mkdir()
    (home / "config.toml").write_text(CONFIG)
    environment = {"PATH": os.environ["PATH"], "HOME": str(home), "TOOLBAY_HOME": str(home)}
    met = True
    try:
        with server.start([toolbay, "serve", "--workspace", tree], environment) as window:
            server.index(toolbay, tree, environment)
            # The index merges its segments for a while.
            time.sleep(15)
            for name, (ours, theirs) in SEARCHES.items():
                rounds = [
                    (call(window, "workspace_grep", ours), ripgrep(tree, theirs)) for _ in range(ROUNDS)
                ]
                (found, _), (lines, _) = rounds[0]
                medians = [median(pair[side][1] for pair in rounds) for side in range(2)]
                row = f"{label}: {name}, {found['total']:,} lines"
                met &= server.report(row, medians[0], "ripgrep", medians[1], MOST_FOR_GREP)
                if found["total"] != lines:
                    print(f"ripgrep has {lines} lines.")
                    met = False

            names = function_names(tree)
            lookups = [call(window, "workspace_find_symbol", {"name": name}) for name in names]
            greps = [ripgrep(tree, ["-F", "-w", name])[1] for name in names]
            row = f"{label}: a symbol, {sum(it['total'] > 0 for it, _ in lookups)} of {len(names)} found"
            met &= server.report(
                row, median(it[1] for it in lookups), "ripgrep", median(greps), MOST_FOR_SYMBOL
            )
            uses = [call(window, "workspace_find_references", {"name": name})[1] for name in names]
            ratio = median(uses) / median(greps)
            cells = f"{median(uses):.3f} | ripgrep | {median(greps):.3f} | {ratio:.2f}"
            print(f"| {label}: its references | {cells} | |")
    finally:
        server.stop_daemon(toolbay, environment)
    return met


def main() -> int:
    toolbay, tree = (Path(argument).resolve() for argument in sys.argv[1:])
    print(subprocess.check_output(["rg", "--version"], text=True).splitlines()[0])
    print("| Measure, in ms | toolbay | Beside | That | Ratio | Target |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        met = measure(toolbay, tenth_of(tree, scratch / "tenth"), "a tenth", scratch / "tenth-home")
        met &= measure(toolbay, tree, "the whole", scratch / "whole-home")
    print("\nEvery target is met." if met else "\nA target was MISSED.")
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
