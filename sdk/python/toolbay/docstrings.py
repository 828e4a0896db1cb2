"""Reading the descriptions of parameters out of a docstring."""

import inspect
import re
import textwrap
from collections.abc import Container

# Google's style: a heading, and the indented lines below it.
SECTION = re.compile(r"^(?:Args|Arguments|Parameters|Attributes):[ \t]*\n((?:[ \t]+.*\n|\n)*)", re.MULTILINE)
ENTRY = re.compile(r"^(?:[-*] )?(\w+)(?: \(.*?\))?(?::| --? )(.*(?:\n[ \t]+.*)*)", re.MULTILINE)
# Sphinx's style.
FIELD = re.compile(r"^:param (?:.+ )??(\w+):(.*(?:\n[ \t]+.*)*)\n", re.MULTILINE)


def split(docstring: str | None, names: Container[str]) -> tuple[str, dict[str, str]]:
    """What a docstring says of the whole, and of each of these parameters. No text is left out of both."""
    described = {}

    def take_entry(entry: re.Match[str]) -> str:
        if entry[1] not in names:
            return entry[0]
        described[entry[1]] = " ".join(entry[2].split())
        return ""

    def take_section(section: re.Match[str]) -> str:
        return section[0] if ENTRY.sub(take_entry, textwrap.dedent(section[1])).strip() else ""

    text = inspect.cleandoc(docstring or "") + "\n"
    return FIELD.sub(take_entry, SECTION.sub(take_section, text)).strip(), described
