"""HTTP requests. They take the need `http`."""

from collections.abc import Mapping
from dataclasses import dataclass
from json import loads
from typing import Any

from wit_world.imports import web

from .bindings import invoke
from .errors import ToolError
from .values import to_json


@dataclass
class Response:
    """A whole answer, whatever its status."""

    status: int
    headers: dict[str, str]
    body: bytes

    @property
    def ok(self) -> bool:
        return self.status < 300

    def text(self) -> str:
        """The body. A status of 300 or above is an error, which quotes its start."""
        text = self.body.decode(errors="replace")
        if not self.ok:
            raise ToolError(f"The server answered {self.status}: {text[:500]}")
        return text

    def json(self) -> Any:
        """The same, parsed."""
        return loads(self.text())


def fetch(
    url: str,
    method: str = "GET",
    headers: Mapping[str, str] | None = None,
    body: bytes | str = b"",
    *,
    json: Any = None,
) -> Response:
    """Sends a request, to a host that the plugin has among its needs. The host attaches the credential."""
    response = invoke(web.fetch, web.Request(method, url, *encode(headers, body, json)))
    return Response(response.status, dict(response.headers), bytes(response.body))


def encode(
    headers: Mapping[str, str] | None, body: bytes | str, json: Any
) -> tuple[list[tuple[str, str]], bytes]:
    """The headers and the body of a request, as the host takes them."""
    if not isinstance(body, bytes | str):
        raise TypeError(
            f"body must be str or bytes, not {type(body).__name__}. Use json=VALUE to send JSON, and leave "
            "body out to send none"
        )
    given = {name.lower(): value for name, value in (headers or {}).items()}
    if json is not None:
        given, body = {"content-type": "application/json"} | given, to_json(json)
    return list(given.items()), body.encode() if isinstance(body, str) else body
