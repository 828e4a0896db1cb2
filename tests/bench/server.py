"""The least MCP client, so that what is timed is the server."""

import json
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import IO, Any

ROUNDS = 20
Timer = Callable[[], float]


class Server:
    def __init__(self, pid: int, stdin: IO[bytes], stdout: IO[bytes]) -> None:
        self.pid, self.stdin, self.stdout = pid, stdin, stdout
        self.last_id = 0

    def request(self, method: str, params: Mapping[str, object]) -> tuple[Any, float]:
        """The result, and the milliseconds from writing the request to having read its answer."""
        self.last_id += 1
        line = (
            json.dumps({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}).encode()
            + b"\n"
        )
        started = time.perf_counter()
        self.stdin.write(line)
        self.stdin.flush()
        while True:
            line = self.stdout.readline()
            elapsed = time.perf_counter() - started
            answer = json.loads(line)
            if answer.get("id") == self.last_id:
                break
        if "error" in answer or answer["result"].get("isError"):
            raise RuntimeError(f"{method} {params} failed: {answer}")
        return answer["result"], elapsed * 1000

    def time_call(self, tool: str, arguments: Mapping[str, object], expected: str) -> float:
        result, milliseconds = self.request("tools/call", {"name": tool, "arguments": arguments})
        if expected not in result["content"][0]["text"]:
            raise RuntimeError(f"{tool} did not say {expected!r}: {result}")
        return milliseconds

    def search(self, query: str, mode: str = "hybrid") -> tuple[Any, float]:
        call = {"name": "workspace_search_semantic", "arguments": {"query": query, "mode": mode}}
        result, milliseconds = self.request("tools/call", call)
        return result["structuredContent"], milliseconds

    def wait_for(self, method: str) -> None:
        while json.loads(self.stdout.readline()).get("method") != method:
            pass


@contextmanager
def launch(command: Sequence[str | Path], environment: Mapping[str, str]) -> Iterator[Server]:
    """With no handshake."""
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, env=environment, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
    ) as process:
        assert process.stdin and process.stdout
        try:
            yield Server(process.pid, process.stdin, process.stdout)
        finally:
            process.terminate()


@contextmanager
def start(command: Sequence[str | Path], environment: Mapping[str, str]) -> Iterator[Server]:
    with launch(command, environment) as server:
        client = {"name": "bench", "version": "1"}
        server.request(
            "initialize", {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}
        )
        server.stdin.write(b'{"jsonrpc": "2.0", "method": "notifications/initialized"}\n')
        server.stdin.flush()
        yield server


def index(toolbay: Path, folder: Path, environment: Mapping[str, str]) -> Any:
    """Waits until a workspace is indexed and embedded, and returns its status."""
    command: list[str | Path] = [toolbay, "index", "--wait", "--json", "--workspace", folder]
    return json.loads(subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout)


def wait_for_plugins(toolbay: Path, environment: Mapping[str, str]) -> None:
    """A new home compiles them in the background, which would slow down what is timed."""
    subprocess.run([toolbay, "doctor"], cwd="/", env=environment, capture_output=True, check=False)


def stop_daemon(toolbay: Path, environment: Mapping[str, str]) -> None:
    subprocess.run([toolbay, "daemon", "stop"], env=environment, stdout=subprocess.DEVNULL, check=False)


def report(label: str, ours: float, peer_name: str, theirs: float, most: float) -> bool:
    """Prints a row, and says whether the ratio is at most `most`."""
    met = ours / theirs <= most
    verdict = f"at most {most:.3g}: {'met' if met else 'MISSED'}"
    print(
        f"| {label} | {ours:.3f} | {peer_name} | {theirs:.3f} | {ours / theirs:.2f} | {verdict} |", flush=True
    )
    return met


def compare(label: str, ours: Timer, peer_name: str, peer: Timer, calls: int, most: float) -> bool:
    """Prints a row, and says whether the ratio of medians is at most `most`.

    The two take turns in rounds, so that a busy moment of the machine falls on both.
    """
    times: tuple[list[float], list[float]] = ([], [])
    for round_number in range(ROUNDS + 1):
        for timer, taken in zip((ours, peer), times, strict=True):
            batch = [timer() for _ in range(calls // ROUNDS)]
            taken.extend(batch if round_number > 0 else [])
    return report(label, median(times[0]), peer_name, median(times[1]), most)
