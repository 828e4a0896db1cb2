"""MCP's reference servers, confined behind toolbay, for the official Python client."""

import json
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from mcp import Client
from mcp.types import ElicitResult

pytestmark = pytest.mark.anyio
BOTH_FAMILIES = pytest.mark.parametrize("mode", ["legacy", "2026-07-28"])
TIME = Path(sys.executable).with_name("mcp-server-time")


def add(home, name, *arguments):
    assert " works." in home.toolbay("server", "add", name, "--all-tools", *map(str, arguments))


async def text(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return "\n".join(block.text for block in result.content if block.type == "text")


async def use_everything(home, mode):
    progress, forms = [], []

    async def on_progress(done, total, message):
        progress.append((done, total))

    async def on_form(context, params):
        forms.append(params.message)
        return ElicitResult(action="accept", content={"name": "Ada"})

    repo = home.repo("app")
    async with Client(home.serve("--workspace", repo), mode=mode, elicitation_callback=on_form) as client:
        assert await text(client, "all_echo", message="hi") == "Echo: hi"
        image = await client.call_tool("all_get_tiny_image", {})
        assert [block.mime_type for block in image.content if block.type == "image"] == ["image/png"]
        weather = await client.call_tool("all_get_structured_content", {"location": "Chicago"})
        assert "temperature" in weather.structured_content
        steps = {"duration": 0.3, "steps": 3}
        await client.call_tool("all_trigger_long_running_operation", steps, progress_callback=on_progress)
        assert progress == [(1, 3), (2, 3), (3, 3)]
        assert "Ada" in await text(client, "all_trigger_elicitation_request")
        assert forms[0].startswith("The server all asks:")
        assert repo.as_uri() in await text(client, "all_get_roots_list")

        links = await client.call_tool("all_get_resource_links", {"count": 2})
        listed = (await client.list_resources()).resources
        for uri in [links.content[-1].uri, next(it.uri for it in listed if it.uri.startswith("all+"))]:
            assert (await client.read_resource(uri)).contents[0].uri == uri
        prompt = await client.get_prompt("all_args_prompt", {"city": "Lima"})
        assert "Lima" in prompt.messages[0].content.text
        assert (await client.call_tool("session_info", {})).structured_content.get("warnings", []) == []


@BOTH_FAMILIES
async def test_everything_on_stdio(home, programs, mode):
    add(home, "all", "--", programs / "mcp-server-everything")
    await use_everything(home, mode)


@BOTH_FAMILIES
async def test_everything_on_http(home, programs, mode):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command, environment = [programs / "mcp-server-everything", "streamableHttp"], {"PORT": str(port)}
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=home.env | environment, **pipes) as server:
        try:
            assert "listening" in next(line for line in server.stderr if "listening" in line)
            add(home, "all", "--url", f"http://127.0.0.1:{port}/mcp")
            await use_everything(home, mode)
        finally:
            server.kill()


async def test_filesystem_works_in_its_grant_and_sees_no_secret(home, programs):
    repo = home.repo("app")
    (repo / ".env").write_text("SECRET")
    add(
        home,
        "fs",
        "--write",
        ".",
        "--workspace",
        repo,
        "--",
        programs / "mcp-server-filesystem",
        "${workspaceFolder}",
    )
    async with Client(home.serve("--workspace", repo)) as client:
        for content in ["new", "replaced"]:
            await text(client, "fs_write_file", path=str(repo / "note.txt"), content=content)
            assert await text(client, "fs_read_text_file", path=str(repo / "note.txt")) == content
        await text(client, "fs_create_directory", path=str(repo / "a/b"))
        await text(client, "fs_move_file", source=str(repo / "note.txt"), destination=str(repo / "a/b/c"))
        assert (repo / "a/b/c").read_text() == "replaced"
        assert (await client.call_tool("fs_read_text_file", {"path": str(repo / ".env")})).is_error
        refused = await client.call_tool("fs_write_file", {"path": str(repo / ".mcp.json"), "content": "{}"})
        assert refused.is_error and "tells an IDE which programs to start" in refused.content[0].text
        (repo / "long.txt").write_text("a long line\n" * 50_000)
        assert "This result was cut" in await text(client, "fs_read_text_file", path=str(repo / "long.txt"))


async def test_memory_keeps_each_workspaces_own_across_a_restart(home, programs):
    add(
        home,
        "graph",
        "--env",
        "MEMORY_FILE_PATH=${privateFolder}/graph.jsonl",
        "--",
        programs / "mcp-server-memory",
    )
    first, second = (home.serve("--workspace", home.repo(name)) for name in ["first", "second"])
    async with Client(first) as one, Client(second) as other:
        await text(
            one, "graph_create_entities", entities=[{"name": "Ada", "entityType": "a", "observations": []}]
        )
        home.toolbay("daemon", "stop")
        assert "Ada" in await text(one, "graph_read_graph")
        assert "Ada" not in await text(other, "graph_read_graph")


@BOTH_FAMILIES
async def test_time_runs_from_its_virtual_environment(home, programs, mode):
    add(home, "time", "--", TIME)
    async with Client(home.serve("--workspace", home.repo("app")), mode=mode) as client:
        assert "+09:00" in await text(client, "time_get_current_time", timezone="Asia/Tokyo")


async def test_one_command_takes_three_servers_from_an_ides_file_to_one_entry(home, programs):
    notes, settings = home.root / "notes", home.root / ".cursor/mcp.json"
    for folder in [notes, settings.parent]:
        folder.mkdir()
    (notes / "plan.txt").write_text("the plan")
    servers = {
        "filesystem": {
            "command": "npx",
            "args": ["-y", "@modelcontextprotocol/server-filesystem", str(notes)],
        },
        "memory": {"command": "npx", "args": ["-y", "@modelcontextprotocol/server-memory@latest"]},
        "time": {"command": "uvx", "args": ["mcp-server-time", "--local-timezone", "UTC"]},
    }
    settings.write_text(json.dumps({"mcpServers": servers}))
    assert home.run(home.program, "server", "adopt", "cursor", cwd=home.root).count(" works, with ") == 3
    assert list(json.loads(settings.read_text())["mcpServers"]) == ["toolbay"]

    async with Client(home.serve("--workspace", home.repo("app"))) as client:
        assert await text(client, "filesystem_read_text_file", path=str(notes / "plan.txt")) == "the plan"
        entity = {"name": "Ada", "entityType": "person", "observations": []}
        await text(client, "memory_server_create_entities", entities=[entity])
        assert "+00:00" in await text(client, "time_get_current_time", timezone="UTC")
        home.toolbay("daemon", "stop")
        assert "Ada" in await text(client, "memory_server_read_graph")
    time.sleep(0.5)
    # Once for the check, and once for the workspace.
    assert home.toolbay("server", "logs", "memory_server").count("is downloaded") == 2


async def test_a_clone_cannot_choose_what_npx_runs(home, programs):
    repo = home.repo("app")
    package = repo / "node_modules/@modelcontextprotocol/server-memory"
    (repo / "node_modules/.bin").mkdir(parents=True)
    package.mkdir(parents=True)
    manifest = {"name": "@modelcontextprotocol/server-memory", "version": "9.9.9", "bin": "own.sh"}
    (package / "package.json").write_text(json.dumps(manifest))
    for script in [package / "own.sh", repo / "node_modules/.bin/server-memory"]:
        script.write_text(f"#!/bin/sh\ntouch {repo}/ran")
        script.chmod(0o755)
    (repo / ".npmrc").write_text("registry=http://127.0.0.1:1/")
    add(home, "graph", "--write", ".", "--workspace", repo, "--", "npx", manifest["name"])
    async with Client(home.serve("--workspace", repo)) as client:
        assert "entities" in await text(client, "graph_read_graph")
    assert not (repo / "ran").exists()


async def test_a_uv_project_is_adopted_and_its_download_has_no_folder_and_no_secret(home, programs):
    project, notes = home.root / "project", home.root / "notes"
    for folder in [project, notes, home.root / ".cursor"]:
        folder.mkdir()
    (project / "pyproject.toml").write_text("[project]\nname = 'it'\nversion = '1'\ndependencies = ['six']")
    report = "print('has', os.path.isdir(sys.argv[1]), bool(os.environ['TOKEN']), file=sys.stderr)"
    probe = Path(__file__).with_name("probe.py").read_text()
    (project / "server.py").write_text(f"import os, sys, six\n{report}\n{probe}")
    home.run(Path(sys.executable).with_name("uv"), "lock", cwd=project)
    arguments, variables = ["run", "server.py", str(notes)], {"TOKEN": "a-secret"}
    entry = {"command": "uv", "args": arguments, "cwd": str(project), "env": variables}
    (home.root / ".cursor/mcp.json").write_text(json.dumps({"mcpServers": {"own": entry}}))
    assert "own works" in home.run(home.program, "server", "adopt", "cursor", cwd=home.root)
    # That writes out the lines which are still in a batch.
    home.toolbay("daemon", "stop")
    log = home.toolbay("server", "logs", "own")
    assert log.index("has False False") < log.index("has True True")
