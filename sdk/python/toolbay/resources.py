"""Resources, and templates of them."""

import re
from dataclasses import dataclass
from urllib.parse import unquote


@dataclass
class Resource:
    """Something that a client can read. With a variable in braces, its URI is a template."""

    uri: str
    name: str
    description: str | None = None
    mime_type: str | None = None

    def match(self, uri: str) -> dict[str, str] | None:
        """The values of the template's variables in a URI, if it fits."""
        found = re.fullmatch(re.sub(r"\\\{(\w+)\\\}", r"(?P<\1>[^/]+)", re.escape(self.uri)), uri)
        return {name: unquote(value) for name, value in found.groupdict().items()} if found else None
