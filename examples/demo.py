"""Shows two windows on one daemon through the official MCP client, then how to connect an IDE.

Usage: demo.py TOOLBAY FOLDER. It uses a home of its own, and changes nothing in FOLDER.
"""

import asyncio
import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from mcp import Client, StdioServerParameters
from mcp.types import TextContent

QUESTION = "where is a tool call authorized or refused?"


async def call(window: str, client: Client, tool: str, **arguments: object) -> dict[str, Any]:
    """Prints a call, and its error if it fails. Returns its structured result, if it has one."""
    print(f"\n[{window}] {tool} {json.dumps(arguments) if arguments else ''}".rstrip())
    result = await client.call_tool(tool, arguments)
    if result.is_error:
        say(
            *(
                line
                for block in result.content
                if isinstance(block, TextContent)
                for line in block.text.splitlines()
            )
        )
    return dict(result.structured_content or {})


def say(*lines: str) -> None:
    for line in lines:
        print(f"    {line}")


async def describe(window: str, client: Client) -> None:
    info = await call(window, client, "session_info")
    tools = (await client.list_tools()).tools
    say(f"{info['workspace']}: persona {info['persona']}, {len(tools)} tools")


async def show(toolbay: str, folder: Path, scratch: Path, environment: dict[str, str]) -> None:
    def window(workspace: Path) -> Client:
        return Client(
            StdioServerParameters(
                command=toolbay, args=["serve", "--workspace", str(workspace)], env=environment
            )
        )

    async with window(folder) as a, window(scratch) as b:
        await describe("A", a)
        if status := await call("A", a, "git_status"):
            counts = ", ".join(f"{len(status[kind])} {kind}" for kind in ("staged", "unstaged", "untracked"))
            say(f"on {status['branch'] or 'a detached HEAD'}: {counts}")
        log = await call("A", a, "git_log", limit=3)
        say(*(f"{commit['id'][:8]} {commit['subject']}" for commit in log.get("commits", [])))

        found = await call("A", a, "workspace_search_semantic", query=QUESTION, top_k=3)
        say(*(f"{hit['path']}:{hit['start_line']}-{hit['end_line']}" for hit in found.get("items", [])))

        loaded = await call("A", a, "persona_load", persona_name="reviewer")
        say(f"persona {loaded['persona']}, {len((await a.list_tools()).tools)} tools")
        await call("A", a, "git_commit", message="Not from a reviewer")

        await describe("B", b)
        say((await call("B", b, "git_add", files=["hello.txt"]))["output"])
        say((await call("B", b, "git_commit", message="Say hello"))["output"])


def connection_lines(toolbay: str) -> str:
    return f"""
To connect an IDE, with this build or with the copy that `cargo install --locked --path host/cli` makes:

    {shlex.quote(toolbay)} install cursor    # or vscode, claude-code, claude-desktop, codex, zed, gemini
"""


def main() -> None:
    toolbay, folder = os.path.abspath(sys.argv[1]), Path(sys.argv[2]).expanduser().resolve()
    if not folder.is_dir():
        sys.exit(f"There is no folder {folder}.")
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary, "scratch")
        subprocess.run(["git", "init", "--quiet", scratch], check=True)
        # The user's own identity, signing key and hooks have no part in a demonstration.
        settings = {
            "user.name": "toolbay",
            "user.email": "demo@example.com",
            "commit.gpgSign": "false",
            "core.hooksPath": os.devnull,
        }
        for setting in settings.items():
            subprocess.run(["git", "-C", scratch, "config", *setting], check=True)
        (scratch / "hello.txt").write_text("Hello\n")

        environment = {**os.environ, "TOOLBAY_HOME": str(Path(temporary, "home"))}
        print("Two windows share one daemon: A is on your folder, B on a scratch repository.")
        try:
            asyncio.run(show(toolbay, folder, scratch, environment))
            print("\n$ toolbay audit", flush=True)
            subprocess.run([toolbay, "audit"], env=environment, check=True)
        finally:
            subprocess.run(
                [toolbay, "daemon", "stop"], env=environment, stdout=subprocess.DEVNULL, check=False
            )
    print(connection_lines(toolbay))


if __name__ == "__main__":
    main()
