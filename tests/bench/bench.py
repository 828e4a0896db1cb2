"""Times toolbay beside its peers, in one run. Usage: bench.py TOOLBAY"""

import os
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from statistics import median

import fixtures
import server

TARGET = Path(__file__).resolve().parents[2] / "target"
PEERS = Path(sys.executable).parent
ROUNDS = 20
CONFIG = f"""
[plugins.echo]
path = "{TARGET}/examples/echo.wasm"

[personas.developer]
add_modules = ["echo"]
"""

Timer = Callable[[], float]


def compare(label: str, ours: Timer, peer_name: str, peer: Timer, calls: int, most: float | None) -> bool:
    """Prints a row, and says whether the ratio of medians is at most `most`.

    The two take turns in rounds, so that a busy moment of the machine falls on both.
    """
    times: tuple[list[float], list[float]] = ([], [])
    for round_number in range(ROUNDS + 1):
        for timer, taken in zip((ours, peer), times, strict=True):
            batch = [timer() for _ in range(calls // ROUNDS)]
            taken.extend(batch if round_number > 0 else [])
    mine, theirs = map(median, times)
    met = most is None or mine / theirs <= most
    verdict = "" if most is None else f"at most {most:g}: {'met' if met else 'MISSED'}"
    print(
        f"| {label} | {mine:.3f} | {peer_name} | {theirs:.3f} | {mine / theirs:.2f} | {verdict} |", flush=True
    )
    return met


def bench_echo(toolbay: Path, folder: Path, component: Path, environment: Mapping[str, str]) -> bool:
    with (
        server.start([toolbay, "serve", "--workspace", folder], environment) as ours,
        server.start([PEERS / "act", "run", "--mcp", component], environment) as act,
    ):
        mine, theirs = (partial(each.time_call, "echo", {"text": "hello"}, "hello") for each in (ours, act))
        return compare("echo", mine, "ACT", theirs, 10_000, 2)


def bench_git(
    toolbay: Path, repo: Path, size: str, calls: int, most: float | None, environment: Mapping[str, str]
) -> bool:
    with (
        server.start([toolbay, "serve", "--workspace", repo], environment) as ours,
        server.start([PEERS / "mcp-server-git", "--repository", repo], environment) as peer,
    ):
        # Opening a window starts indexing, which would slow down both sides.
        server.index(toolbay, repo, environment)
        met = []
        for tool, expected in [("git_status", "untracked.txt"), ("git_log", "Change ")]:
            # Both list ten commits by default.
            mine = partial(ours.time_call, tool, {}, expected)
            theirs = partial(peer.time_call, tool, {"repo_path": str(repo)}, expected)
            met.append(compare(f"{tool}, {size}", mine, "mcp-server-git", theirs, calls, most))
        return all(met)


def bench_toggle(toolbay: Path, folder: Path, config: Path, environment: Mapping[str, str]) -> None:
    on = config.read_text()
    delays = []
    with server.start([toolbay, "serve", "--workspace", folder], environment) as window:
        window.request("tools/list", {})
        for number in range(20):
            # At a different moment of the daemon's polling each time.
            time.sleep(number * 0.023)
            started = time.perf_counter()
            config.write_text(on if number % 2 else on.replace('["echo"]', "[]"))
            window.wait_for("notifications/tools/list_changed")
            delays.append((time.perf_counter() - started) * 1000)
    print(f"\nFrom an edit to its notification: median {median(delays):.0f} ms, most {max(delays):.0f} ms.")


def main() -> int:
    toolbay = Path(sys.argv[1]).resolve()
    component = fixtures.act_echo(TARGET / "bench/act_echo")
    with tempfile.TemporaryDirectory() as temporary:
        home = Path(temporary)
        environment = {"PATH": os.environ["PATH"], "HOME": temporary, "TOOLBAY_HOME": temporary}
        config = home / "config.toml"
        config.write_text(CONFIG)
        small = fixtures.repository(home / "small", 50, 100, environment)
        large = fixtures.repository(home / "large", 10_000, 20_000, environment)

        print("| Call | toolbay, ms | Peer | Peer, ms | Ratio | Target |\n|---|---|---|---|---|---|")
        try:
            met = [
                bench_echo(toolbay, small, component, environment),
                bench_git(toolbay, small, "50 commits, 100 files", 400, 1, environment),
                bench_git(toolbay, large, "10,000 commits, 20,000 files", 60, None, environment),
            ]
            bench_toggle(toolbay, small, config, environment)
        finally:
            server.stop_daemon(toolbay, environment)
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
