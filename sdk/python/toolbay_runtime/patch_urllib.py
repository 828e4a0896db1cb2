"""urllib's requests go through the host."""

import http.client
import io
from typing import Any
from urllib.error import URLError
from urllib.request import HTTPHandler, Request
from urllib.response import addinfourl

from .transport import headers_of, send


def open_through_host(_: object, request: Request) -> addinfourl:
    answer = send(request.get_method(), request.full_url, request.header_items(), request.data, URLError)
    headers = headers_of(answer)
    response: Any = addinfourl(io.BytesIO(answer.body), headers, request.full_url, answer.status)
    response.msg = response.reason = http.client.responses.get(answer.status, "")
    response.getheader, response.getheaders = headers.get, headers.items
    return response  # type: ignore[no-any-return]


# Without the module ssl, urllib has no handler for https.
handler: Any = HTTPHandler
handler.http_open = handler.https_open = open_through_host
handler.https_request = handler.http_request
