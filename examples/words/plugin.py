"""A plugin in Python that reads the workspace's files, and a web page."""

import re
from collections import Counter
from pathlib import Path
from typing import Annotated

from toolbay import Plugin, fetch, log

plugin = Plugin("words", description="Counts words.")


def commonest(text: str, limit: int) -> dict[str, int]:
    return dict(Counter(re.findall(r"\w+", text.lower())).most_common(limit))


@plugin.tool(read_only=True, needs={"files": "read"})
def words_in_file(path: Annotated[str, "Relative to the workspace."], limit: int = 10) -> dict[str, int]:
    """Counts the commonest words of a file."""
    return commonest(Path(path).read_text(encoding="utf-8"), limit)


@plugin.tool(read_only=True, needs={"http": ["www.rfc-editor.org"]})
def words_in_rfc(number: int, limit: int = 10) -> dict[str, int]:
    """Counts the commonest words of an RFC."""
    log("info", f"Fetching RFC {number}")
    return commonest(fetch(f"https://www.rfc-editor.org/rfc/rfc{number}.txt").text(), limit)
