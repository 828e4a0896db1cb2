"""Write toolbay plugins in Python. `toolbay plugin build` supplies this module."""

import inspect
import json
import types
import typing
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from componentize_py_types import Err
from wit_world.imports import host, web

__all__ = ["Content", "Plugin", "Response", "ToolError", "fetch", "host", "log", "progress", "settings"]

Function = TypeVar("Function", bound=Callable[..., Any])
TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", list: "array", dict: "object"}


class ToolError(Exception):
    """A failure whose message is for the model, and says what to do next."""


class Content(list[dict[str, Any]]):
    """A result of MCP content blocks, such as `{"type": "image", "mimeType": …, "data": …}`."""


class Plugin:
    """A plugin's tools. `plugin.py` has one, named `plugin`."""

    def __init__(
        self, name: str, version: str = "0.1.0", description: str = "", needs: Mapping[str, Any] | None = None
    ) -> None:
        self.functions: dict[str, Callable[..., Any]] = {}
        self.manifest: dict[str, Any] = {
            "name": name,
            "version": version,
            "description": description,
            "needs": needs or {},
            "tools": [],
        }

    def tool(
        self,
        *,
        read_only: bool = False,
        destructive: bool = False,
        everyday: bool = False,
        examples: Sequence[str] = (),
        needs: Mapping[str, Any] | None = None,
    ) -> Callable[[Function], Function]:
        """Makes a function a tool. Its docstring is the description, and its annotations give the schema."""

        def register(function: Function) -> Function:
            if not function.__doc__:
                raise TypeError(
                    f"{function.__name__} needs a docstring: it tells the model when to use the tool"
                )
            self.functions[function.__name__] = function
            self.manifest["tools"].append(
                {
                    "name": function.__name__,
                    "description": inspect.getdoc(function),
                    "inputSchema": _input_schema(function),
                    "readOnly": read_only,
                    "destructive": destructive,
                    "everyday": everyday,
                    "examples": list(examples),
                    "needs": needs or {},
                }
            )
            return function

        return register


def _input_schema(function: Callable[..., Any]) -> dict[str, Any]:
    hints = typing.get_type_hints(function, include_extras=True)
    properties, required = {}, []
    for name, parameter in inspect.signature(function).parameters.items():
        properties[name] = _schema(hints.get(name, Any))
        if parameter.default is parameter.empty:
            required.append(name)
        elif parameter.default is not None:
            properties[name]["default"] = parameter.default
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def _schema(hint: Any) -> dict[str, Any]:
    origin, arguments = typing.get_origin(hint) or hint, typing.get_args(hint)
    if origin is typing.Annotated:
        return {**_schema(arguments[0]), "description": str(arguments[1])}
    if origin is typing.Literal:
        return {**_schema(type(arguments[0])), "enum": list(arguments)}
    if origin in (typing.Union, types.UnionType):
        return {"anyOf": [_schema(argument) for argument in arguments if argument is not type(None)]}
    if origin is list and arguments:
        return {"type": "array", "items": _schema(arguments[0])}
    if origin in TYPES:
        return {"type": TYPES[origin]}
    if origin is Any:
        return {}
    raise TypeError(f"a parameter cannot be a {hint}; use str, int, float, bool, list, dict or Literal")


def settings() -> Any:
    """The `settings` table of this plugin's configuration."""
    return json.loads(host.settings())


def log(level: typing.Literal["debug", "info", "warn", "error"], message: str) -> None:
    """Writes a line to the daemon's log, and to a client that has asked for it."""
    host.log(host.Level[level.upper()], message)


def progress(done: float, total: float | None = None, message: str | None = None) -> None:
    """Tells the client how far the call is. `done` must grow with each report."""
    host.progress(float(done), None if total is None else float(total), message)


@dataclass
class Response:
    """A whole answer, whatever its status."""

    status: int
    headers: dict[str, str]
    body: bytes

    def text(self) -> str:
        """The body. A status of 300 or above is an error, which quotes its start."""
        text = self.body.decode(errors="replace")
        if self.status >= 300:
            raise ToolError(f"The server answered {self.status}: {text[:500]}")
        return text

    def json(self) -> Any:
        """The same, parsed."""
        return json.loads(self.text())


def fetch(
    url: str, method: str = "GET", headers: Mapping[str, str] | None = None, body: bytes | str = b""
) -> Response:
    """Sends a request, to a host that the plugin has among its needs. The host attaches the credential."""
    request = web.Request(
        method, url, list((headers or {}).items()), body.encode() if isinstance(body, str) else body
    )
    try:
        response = web.fetch(request)
    except Err as error:
        raise ToolError(error.value) from None
    return Response(response.status, dict(response.headers), bytes(response.body))
