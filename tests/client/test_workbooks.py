"""Workbooks, with their prompt and resources, through the official Python MCP client."""

import json

import anyio
import pytest
from mcp import Client

pytestmark = pytest.mark.anyio
EVENTS = "workbook://events"


def researcher(home, mode):
    home.config.write_text("default_persona = 'researcher'")
    return Client(home.serve("--workspace", home.repo("app")), mode=mode, read_timeout_seconds=120)


async def data(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result
    return result.structured_content


@pytest.mark.parametrize("mode", ["legacy", "2026-07-28"])
async def test_a_note_is_added_scoped_by_the_prompt_and_found(home, mode):
    async with researcher(home, mode) as client:
        for name in ["Cider", "Perry"]:
            await data(client, "create_workbook", name=name)
            await data(client, "add_workbook_file", workbook_id=name, filename="a.md", content="Add yeast.")
        await data(client, "create_context", name="Pears", workbook_ids=["Perry"])

        assert [prompt.name for prompt in (await client.list_prompts()).prompts] == ["context"]
        prompt = await client.get_prompt("context", {"action": "activate", "name": "pears"})
        assert "Pears" in prompt.messages[0].content.text
        hits = (await data(client, "rag_search_content", query="yeast"))["results"]
        assert [hit["workbookName"] for hit in hits] == ["Perry"]
        assert [resource.name for resource in (await client.list_resources()).resources][2:] == [
            "Cider",
            "Perry",
        ]


async def test_a_subscriber_on_2026_07_28_hears_of_an_event_and_reads_it(home):
    async with researcher(home, "2026-07-28") as client:
        async with client.listen(resource_subscriptions=[EVENTS]) as subscription:
            await data(client, "create_workbook", name="Cider")
            with anyio.fail_after(30):
                assert (await anext(aiter(subscription))).uri == EVENTS
        [event] = json.loads((await client.read_resource(EVENTS)).contents[0].text)["events"]
        assert (event["event"], event["workbookName"]) == ("workbook:created", "Cider")
