"""Importing `plugin.py` with all that it may need later."""

import ast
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
    if native := _native_code_in(error):
        return f"\n{native}"
    if not isinstance(error, ModuleNotFoundError):
        return ""
    if (error.name or "").partition(".")[0] in sys.stdlib_module_names:
        return "\nThe sandbox lacks that part of the standard library. TLS is the host's work."
    return "\nInstall its package in the .venv beside plugin.py, or in the active virtual environment."


def _native_code_in(error: Exception) -> str | None:
    """Says which package has failed to import for that reason, if one has."""
    frames = traceback.walk_tb(error.__traceback__)
    modules = [frame.f_globals["__name__"] for frame, _ in frames if is_authors(frame.f_code.co_filename)]
    if not isinstance(error, ImportError) or not modules:
        return None
    packages = [name.partition(".")[0] for name in [*modules, error.name or ""]]
    if not (native := next(filter(None, map(_native_file, reversed(packages))), None)):
        return None
    imported = next((name for name in packages if name in _installed_packages()), packages[-1])
    return (
        f"{imported} needs native code ({native}), which cannot run in WebAssembly. Use a package in "
        "pure Python. For parameters and results, a dataclass or a TypedDict will do."
    )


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
            _import_for(sys.modules[name])


def _import_for(module: ModuleType) -> None:
    file = getattr(module, "__file__", None) or STANDARD_LIBRARY
    if not is_authors(file) or not os.path.isfile(file):
        return
    tree = ast.parse(Path(file).read_bytes())
    optional = set(_inside(tree, ast.Try))
    for node in _inside(tree, ast.FunctionDef, ast.AsyncFunctionDef):
        for name in _modules_named(node, module.__package__):
            try:
                importlib.import_module(name)
            except Exception as error:
                # Any other failure is left for the call that needs the module.
                if node not in optional and (native := _native_code_in(error)):
                    raise BuildError(f"{module.__name__} imports {name} in a function. {native}") from None


def _inside(tree: ast.AST, *kinds: type) -> Iterator[ast.AST]:
    return (inner for outer in ast.walk(tree) if isinstance(outer, kinds) for inner in ast.walk(outer))


def _modules_named(node: ast.AST, package: str | None) -> list[str]:
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if not isinstance(node, ast.ImportFrom) or (node.level and not package):
        return []
    parent = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
    # What follows `import` may be a module too.
    return [parent, *(f"{parent}.{alias.name}" for alias in node.names)]
