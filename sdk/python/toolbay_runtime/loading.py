"""Importing `plugin.py` with all that it may need later."""

import ast
import contextlib
import importlib
import importlib.util
import os
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

from .archive import STANDARD_LIBRARY
from .frames import format_error, is_authors

NATIVE_ENDINGS = (".so", ".pyd", ".dylib")


class BuildError(Exception):
    """What the author must change."""


def load_plugin() -> None:
    try:
        importlib.import_module("plugin")
    except Exception as error:
        raise BuildError(format_error(error) + _advice(error)) from None
    _import_what_functions_import()


def _advice(error: Exception) -> str:
    if not isinstance(error, ImportError):
        return ""
    frames = traceback.walk_tb(error.__traceback__)
    modules = [frame.f_globals["__name__"] for frame, _ in frames if is_authors(frame.f_code.co_filename)]
    packages = [name.partition(".")[0] for name in [*modules, error.name or ""]]
    if native := next(filter(None, map(_native_file, reversed(packages))), None):
        imported = next((name for name in packages if name in _installed_packages()), packages[-1])
        return (
            f"\n{imported} needs native code ({native}), which cannot run in WebAssembly. Use a package in "
            "pure Python. For parameters and results, a dataclass or a TypedDict will do."
        )
    if isinstance(error, ModuleNotFoundError) and packages[-1] not in sys.stdlib_module_names:
        return "\nInstall its package in the .venv beside plugin.py, or in the active virtual environment."
    return ""


def _native_file(package: str) -> str | None:
    for root in map(Path, sys.path if package else ()):
        for file in [*root.glob(f"{package}.*"), *root.glob(f"{package}/**/*")]:
            if file.name.endswith(NATIVE_ENDINGS):
                return str(file.relative_to(root))
    return None


def _installed_packages() -> set[str]:
    records = [record for root in sys.path for record in Path(root).glob("*.dist-info/RECORD")]
    files = [line.partition(",")[0] for record in records for line in record.read_text("utf-8").splitlines()]
    return {file.partition("/")[0].removesuffix(".py") for file in files}


def _import_what_functions_import() -> None:
    """Otherwise each call would compile those modules again, or not find them at all."""
    installed, seen = _installed_packages(), set[str]()
    while unseen := sys.modules.keys() - seen:
        seen |= unseen
        for name in sorted(name for name in unseen if name.partition(".")[0] not in installed):
            for imported in _imports_of(sys.modules[name]):
                # It may be optional. If it is not, the call that needs it says so.
                with contextlib.suppress(Exception):
                    importlib.import_module(imported)


def _imports_of(module: ModuleType) -> Iterator[str]:
    file = getattr(module, "__file__", None) or STANDARD_LIBRARY
    if not is_authors(file) or not os.path.isfile(file):
        return
    tree = ast.parse(Path(file).read_bytes())
    functions = (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef))
    for node in (node for function in functions for node in ast.walk(function)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (module.__package__ or not node.level):
            parent = importlib.util.resolve_name("." * node.level + (node.module or ""), module.__package__)
            yield from (parent, *(f"{parent}.{alias.name}" for alias in node.names))
