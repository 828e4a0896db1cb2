"""Times toolbay beside its peers, in one run. Usage: bench.py TOOLBAY"""

import os
import sys
import tempfile
import time
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from statistics import median

import first_start
import fixtures
import footprint
import gateway
import neighbours
import scripts
import server

TARGET = Path(__file__).resolve().parents[2] / "target"
PEERS = Path(sys.executable).parent
CONFIG = f"""
[plugins.echo]
path = "{TARGET}/examples/echo.wasm"

[plugins.probe]
path = "{TARGET}/plugins/wasm32-wasip2/plugin/probe.wasm"
timeout_ms = 600000

[personas.developer]
add_modules = ["echo"]

[personas.reviewer]
add_modules = ["probe"]
"""


def bench_echo(toolbay: Path, folder: Path, component: Path, environment: Mapping[str, str]) -> bool:
    with (
        server.start([toolbay, "serve", "--workspace", folder], environment) as ours,
        server.start([PEERS / "act", "run", "--mcp", component], environment) as act,
    ):
        mine, theirs = (partial(each.time_call, "echo", {"text": "hello"}, "hello") for each in (ours, act))
        return server.compare("echo", mine, "ACT", theirs, 10_000, 1)


def bench_start(toolbay: Path, folder: Path, component: Path, environment: Mapping[str, str]) -> bool:
    def first_result(*command: str | Path) -> float:
        started = time.perf_counter()
        with server.start(command, environment) as started_server:
            started_server.time_call("echo", {"text": "hello"}, "hello")
            return (time.perf_counter() - started) * 1000

    ours = partial(first_result, toolbay, "serve", "--workspace", folder)
    return server.compare(
        "start to first result",
        ours,
        "ACT",
        partial(first_result, PEERS / "act", "run", "--mcp", component),
        100,
        0.5,
    )


def bench_git(
    toolbay: Path,
    repo: Path,
    size: str,
    calls: int,
    most: tuple[float, float],
    environment: Mapping[str, str],
) -> bool:
    with (
        server.start([toolbay, "serve", "--workspace", repo], environment) as ours,
        server.start([PEERS / "mcp-server-git", "--repository", repo], environment) as peer,
    ):
        # Opening a window starts indexing, which would slow down both sides.
        server.index(toolbay, repo, environment)
        met = []
        for tool, expected, target in [
            ("git_status", "untracked.txt", most[0]),
            ("git_log", "Change ", most[1]),
        ]:
            # Both list ten commits by default.
            mine = partial(ours.time_call, tool, {}, expected)
            theirs = partial(peer.time_call, tool, {"repo_path": str(repo)}, expected)
            met.append(server.compare(f"{tool}, {size}", mine, "mcp-server-git", theirs, calls, target))

        def after_an_edit(each: server.Server, arguments: Mapping[str, object]) -> float:
            (repo / "src/d0/f2.txt").write_text(f"{time.time_ns()}\n")
            return each.time_call("git_status", arguments, "f2.txt")

        mine, theirs = (
            partial(after_an_edit, ours, {}),
            partial(after_an_edit, peer, {"repo_path": str(repo)}),
        )
        label = f"git_status straight after an edit, {size}"
        return server.compare(label, mine, "mcp-server-git", theirs, calls, 1) and all(met)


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

        server.wait_for_plugins(toolbay, environment)
        print("| Measure, in ms | toolbay | Beside | That | Ratio | Target |\n|---|---|---|---|---|---|")
        try:
            met = [
                bench_echo(toolbay, small, component, environment),
                bench_start(toolbay, small, component, environment),
                first_start.bench(toolbay, small),
                bench_git(toolbay, small, "50 commits, 100 files", 400, (1 / 3, 1 / 5), environment),
                bench_git(toolbay, large, "10,000 commits, 20,000 files", 60, (1 / 3, 1), environment),
            ]
            met.append(neighbours.bench(toolbay, home, environment))
            met.append(scripts.bench(toolbay, small, environment))
            bench_toggle(toolbay, small, config, environment)
        finally:
            server.stop_daemon(toolbay, environment)
        # Only now: another daemon would take a share of the program's pages.
        met.append(footprint.bench(toolbay, home / "ten"))
        met.append(gateway.bench(toolbay, home / "servers"))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
