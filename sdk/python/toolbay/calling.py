"""Calling the persona's other tools. It takes the need `tools`."""

import json
from typing import Any

from wit_world.imports import catalog, python, toolbox

from .bindings import invoke
from .values import to_json


def call_tool(tool: str, /, **arguments: Any) -> Any:
    """Returns a tool's structured result as a dict, or else its text. A refusal is a `ToolError`."""
    answer = invoke(toolbox.call, tool, to_json(arguments))
    return answer.text if answer.structured is None else json.loads(answer.structured)


def describe_tool(tool: str) -> toolbox.ToolInfo:
    """Asks the gate without running the tool."""
    return invoke(toolbox.describe, tool)


def has_tool(tool: str) -> bool:
    """Whether any module has this tool, whether or not the persona permits it."""
    return invoke(catalog.has_tool, tool)


def run_python(code: str, /, **variables: Any) -> tuple[Any, str]:
    """Runs code that has only `call_tool`. Returns its variable `result`, and what it printed."""
    outcome = invoke(python.run, code, to_json(variables))
    return json.loads(outcome.value), outcome.output
