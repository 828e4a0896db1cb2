"""A skill's `compute` steps and Python conditions. The skills plugin calls these from a script."""

import ast
import os
import re
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from . import memory
from .running import FILE, Failure, execute, explain
from .variables import Config, Fields, Packed, lenient, pack, unpack

# What a step has without an import.
HELPERS = {
    "re": re,
    "os": os,
    "Path": Path,
    "datetime": datetime,
    "timedelta": timedelta,
    "ZoneInfo": ZoneInfo,
    "memory": memory,
}
# Jinja's spellings, which a condition may use.
CONSTANTS = {"true": True, "false": False, "none": None}
READ_ONLY = {"inputs": Fields, "defaults": Fields, "config": Config}
# The skills plugin puts these names where the code had a template.
PLACEHOLDER = re.compile(r"_template_(\d+)_")


def compute(
    code: str, output: str, variables: Mapping[str, Packed], templates: Sequence[tuple[str, Any]]
) -> dict[str, Packed]:
    """Returns the step's result under `output`, and the earlier results that it has changed in place.

    `templates` has the text and the value of each placeholder.
    """
    given = {name: unpack(packed) for name, packed in variables.items()}
    for name, kind in READ_ONLY.items():
        if isinstance(given.get(name), dict | None):
            given[name] = kind(given.get(name) or {})
    values = {f"_template_{number}_": value for number, (_, value) in enumerate(templates)}
    tree = parse(code)
    _fill_texts(tree, [text for text, _ in templates])
    scope = execute(code, HELPERS | given | values, tree)

    named = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    try:
        mutable = (
            name for name in named & (given.keys() - READ_ONLY.keys()) if not isinstance(given[name], str)
        )
        now = {name: pack(given[name]) for name in mutable}
        changed = {name: packed for name, packed in now.items() if packed["json"] != variables[name]["json"]}
        return changed | {output: pack(_result(scope, HELPERS | given, output, named))}
    except RecursionError:
        raise Failure("The result contains itself, or is nested too deeply.") from None


def _result(scope: Mapping[str, Any], before: Mapping[str, Any], output: str, named: set[str]) -> Any:
    """What the step has assigned comes before what an earlier step left under the same name."""
    there = [name for name in [output, "result"] if name in scope]
    assigned = [name for name in there if name not in before or scope[name] is not before[name]]
    return next((scope[name] for name in assigned or there if name in assigned or name in named), None)


def holds(condition: str, variables: Mapping[str, Packed], unset: Sequence[str]) -> bool:
    """`unset` has the variables of the steps that have not run."""
    given = {name: lenient(unpack(packed)) for name, packed in variables.items()}
    scope = HELPERS | CONSTANTS | dict.fromkeys(unset) | given
    return bool(execute(condition.strip(), scope, parse_condition(condition))["_holds"])


def parse_condition(condition: str) -> ast.Module:
    # The parentheses let it run over several lines.
    return parse(condition.strip(), f"_holds = ({condition.strip()}\n)")


def parse(code: str, statement: str | None = None) -> ast.Module:
    """`statement` stands in for code that is only an expression."""
    try:
        tree = ast.parse(statement or code, FILE)
        # Some mistakes, such as a `return` outside a function, show only now.
        compile(tree, FILE, "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise Failure(explain(error, code)) from None
    return tree


def _fill_texts(tree: ast.Module, texts: Sequence[str]) -> None:
    """After parsing, so that no value can become code."""
    for node in ast.walk(tree) if texts else ():
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            node.value = PLACEHOLDER.sub(lambda found: texts[int(found[1])], node.value)
