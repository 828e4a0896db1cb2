"""Opening the console beside a connected MCP client."""

import anyio
from mcp import Client


def window(home, folder):
    return Client(home.serve("--workspace", folder), mode="legacy", read_timeout_seconds=120)


def console(home, folder):
    return home.toolbay("console", "--no-open", "--workspace", str(folder))


async def data(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result
    return result.structured_content


async def eventually(condition):
    with anyio.fail_after(60):
        while not await condition():
            await anyio.sleep(0.05)
