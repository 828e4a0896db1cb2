"""The component's exports, made from the `plugin` of `plugin.py`."""

import importlib
import json
import os
import traceback
from typing import Any

from componentize_py_types import Err
from plugin import plugin
from toolbay import Content, ToolError, host
from wit_world.exports import tools

# Only what is imported by now is in the component, and the standard library imports these on first use.
CODECS = ["ascii", "cp1252", "idna", "latin_1", "utf_8_sig", "utf_16", "utf_16_be", "utf_16_le"]
for module in ["_strptime", "copy", "heapq", "unicodedata", "warnings", *(f"encodings.{c}" for c in CODECS)]:
    importlib.import_module(module)


class Tools:
    def manifest(self) -> str:
        return json.dumps(plugin.manifest)

    def call(self, name: str, arguments: str) -> Any:
        try:
            _enter_workspace(name)
            return _output(plugin.functions[name](**json.loads(arguments)))
        except ToolError as error:
            raise Err(str(error)) from None
        except Err:
            raise
        except Exception as error:
            # Without the source lines: the sandbox would refuse their files, and give that as the reason.
            for frame, line in traceback.walk_tb(error.__traceback__):
                print(f"{frame.f_code.co_filename}:{line} in {frame.f_code.co_name}", flush=True)
            raise Err(f"{type(error).__name__}: {error}") from None


def _enter_workspace(name: str) -> None:
    described = [plugin.manifest, *(tool for tool in plugin.manifest["tools"] if tool["name"] == name)]
    if any("files" in part["needs"] for part in described) and (
        workspace := host.current_context().workspace
    ):
        os.chdir(workspace)


def _output(value: Any) -> Any:
    if value is None or isinstance(value, str):
        return tools.Output_Text("Done." if value is None else value)
    if isinstance(value, Content):
        return tools.Output_Content(json.dumps(value))
    return tools.Output_Structured(json.dumps(value if isinstance(value, dict) else {"result": value}))
