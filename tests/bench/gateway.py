"""A server's call through toolbay beside a direct one, and the memory of five servers in ten windows."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import server
from footprint import TARGET, WINDOWS, mebibytes

PYTHON, NODE = Path(sys.executable).parent, TARGET / "servers/node_modules/.bin"
SERVERS = {
    "time": PYTHON / "mcp-server-time",
    "repos": PYTHON / "mcp-server-git",
    "everything": NODE / "mcp-server-everything",
    "files": NODE / "mcp-server-filesystem",
    "graph": NODE / "mcp-server-memory",
}
ARGUMENTS = {"timezone": "Asia/Tokyo"}
# toolbay speaks 2026-07-28 to a server that knows it, and that costs the server more than 2025-11-25.
STATELESS = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientInfo": {"name": "bench", "version": "1"},
    "io.modelcontextprotocol/clientCapabilities": {},
}


def with_descendants(processes: list[int]) -> list[int]:
    parents = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            parents[int(stat.parent.name)] = int(stat.read_text().rpartition(")")[2].split()[1])
        except OSError:
            continue
    found = set(processes)
    while children := {child for child, parent in parents.items() if parent in found} - found:
        found |= children
    return list(found)


@contextmanager
def configured(toolbay: Path, home: Path) -> Iterator[Mapping[str, str]]:
    """The environment of a home that has the five servers, each confined."""
    home.mkdir()
    path = f"{TARGET / 'node/bin'}{os.pathsep}{os.environ['PATH']}"
    environment = {"PATH": path, "HOME": str(home), "TOOLBAY_HOME": str(home / "toolbay")}
    run = partial(subprocess.run, env=environment, cwd=home, capture_output=True, check=True)
    try:
        for name, program in SERVERS.items():
            run([toolbay, "server", "add", name, "--", program])
        # As on any day but the first: the plugins are compiled, and the definitions are stored.
        run([toolbay, "doctor"])
        server.stop_daemon(toolbay, environment)
        yield environment
    finally:
        server.stop_daemon(toolbay, environment)


def bench_call(toolbay: Path, folder: Path, environment: Mapping[str, str]) -> bool:
    with (
        server.start([toolbay, "serve", "--workspace", folder], environment) as ours,
        server.start([SERVERS["time"]], environment) as direct,
    ):
        mine = partial(ours.time_call, "time_get_current_time", ARGUMENTS, "+09:00")
        theirs = partial(direct.time_call, "get_current_time", ARGUMENTS, "+09:00")
        met = server.compare("mcp-server-time, confined", mine, "a direct call", theirs, 4000, 1.3)
        with server.launch([SERVERS["time"]], environment) as stateless:
            call = {"name": "get_current_time", "arguments": ARGUMENTS, "_meta": STATELESS}

            def alike() -> float:
                return stateless.request("tools/call", call)[1]

            return met & server.compare("the same", mine, "a direct call on 2026-07-28", alike, 4000, 1.3)


def bench_memory(toolbay: Path, folders: list[Path], environment: Mapping[str, str]) -> bool:
    with ExitStack() as running:
        programs = [*SERVERS.values()] * WINDOWS
        peers = [running.enter_context(server.start([program], environment)) for program in programs]
        for peer in peers:
            peer.request("tools/list", {})
        peers[0].time_call("get_current_time", ARGUMENTS, "+09:00")
        theirs = mebibytes(with_descendants([peer.pid for peer in peers]))
    with ExitStack() as running:
        serve: list[str | Path] = [toolbay, "serve", "--workspace"]
        windows = [running.enter_context(server.start([*serve, folder], environment)) for folder in folders]
        for window in windows:
            window.request("tools/list", {})
        windows[0].time_call("time_get_current_time", ARGUMENTS, "+09:00")
        time.sleep(5)
        status = subprocess.check_output([toolbay, "daemon", "status", "--json"], env=environment)
        ours = mebibytes(with_descendants([json.loads(status)["pid"], *(window.pid for window in windows)]))
    return server.report("ten windows with five servers, in MiB", ours, "the fifty processes", theirs, 0.15)


def bench(toolbay: Path, home: Path) -> bool:
    with configured(toolbay, home) as environment:
        folders = [home / f"app{number}" for number in range(WINDOWS)]
        for folder in folders:
            folder.mkdir()
        return bench_memory(toolbay, folders, environment) & bench_call(toolbay, folders[0], environment)
