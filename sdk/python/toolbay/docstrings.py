"""Reading the descriptions of parameters out of a docstring."""

import inspect
import re
import textwrap

# Google's style: a heading, and the indented lines below it.
SECTION = re.compile(r"^(?:Args|Arguments|Parameters|Attributes):[ \t]*\n((?:[ \t]+.*\n|\n)*)", re.MULTILINE)
ENTRY = re.compile(r"^(\w+)(?: \(.*?\))?:(.*(?:\n[ \t]+.*)*)", re.MULTILINE)
# Sphinx's style.
FIELD = re.compile(r"^:param (?:.+ )??(\w+):(.*(?:\n[ \t]+.*)*)\n", re.MULTILINE)


def split(docstring: str | None) -> tuple[str, dict[str, str]]:
    """What a docstring says of the whole, and what it says of each parameter."""
    text = inspect.cleandoc(docstring or "") + "\n"
    entries = [entry for body in SECTION.findall(text) for entry in ENTRY.findall(textwrap.dedent(body))]
    described = {name: " ".join(about.split()) for name, about in entries + FIELD.findall(text)}
    return FIELD.sub("", SECTION.sub("", text)).strip(), described
