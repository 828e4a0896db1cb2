"""One window's echo while a second workspace is indexed and a third runs an endless plugin loop."""

import json
import subprocess
import time
from collections.abc import Mapping
from pathlib import Path
from statistics import median, quantiles

import fixtures
import server


def bench(toolbay: Path, home: Path, environment: Mapping[str, str]) -> bool:
    indexed = fixtures.repository(home / "indexed", 1, 40_000, environment)
    for name in ["quiet", "looping"]:
        (home / name).mkdir()
    serve: list[str | Path] = [toolbay, "serve", "--workspace"]
    status: list[str | Path] = [toolbay, "index", "--json", "--workspace", indexed]
    with (
        server.start([*serve, home / "quiet"], environment) as window,
        server.start([*serve, home / "looping"], environment) as looping,
    ):

        def echoes(count: int) -> list[float]:
            # With pauses, as an agent calls: a tight loop would keep its threads on the processor.
            times = []
            for _ in range(count):
                time.sleep(0.001)
                times.append(window.time_call("echo", {"text": "hello"}, "hello"))
            return times

        def is_indexing() -> bool:
            return bool(
                json.loads(
                    subprocess.run(status, env=environment, capture_output=True, check=True).stdout
                ).get("busy")
            )

        quiet = median(echoes(2000))
        looping.request("tools/call", {"name": "persona_load", "arguments": {"persona_name": "reviewer"}})
        looping.stdin.write(
            b'{"jsonrpc": "2.0", "id": "spin", "method": "tools/call", "params": {"name": "spin"}}\n'
        )
        looping.stdin.flush()
        busy: list[float] = []
        while is_indexing():
            busy += echoes(200)
        looping.stdin.write(b'{"jsonrpc": "2.0", "id": "after", "method": "ping"}\n')
        looping.stdin.flush()
        first = next(answer for answer in map(json.loads, looping.stdout) if "id" in answer)
        assert first["id"] == "after", f"the loop did not last: {first}"
    return server.report(
        f"echo p99 of {len(busy)}, beside an index and a loop",
        quantiles(busy, n=100)[98],
        "its quiet median",
        quiet,
        20,
    )
