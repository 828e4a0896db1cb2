"""The requests of the package httpx go through the host."""

from typing import Any

import httpx

from .transport import send


def send_through_host(_: object, request: httpx.Request) -> httpx.Response:
    answer = send(request.method, str(request.url), request.headers.raw, request.read(), httpx.ConnectError)
    return httpx.Response(answer.status, headers=answer.headers, stream=httpx.ByteStream(answer.body))


async def send_through_host_async(transport: object, request: httpx.Request) -> httpx.Response:
    await request.aread()
    return send_through_host(transport, request)


def replace(transport: Any, base: type, **methods: Any) -> None:
    """Has a transport do as its base class does, which opens no connections and loads no TLS."""
    for name in ["__enter__", "__exit__", "close", "__aenter__", "__aexit__", "aclose"]:
        if hasattr(base, name):
            setattr(transport, name, getattr(base, name))
    for name, method in {"__init__": lambda *_, **__: None, **methods}.items():
        setattr(transport, name, method)


replace(httpx.HTTPTransport, httpx.BaseTransport, handle_request=send_through_host)
replace(httpx.AsyncHTTPTransport, httpx.AsyncBaseTransport, handle_async_request=send_through_host_async)
