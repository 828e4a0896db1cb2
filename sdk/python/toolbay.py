"""Write toolbay plugins in Python. `toolbay plugin build` supplies this module."""

import inspect
import json
import types
import typing
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from componentize_py_types import Err
from wit_world.imports import client, host, web

__all__ = [
    "Content",
    "Plugin",
    "Response",
    "ToolError",
    "ask_model",
    "ask_user",
    "client",
    "fetch",
    "host",
    "log",
    "progress",
    "roots",
    "settings",
]

Function = TypeVar("Function", bound=Callable[..., Any])
TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", list: "array", dict: "object"}


class ToolError(Exception):
    """A failure whose message is for the model, and says what to do next."""


class Content(list[dict[str, Any]]):
    """A result of MCP content blocks, such as `{"type": "image", "mimeType": …, "data": …}`."""


class Plugin:
    """A plugin's tools. `plugin.py` has one, named `plugin`."""

    def __init__(
        self,
        name: str,
        version: str = "0.1.0",
        description: str = "",
        needs: Mapping[str, Any] | None = None,
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        """`settings` has a type for each of its settings, as `ask_user` has for each field."""
        self.functions: dict[str, Callable[..., Any]] = {}
        self.manifest: dict[str, Any] = {
            "name": name,
            "version": version,
            "description": description,
            "needs": needs or {},
            "settingsSchema": None if settings is None else _object_schema(settings),
            "tools": [],
        }

    def tool(
        self,
        *,
        read_only: bool = False,
        destructive: bool = False,
        destructive_with: Sequence[str] = (),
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
                    "destructiveWith": list(destructive_with),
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


def _object_schema(fields: Mapping[str, Any]) -> dict[str, Any]:
    properties = {name: _schema(hint) for name, hint in fields.items()}
    for schema in properties.values():
        if len(schema.get("anyOf", [])) == 1:
            schema.update(schema.pop("anyOf")[0])
    required = [name for name, hint in fields.items() if not _is_optional(hint)]
    return {"type": "object", "properties": properties, "required": required}


def _is_optional(hint: Any) -> bool:
    arguments = typing.get_args(hint)
    return (
        _is_optional(arguments[0]) if typing.get_origin(hint) is typing.Annotated else type(None) in arguments
    )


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


def ask_user(message: str, /, **fields: Any) -> dict[str, Any] | None:
    """Shows a form, as in `ask_user("Who?", name=str, age=int | None)`. None if the user declines."""
    form = client.Form(message, json.dumps(_object_schema(fields)))
    answer = _ask("form", client.Question_Form(form))
    return json.loads(answer.value) if isinstance(answer, client.FormAnswer_Accepted) else None


def ask_model(prompt: str, max_tokens: int = 1000, system_prompt: str | None = None) -> str:
    """The reply of the client's language model. It takes the need `sampling`."""
    sampling = client.Sampling(system_prompt, [client.Turn(False, prompt)], max_tokens)
    return str(_ask("model", client.Question_Model(sampling)).text)


def roots() -> list[str]:
    """The workspace's root, and then the client's other folders that this call may read."""
    return list(_ask("roots", client.Question_Roots()))


def _ask(name: str, question: Any) -> Any:
    try:
        return client.ask([(name, question)])[0].value
    except Err as error:
        raise ToolError(error.value) from None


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
