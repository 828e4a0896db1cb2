"""Indexes a large tree, and every tenth file of it, without embeddings. Usage: search_scale.py TOOLBAY TREE

Linux only: it reads the daemon's peak memory from /proc.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from statistics import median, quantiles

import fixtures
import server

CONFIG = "[search]\nembeddings = false\n"
QUERY = "how are pages reclaimed when memory is low"
MOST_MIB = 1024


def tenth_of(tree: Path, copy: Path) -> Path:
    files = sorted(path for path in tree.rglob("*") if path.is_file() and not path.is_symlink())
    for file in files[::10]:
        target = copy / file.relative_to(tree)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, target)
    return copy


def peak_mib(toolbay: Path, environment: Mapping[str, str]) -> float:
    status = subprocess.run(
        [toolbay, "daemon", "status", "--json"], env=environment, capture_output=True, check=True
    )
    lines = Path(f"/proc/{json.loads(status.stdout)['pid']}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith("VmHWM")) / 1024


def measure(toolbay: Path, tree: Path, home: Path) -> dict[str, float]:
    home.mkdir()
    (home / "config.toml").write_text(CONFIG)
    environment = {"PATH": os.environ["PATH"], "HOME": str(home), "TOOLBAY_HOME": str(home)}
    small = fixtures.repository(home / "small", 50, 100, environment)
    serve: list[str | Path] = [toolbay, "serve", "--workspace"]
    try:
        server.wait_for_plugins(toolbay, environment)
        with server.start([*serve, small], environment) as other:
            quiet = [other.time_call("git_log", {}, "Change ") for _ in range(200)]
            busy, first_hit = [], 0.0
            started = time.perf_counter()
            with server.start([*serve, tree], environment) as window:
                while True:
                    answer, _ = window.search(QUERY)
                    first_hit = first_hit or (time.perf_counter() - started if answer["items"] else 0.0)
                    for _ in range(10):
                        busy.append(other.time_call("git_log", {}, "Change "))
                        time.sleep(0.05)
                    if answer["index"]["complete"]:
                        break
                built = time.perf_counter() - started
                query = median(window.search(QUERY)[1] for _ in range(20))
            peak = peak_mib(toolbay, environment)
        server.stop_daemon(toolbay, environment)

        started = time.perf_counter()
        again = server.index(toolbay, tree, environment)
        restart = time.perf_counter() - started
    finally:
        server.stop_daemon(toolbay, environment)
    return {
        "files": answer["index"]["files"],
        "chunks": answer["index"]["chunks"],
        "first hits, s": first_hit,
        "whole index, s": built,
        "peak memory, MiB": peak,
        "index on disk, MiB": sum(file.stat().st_size for file in home.glob("cache/search-*/**/*")) / 2**20,
        "query, ms": query,
        "another window's git_log before, median ms": median(quiet),
        "the same meanwhile, median ms": median(busy),
        "the same meanwhile, p99 ms": quantiles(busy, n=100, method="inclusive")[98],
        "restart until complete, s": restart,
        "files read after the restart": again["files_read"],
    }


def main() -> int:
    toolbay, tree = (Path(argument).resolve() for argument in sys.argv[1:])
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        tenth = measure(toolbay, tenth_of(tree, scratch / "tenth"), scratch / "tenth-home")
        whole = measure(toolbay, tree, scratch / "whole-home")
    print("| | A tenth | The whole |\n|---|---|---|")
    for name in whole:
        cells = (
            f"{value:,}" if isinstance(value, int) else f"{value:.1f}" for value in (tenth[name], whole[name])
        )
        print(f"| {name} | {' | '.join(cells)} |")
    return int(whole["peak memory, MiB"] >= MOST_MIB or whole["files read after the restart"] > 0)


if __name__ == "__main__":
    sys.exit(main())
