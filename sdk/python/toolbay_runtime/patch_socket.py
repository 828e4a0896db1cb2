"""There are no sockets. One that was opened before the snapshot would even crash the instance."""

import socket
from typing import NoReturn


def refuse(*_: object, **__: object) -> NoReturn:
    raise OSError(
        "there are no sockets in the sandbox. A plugin sends HTTP requests with toolbay.fetch, urllib, "
        "requests or httpx"
    )


socket.socket.__init__ = refuse  # type: ignore[method-assign]
for name in ["getaddrinfo", "gethostbyname", "socketpair"]:
    setattr(socket, name, refuse)
