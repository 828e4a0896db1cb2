"""The component's exports, made from the `Plugin` of `plugin.py`. Each class is the interface of its name."""

import functools
import json
import os
import sys
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from componentize_py_types import Err
from toolbay import Content, Plugin, ToolError, context
from toolbay.bindings import check
from toolbay.values import plain, to_json, well_formed
from wit_world.exports import briefing, capsules, completions, extractor, prompts, resources, tools, workflows

from .frames import first_of_group, format_causes, format_frames
from .loading import BuildError

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


def find_plugin() -> Plugin:
    variables = vars(sys.modules["plugin"])
    for value in [variables.get("plugin"), *variables.values()]:
        if isinstance(value, Plugin):
            return value
    raise BuildError('plugin.py makes no plugin. Add: plugin = Plugin("NAME")')


plugin = find_plugin()


def exported(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Turns any exception into the export's error, where it would otherwise crash the instance."""

    @functools.wraps(function)
    def run(*given: Parameters.args, **named: Parameters.kwargs) -> Result:
        try:
            return function(*given, **named)
        except Err:
            raise
        except BaseException as raised:
            error = first_of_group(raised)
            if isinstance(error, ToolError):
                raise Err(well_formed(str(error))) from None
            print(well_formed(format_frames(error) + format_causes(error)), end="", file=sys.stderr)
            raise Err(well_formed(f"{type(error).__name__}: {error}")) from None

    return run


def enter_workspace(*described: dict[str, Any]) -> None:
    if any("files" in part.get("needs", ()) for part in (plugin.manifest, *described)) and (
        workspace := context().workspace
    ):
        os.chdir(workspace)


def handle(kind: str, name: str, arguments: str) -> Any:
    enter_workspace(*(entry for entry in plugin.manifest[kind] if entry["name"] == name))
    return plugin.handlers[kind][name](json.loads(arguments))


def hook(interface: str, *arguments: Any) -> Any:
    if interface not in plugin.hooks:
        raise ToolError(f"it does not export toolbay:plugin/{interface}")
    # A capsule's writer may read only its app's folder.
    if interface != "capsules":
        enter_workspace()
    return plugin.hooks[interface](*arguments)


def checked(value: Result, hint: Any) -> Result:
    check("the result", value, hint)
    return value


class Tools:
    def manifest(self) -> str:
        return to_json(plugin.manifest)

    @exported
    def call(self, name: str, arguments: str) -> tools.Output:
        result = handle("tools", name, arguments)
        if isinstance(result, Content):
            return tools.Output_Content(to_json(result))
        value = "Done." if result is None else plain(result)
        if isinstance(value, str):
            return tools.Output_Text(well_formed(value))
        return tools.Output_Structured(to_json(value if isinstance(value, dict) else {"result": value}))


class Prompts:
    @exported
    def get(self, name: str, arguments: str) -> prompts.Messages:
        result = handle("prompts", name, arguments)
        if isinstance(result, Content):
            return prompts.Messages_Content(to_json(result))
        return prompts.Messages_Text(checked(result, str))


class Resources:
    @exported
    def all(self) -> list[resources.ResourceInfo]:
        listed = [resource for resource, _ in plugin.readers]
        listed += hook("resources") if "resources" in plugin.hooks else []
        infos = [resources.ResourceInfo(one.uri, one.name, one.description, one.mime_type) for one in listed]
        return checked(infos, list[resources.ResourceInfo])

    @exported
    def read(self, uri: str) -> resources.Content:
        enter_workspace()
        # A fixed URI comes before a template that it fits.
        for resource, read in sorted(plugin.readers, key=lambda reader: "{" in reader[0].uri):
            if (variables := resource.match(uri)) is None:
                continue
            content, mime_type = read(variables), resource.mime_type
            if isinstance(content, bytes):
                return resources.Content(mime_type, resources.Body_Bytes(content))
            if isinstance(content, str):
                return resources.Content(mime_type or "text/plain", resources.Body_Text(well_formed(content)))
            return resources.Content(mime_type or "application/json", resources.Body_Text(to_json(content)))
        raise ToolError("There is no such resource.")


class Completions:
    @exported
    def complete(self, question: completions.Question) -> list[str]:
        return checked(list(hook("completions", question)), list[str])


class Extractor:
    @exported
    def extract(self, path: str) -> extractor.Extracted:
        read = hook("extractor", path)
        whole = extractor.Extracted([extractor.Section(None, read)], None) if isinstance(read, str) else read
        return checked(whole, extractor.Extracted)


class Watcher:
    @exported
    def data_changed(self) -> None:
        hook("watcher")


class Briefing:
    @exported
    def brief(self, occasion: briefing.Occasion) -> str:
        return to_json(hook("briefing", occasion))


class Advisor:
    @exported
    def advise(self, tool: str, error: str) -> str | None:
        advice: str | None = hook("advisor", tool, error)
        return checked(advice, str | None)


class Workflows:
    @exported
    def all(self) -> list[workflows.Workflow]:
        return checked(list(hook("workflows")), list[workflows.Workflow])


class Capsules:
    @exported
    def describe(self, app: capsules.App) -> capsules.Capsule:
        os.chdir(app.folder)
        capsule: capsules.Capsule = hook("capsules", app)
        return checked(capsule, capsules.Capsule)
