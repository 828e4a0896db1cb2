"""The main job, through the official Python MCP client, in both of its protocol modes."""

import json
import os
import signal
from contextlib import asynccontextmanager

import anyio
import pytest
from mcp import Client, MCPError, types

pytestmark = pytest.mark.anyio
both_modes = pytest.mark.parametrize("mode", ["legacy", "2026-07-28"])


class Window:
    client = None
    list_changes = 0

    async def tools(self):
        return [tool.name for tool in (await self.client.list_tools()).tools]

    async def data(self, tool, **arguments):
        """The client checks the result against the tool's output schema."""
        result = await self.client.call_tool(tool, arguments)
        assert not result.is_error, result
        return result.structured_content

    async def refusal(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert result.is_error
        return result.content[0].text

    async def until_list_changes(self, count):
        with anyio.fail_after(30):
            while self.list_changes < count:
                await anyio.sleep(0.01)


@asynccontextmanager
async def open_window(server, mode, **options):
    window = Window()

    async def on_message(message):
        if mode == "legacy" and isinstance(message, types.ToolListChangedNotification):
            window.list_changes += 1

    async def follow(subscription):
        async for _ in subscription:
            window.list_changes += 1

    async with Client(
        server, mode=mode, message_handler=on_message, read_timeout_seconds=60, **options
    ) as client:
        window.client = client
        if mode == "legacy":
            yield window
            return
        async with client.listen(tools_list_changed=True) as subscription, anyio.create_task_group() as tasks:
            tasks.start_soon(follow, subscription)
            yield window
            tasks.cancel_scope.cancel()


@both_modes
async def test_a_persona_in_one_window_leaves_the_other_alone(home, mode):
    repo_a, repo_b = home.repo("a"), home.repo("b")
    async with (
        open_window(home.serve("--workspace", repo_a), mode) as a,
        open_window(home.serve("--workspace", repo_b), mode) as b,
    ):
        tools, status = await b.tools(), await b.data("git_status")
        assert await a.tools() == tools
        assert json.loads(home.toolbay("daemon", "status", "--json"))["clients"] == 2

        await a.data("persona_load", persona_name="reviewer")
        await a.until_list_changes(1)
        assert "git_commit" not in await a.tools()
        way_out = 'Call persona_load with "developer"'
        assert way_out in await a.refusal("git_commit", message="no")
        assert way_out in await a.refusal("tool_exec", tool_name="git_commit", args={"message": "no"})
        assert [commit["subject"] for commit in (await a.data("git_log"))["commits"]] == ["Start a"]

        assert (await b.tools(), await b.data("git_status")) == (tools, status)
        assert (await b.data("session_info"))["persona"] == "developer"
        committed = await b.data("git_commit", message="yes")
        assert committed["head"] == home.run("git", "rev-parse", "HEAD", cwd=repo_b)
        assert (await b.data("git_show"))["files"][0]["path"] == "staged.txt"
        found = await b.data("workspace_search_semantic", query="text")
        assert [hit["path"] for hit in found["items"]] == ["staged.txt"]
        assert (a.list_changes, b.list_changes) == (1, 0)


@both_modes
async def test_the_client_outlives_the_daemon_and_hears_of_edits(home, mode):
    async with open_window(home.serve("--workspace", home.repo("a")), mode) as window:
        await window.data("session_start", issue_key="A-1")
        os.kill(json.loads(home.toolbay("daemon", "status", "--json"))["pid"], signal.SIGKILL)
        assert (await window.data("session_info"))["issue_key"] == "A-1"
        await window.until_list_changes(1)

        home.config.write_text('[personas.developer]\nremove_modules = ["git"]\n')
        await window.until_list_changes(2)
        assert "git_status" not in await window.tools()
        with pytest.raises(MCPError, match="There is no tool"):
            await window.client.call_tool("nothing", {})


async def test_the_workspace_comes_from_the_clients_roots(home):
    repo = home.repo("my app")

    async def roots(_context):
        return types.ListRootsResult(roots=[types.Root(uri=repo.as_uri())])

    async with open_window(home.serve(), "legacy", list_roots_callback=roots) as window:
        assert (await window.data("session_info"))["workspace"] == str(repo)
