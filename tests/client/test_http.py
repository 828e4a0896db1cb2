"""Streamable HTTP through the official Python MCP client."""

import json

import pytest
from mcp import Client
from mcp.client.streamable_http import create_mcp_http_client, streamable_http_client

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize("mode", ["legacy", "2026-07-28"])
async def test_a_token_reaches_its_repository_and_can_commit(home, mode):
    home.config.write_text("[daemon]\nhttp = '0'")
    token = home.toolbay("token", "create", "--workspace", str(home.repo("app")))
    home.toolbay("tools")
    url = json.loads(home.toolbay("daemon", "status", "--json"))["http"]
    async with (
        create_mcp_http_client(headers={"Authorization": f"Bearer {token}"}) as http,
        Client(streamable_http_client(url, http_client=http), mode=mode, read_timeout_seconds=120) as client,
    ):
        assert not (await client.call_tool("git_commit", {"message": "Over HTTP"})).is_error
        log = (await client.call_tool("git_log", {})).structured_content
        assert [commit["subject"] for commit in log["commits"]] == ["Over HTTP", "Start app"]
