"""What a skill's Python lacks, found without running it."""

import ast
import builtins
import importlib
from collections.abc import Iterator, Sequence
from typing import Any

from . import memory
from .running import Failure
from .steps import CONSTANTS, HELPERS, PLACEHOLDER, parse, parse_condition

# These can be imported, but each needs a network or another process.
USELESS = {"ftplib", "http.client", "multiprocessing", "smtplib", "socket", "subprocess", "urllib.request"}
# Of pathlib and os.
FILE_METHODS = {"home", "iterdir", "listdir", "makedirs", "mkdir", "read_text", "write_text"}
CATCHING_ALL = {"BaseException", "Exception"}


def check(blocks: Sequence[dict[str, Any]], variables: Sequence[str]) -> dict[str, Any]:
    """The first syntax error. Or else what is missing, and the tools that are called by name."""
    known = {*variables, *HELPERS, *vars(builtins), "call_tool", "ToolError"}
    found: dict[str, set[str]] = {"imports": set(), "names": set(), "files": set(), "tools": set()}
    for block in blocks:
        try:
            tree = (parse_condition if block["is_condition"] else parse)(block["code"])
        except Failure as failure:
            return {"syntax_error": f"in the step {block['step']}: {failure}"}
        needed = _unguarded(tree, {"ImportError", "ModuleNotFoundError"})
        found["imports"].update(name for node in needed for name in _imported(node) if not _can_import(name))
        found["names"].update(_unknown_names(tree, {*known, *CONSTANTS} if block["is_condition"] else known))
        found["tools"].update(filter(None, map(_tool_called, _unguarded(tree, {"ToolError"}))))
        if any(map(_uses_files, _unguarded(tree, {"OSError"}))):
            found["files"].add(block["step"])
    return {kind: sorted(names) for kind, names in found.items()}


def _tool_called(node: ast.AST) -> str | None:
    match node:
        case ast.Call(ast.Name("call_tool"), [ast.Constant(str(name))]) if not PLACEHOLDER.search(name):
            return name
        case ast.Attribute(ast.Name("memory"), name):
            return memory.TOOLS.get(name)
    return None


def _uses_files(node: ast.AST) -> bool:
    match node:
        case ast.Call(ast.Attribute(_, name)):
            return name in FILE_METHODS
        case ast.Call(ast.Name("open")):
            return True
    return False


def _unguarded(tree: ast.AST, errors: set[str]) -> Iterator[ast.AST]:
    """The nodes that are not in a `try` which catches one of these errors."""
    nodes = [tree]
    while nodes:
        node = nodes.pop()
        yield node
        if isinstance(node, ast.Try) and any(_catches(handler, errors) for handler in node.handlers):
            nodes += [*node.handlers, *node.orelse, *node.finalbody]
        else:
            nodes += ast.iter_child_nodes(node)


def _catches(handler: ast.ExceptHandler, errors: set[str]) -> bool:
    caught = (
        {node.id for node in ast.walk(handler.type) if isinstance(node, ast.Name)} if handler.type else errors
    )
    return not caught.isdisjoint(errors | CATCHING_ALL)


def _imported(node: ast.AST) -> list[str]:
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        parent = "." * node.level + (node.module or "")
        return [parent, *({f"{parent}.{alias.name}" for alias in node.names} & USELESS)]
    return []


def _can_import(module: str) -> bool:
    if module in USELESS:
        return False
    try:
        importlib.import_module(module)
    except Exception:
        return False
    return True


def _unknown_names(tree: ast.Module, known: set[str]) -> Iterator[str]:
    """Such as the helpers that only the skill's first engine had."""
    own = {name for node in ast.walk(tree) for name in _names_accounted_for(node)}
    has_own_memory = "memory" in own
    for node in _unguarded(tree, {"NameError"}) if "*" not in own else ():
        match node:
            case ast.Name(name) if name not in known and name not in own and not PLACEHOLDER.fullmatch(name):
                yield name
            case ast.Attribute(ast.Name("memory"), name) if name not in memory.TOOLS and not has_own_memory:
                yield f"memory.{name}"


def _names_accounted_for(node: ast.AST) -> list[str]:
    """The names that a node binds, or asks about as `'name' in dir()` does."""
    match node:
        case (
            ast.Name(name, ast.Store())
            | ast.arg(name)
            | ast.Compare(ast.Constant(str(name)), _, [ast.Call()])
        ):
            return [name]
        case ast.alias(name, alias):
            return [alias or name.partition(".")[0]]
    # Definitions, handlers and patterns.
    return [
        name for name in (getattr(node, "name", None), getattr(node, "rest", None)) if isinstance(name, str)
    ]
