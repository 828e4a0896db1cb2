"""Memory, skills and jobs through the official Python MCP client."""

import pytest
from mcp import Client

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize("mode", ["legacy", "2026-07-28"])
async def test_an_agent_wraps_up_and_the_next_one_picks_up(home, mode):
    server, steps = home.serve("--workspace", home.repo("app")), []

    async def note(done, total, message):
        steps.append(message)

    async with Client(server, mode=mode, read_timeout_seconds=180) as client:
        prompt = await client.get_prompt("wrap_up", {"summary": "Mixed the glaze"})
        assert "skill_run" in prompt.messages[0].content.text
        arguments = {
            "skill_name": "wrap_up",
            "inputs": {"summary": "Mixed the glaze", "next_step": "Fire it"},
        }
        result = await client.call_tool("skill_run", arguments, progress_callback=note)
        assert not result.is_error, result
    assert steps[:2] == ["status", "count"]

    home.toolbay("daemon", "stop")
    async with Client(server, mode=mode, read_timeout_seconds=180) as client:
        briefing = (await client.call_tool("session_start", {"agent": "devops"})).structured_content
        assert briefing["current_work"]["last_session"]["next_step"] == "Fire it"
        await client.call_tool(
            "cron_add",
            {"name": "review", "skill": "review_branch", "cron": "0 9 * * *", "timezone": "Asia/Tokyo"},
        )
        run = (await client.call_tool("cron_run_now", {"name": "review"})).structured_content
        assert run["status"] == "ok", run
