"""Sending the request of an HTTP library through the host."""

from collections.abc import Callable, Iterable
from http.client import HTTPMessage
from typing import Any

from componentize_py_types import Err
from wit_world.imports import web

# The connection and its compression are the host's.
HOST_HEADERS = {"accept-encoding", "connection", "host", "keep-alive", "te", "transfer-encoding"}


def send(
    method: str, url: str, headers: Iterable[tuple[Any, Any]], body: Any, failure: Callable[[str], Exception]
) -> web.Response:
    """`failure` makes the library's own exception, which is what the plugin's code expects."""
    named = [(_text(name), _text(value)) for name, value in headers]
    kept = [(name, value) for name, value in named if name.lower() not in HOST_HEADERS]
    try:
        return web.fetch(web.Request(method, url, kept, _bytes(body)))
    except Err as error:
        raise failure(error.value) from None


def headers_of(answer: web.Response) -> HTTPMessage:
    """As the standard library holds them."""
    headers = HTTPMessage()
    for name, value in answer.headers:
        headers[name] = value
    return headers


def _text(value: Any) -> str:
    return value.decode("latin-1") if isinstance(value, bytes) else str(value)


def _bytes(body: Any) -> bytes:
    """A body may also be a file, or come in parts."""
    if isinstance(body, str):
        return body.encode()
    if isinstance(body, bytes | bytearray | memoryview):
        return bytes(body)
    if isinstance(body, dict):
        raise TypeError("a request's body must be bytes, not dict; encode it with json.dumps or urlencode")
    return b"".join(map(_bytes, body or ()))
