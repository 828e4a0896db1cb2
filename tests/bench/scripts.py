"""Times script_run beside the same calls from a client, and beside starting Python."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Mapping
from functools import partial
from pathlib import Path

import server

# With no version manager's shim, and below with no site packages, as each would start it more slowly.
PYTHON = Path(sys.executable).resolve()


def start_python() -> float:
    started = time.perf_counter()
    subprocess.run([PYTHON, "-S", "-c", "result = 1"], check=True)
    return (time.perf_counter() - started) * 1000


def bench(toolbay: Path, repo: Path, environment: Mapping[str, str]) -> bool:
    # The interpreter alone: with the model, the other measures would change.
    shutil.copytree(
        os.environ["TOOLBAY_ASSETS"],
        Path(environment["TOOLBAY_HOME"]) / "assets",
        ignore=lambda _, names: [name for name in names if not name.endswith(".wasm")],
    )
    with server.start([toolbay, "serve", "--workspace", repo], environment) as window:

        def script(code: str, expected: str) -> server.Timer:
            return partial(window.time_call, "script_run", {"code": code}, expected)

        def ten_calls(tool: str, arguments: Mapping[str, object], expected: str) -> bool:
            code = f"result = [call_tool({tool!r}, **{arguments!r}) for _ in range(10)]"
            return server.compare(
                f"a script of ten {tool}",
                script(code, expected),
                "ten calls",
                lambda: sum(window.time_call(tool, arguments, expected) for _ in range(10)),
                400,
                2,
            )

        return all(
            [
                ten_calls("git_status", {}, "untracked.txt"),
                ten_calls("echo", {"text": "hello"}, "hello"),
                server.compare(
                    "a trivial script", script("result = 1", "1"), "python3", start_python, 400, 0.25
                ),
            ]
        )
