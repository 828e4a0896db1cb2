"""The Python interpreter behind `toolbay:plugin/python`. `toolbay setup` builds it as it would any plugin."""

import importlib
import json
from typing import Any

# First, because it decides which implementation of datetime the others get.
import interpreter.clock  # noqa: F401
from interpreter.running import Failure, run_script
from toolbay import Plugin
from toolbay.bindings import parameters_of
from wit_world.imports import toolbox

# The rest of the standard library is compiled when a script imports it.
PRELOADED = """
    base64 bisect calendar collections copy csv dataclasses decimal difflib fnmatch fractions functools
    hashlib heapq html itertools math operator pprint random shlex statistics string textwrap tomllib
    unicodedata urllib.parse uuid xml.etree.ElementTree interpreter.checks interpreter.steps
"""
for module in PRELOADED.split():
    importlib.import_module(module)

plugin = Plugin("python", description="Runs Python code that can only call tools.", needs={"tools": True})


@plugin.tool
def run(code: str, variables: str) -> dict[str, Any]:
    """Runs code with the members of a JSON object as its globals. Gives `value` and `output`, or `error`."""
    try:
        value, output = run_script(code, json.loads(variables))
    except Failure as failure:
        return {"error": str(failure)}
    return {"value": value, "output": output}


# What a first run sets up is then part of the snapshot.
parameters_of(toolbox.call)
run("result = {'numbers': [1, 2.5]}", "{}")
