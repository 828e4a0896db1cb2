"""A tool as one writes it for FastMCP. Only the import of `Plugin` and the line that makes one differ."""

from typing import Any

import httpx
from toolbay import Plugin

mcp = Plugin("alerts", description="Tells of weather alerts.", needs={"http": ["api.weather.gov"]})


async def get_json(url: str) -> Any:
    async with httpx.AsyncClient(headers={"Accept": "application/geo+json"}) as client:
        response = await client.get(url, timeout=30)
        return response.raise_for_status().json()


@mcp.tool()
async def get_alerts(state: str, limit: int = 5) -> str:
    """Lists the active weather alerts of a US state.

    Args:
        state: Its two letters, such as CA.
        limit: How many to list at most.
    """
    found = await get_json(f"https://api.weather.gov/alerts/active/area/{state.upper()}")
    alerts = [feature["properties"] for feature in found["features"][:limit]]
    return "\n".join(f"{alert['event']}: {alert['areaDesc']}" for alert in alerts) or "There are no alerts."
