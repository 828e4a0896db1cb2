"""The time to a new home's first briefing and status, with and without `toolbay setup`."""

import os
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import median

import server

ASSETS = Path(__file__).resolve().parents[2] / "target/assets"
PEER = Path(sys.executable).parent / "mcp-server-git"


def first_results(toolbay: Path, repo: Path, is_set_up: bool) -> float:
    with tempfile.TemporaryDirectory() as home:
        environment = {"PATH": os.environ["PATH"], "HOME": home, "TOOLBAY_HOME": home}
        if is_set_up:
            environment["TOOLBAY_ASSETS"] = str(ASSETS)
        started = time.perf_counter()
        try:
            with server.start([toolbay, "serve", "--workspace", repo], environment) as window:
                window.time_call("session_start", {}, "current_work")
                window.time_call("git_status", {}, "untracked.txt")
                return (time.perf_counter() - started) * 1000
        finally:
            server.stop_daemon(toolbay, environment)


def peers_first_result(repo: Path) -> float:
    started = time.perf_counter()
    with server.start([PEER, "--repository", repo], {"PATH": os.environ["PATH"]}) as peer:
        peer.time_call("git_status", {"repo_path": str(repo)}, "untracked.txt")
        return (time.perf_counter() - started) * 1000


def bench(toolbay: Path, repo: Path) -> bool:
    ours, theirs = partial(first_results, toolbay, repo, True), partial(peers_first_result, repo)
    met = server.compare("a new home's first briefing and status", ours, "mcp-server-git", theirs, 20, 0.5)
    without = median(first_results(toolbay, repo, False) for _ in range(3))
    print(f"| the same without setup | {without:.0f} | | | | |", flush=True)
    return met
