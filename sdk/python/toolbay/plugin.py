"""Declaring a plugin's tools, prompts, resources and other exports."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypedDict, TypeVar, Unpack, overload

from . import shapes
from .handler import Handler, synchronous
from .resources import Resource

Function = TypeVar("Function", bound=Callable[..., Any])


class Content(list[dict[str, Any]]):
    """A result of MCP content blocks, such as `{"type": "image", "mimeType": …, "data": …}`."""


class Options(TypedDict, total=False):
    # In place of the function's name and docstring.
    name: str
    description: str
    # What it needs besides the plugin's needs.
    needs: Mapping[str, Any] | None


class ToolOptions(Options, total=False):
    read_only: bool
    destructive: bool
    destructive_with: Sequence[str]
    everyday: bool
    examples: Sequence[str]


class PromptOptions(Options, total=False):
    read_only: bool
    # The tools whose work it does. It is withheld where one of them is denied.
    acts_as: Sequence[str]


def _camel_case(name: str) -> str:
    first, *others = name.split("_")
    return first + "".join(word.title() for word in others)


class Plugin:
    """What a plugin offers. `plugin.py` makes one."""

    def __init__(
        self,
        name: str,
        version: str = "0.1.0",
        description: str = "",
        needs: Mapping[str, Any] | None = None,
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        """`settings` has a type for each of its settings, as `ask_user` has for each field."""
        self.handlers: dict[str, dict[str, Handler]] = {"tools": {}, "prompts": {}}
        self.readers: list[tuple[Resource, Handler]] = []
        # By the name of their interface.
        self.hooks: dict[str, Callable[..., Any]] = {}
        self.manifest: dict[str, Any] = {
            "name": name,
            "version": version,
            "description": description,
            "needs": needs or {},
            "settingsSchema": None if settings is None else shapes.of_form(settings).schema,
            "tools": [],
            "prompts": [],
            "exports": [],
        }

    @overload
    def tool(self, function: Function, /, **options: Unpack[ToolOptions]) -> Function: ...
    @overload
    def tool(
        self, called: str = ..., /, **options: Unpack[ToolOptions]
    ) -> Callable[[Function], Function]: ...
    def tool(self, function: Any = None, /, **options: Unpack[ToolOptions]) -> Any:
        """Makes a function a tool. Its docstring is the description, and its annotations give the schemas."""
        return self._declare("tools", function, options, ToolOptions)

    @overload
    def prompt(self, function: Function, /, **options: Unpack[PromptOptions]) -> Function: ...
    @overload
    def prompt(
        self, called: str = ..., /, **options: Unpack[PromptOptions]
    ) -> Callable[[Function], Function]: ...
    def prompt(self, function: Any = None, /, **options: Unpack[PromptOptions]) -> Any:
        """Makes a function a prompt. It is written as a tool is, and returns the message or `Content`."""
        return self._declare("prompts", function, options, PromptOptions)

    def resource(
        self,
        uri: str,
        *,
        name: str | None = None,
        description: str | None = None,
        mime_type: str | None = None,
    ) -> Callable[[Function], Function]:
        """Makes a function a resource. It gets the URI's variables, and returns text, bytes or JSON."""
        scheme = f"{self.manifest['name']}://"
        if not uri.startswith(scheme):
            raise ValueError(f"the URI {uri} must start with the plugin's name: {scheme}")

        def register(function: Function) -> Function:
            read = Handler(function)
            about = description or read.description or None
            self.readers.append((Resource(uri, name or function.__name__, about, mime_type), read))
            self.manifest["exports"].append("resources")
            return function

        return register

    def list_resources(self, function: Function) -> Function:
        """`() -> list[Resource]` lists more resources, such as those that a template stands for now."""
        return self._hook("resources", function)

    def complete(self, function: Function) -> Function:
        """`(question: Question) -> list[str]` suggests values while an argument is typed."""
        return self._hook("completions", function)

    def extract(self, function: Function) -> Function:
        """`(path: str) -> str | Extracted` reads a document for `search`."""
        return self._hook("extractor", function)

    def data_changed(self, function: Function) -> Function:
        """`() -> None` is called after anything has changed the shared data folder."""
        return self._hook("watcher", function)

    def brief(self, function: Function) -> Function:
        """`(occasion: Occasion) -> dict` adds to the results of `session_start` and `context_filter`."""
        return self._hook("briefing", function)

    def advise(self, function: Function) -> Function:
        """`(tool: str, error: str) -> str | None` adds to the error of any tool that has failed."""
        return self._hook("advisor", function)

    def workflows(self, function: Function) -> Function:
        """`() -> list[Workflow]` lists workflows to offer as prompts, to the filter and to jobs."""
        return self._hook("workflows", function)

    def capsules(self, function: Function) -> Function:
        """`(app: App) -> Capsule` describes an app."""
        return self._hook("capsules", function)

    def _hook(self, interface: str, function: Function) -> Function:
        self.hooks[interface] = synchronous(function)
        self.manifest["exports"].append(interface)
        return function

    def _declare(self, kind: str, first: Any, options: Mapping[str, Any], known: Any) -> Any:
        """`first` is the function under a bare decorator, or else a name or None."""
        if unknown := options.keys() - known.__optional_keys__:
            raise TypeError(
                f"there is no option {min(unknown)}; give {', '.join(sorted(known.__optional_keys__))}"
            )

        def register(function: Function) -> Function:
            handler = Handler(function)
            entry = {
                "name": first if isinstance(first, str) else function.__name__,
                "description": handler.description,
                "inputSchema": handler.parameters.schema,
                "outputSchema": shapes.result_schema(function) if kind == "tools" else None,
                **{_camel_case(key): value for key, value in options.items() if value is not None},
            }
            if not entry["description"]:
                raise TypeError(f"{function.__name__} needs a docstring: it tells the model when to use it")
            self.handlers[kind][entry["name"]] = handler
            self.manifest[kind].append(entry)
            return function

        return register(first) if callable(first) else register
