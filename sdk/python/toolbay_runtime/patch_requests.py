"""The requests of the package requests go through the host."""

import http.client
import io
from types import SimpleNamespace
from typing import Any

import requests
import urllib3

from .transport import headers_of, send


def send_through_host(adapter: Any, request: Any, *_: object, **__: object) -> Any:
    answer = send(
        request.method, request.url, request.headers.items(), request.body, requests.ConnectionError
    )
    # Cookies are read from it.
    original: Any = SimpleNamespace(msg=headers_of(answer), isclosed=lambda: False, close=lambda: None)
    response = urllib3.HTTPResponse(
        io.BytesIO(answer.body),
        urllib3.HTTPHeaderDict(answer.headers),
        answer.status,
        reason=http.client.responses.get(answer.status),
        original_response=original,
        preload_content=False,
        enforce_content_length=False,
    )
    return adapter.build_response(request, response)


library: Any = requests
library.adapters.HTTPAdapter.send = send_through_host
# It would look for ~/.netrc, and that refusal would be given as the cause of any later error.
library.sessions.get_netrc_auth = lambda *_: None
