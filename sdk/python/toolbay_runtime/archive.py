"""The files that the snapshot keeps, so that a call can still import a module and show a line of source.

It has the standard library, time zones, and the whole of each package that the plugin has imported.
"""

import ast
import importlib
import importlib.abc
import importlib.machinery
import importlib.util
import linecache
import os
import sys
import zlib
from collections.abc import Iterator, Sequence
from types import ModuleType
from typing import Any

STANDARD_LIBRARY = os.path.dirname(ast.__file__)
# Large parts of it that need a screen or another process.
LEFT_OUT = {"_pyrepl", "ensurepip", "idlelib", "pydoc_data", "site-packages", "tkinter", "turtledemo", "venv"}

# Compressed, by path.
_files: dict[str, bytes] = {}
_folders: set[str] = set()


def read_package_file(package: str, name: str) -> bytes:
    """A KeyError if there is none."""
    return zlib.decompress(_files[f"{sys.modules[package].__path__[0]}/{name}"])


def keep(folder: str, ending: str = ".py") -> None:
    for path in _walk(folder):
        if path.endswith(ending):
            _keep_file(path)


def _keep_file(path: str) -> None:
    if path not in _files:
        with open(path, "rb") as file:
            _files[path] = zlib.compress(file.read())


def _walk(top: str) -> Iterator[str]:
    for folder, inner, names in os.walk(top):
        left_out = LEFT_OUT if folder == STANDARD_LIBRARY else ()
        inner[:] = [
            name for name in inner if name[0] != "." and name != "__pycache__" and name not in left_out
        ]
        _folders.add(folder)
        yield from (f"{folder}/{name}" for name in names)


def keep_time_zones() -> None:
    keep(importlib.import_module("tzdata").__path__[0], ending="")


def seal() -> None:
    """From here on, imports and tracebacks read the archive, and never the files of a call."""
    keep(STANDARD_LIBRARY)
    for name, module in list(sys.modules.items()):
        spec = getattr(module, "__spec__", None)
        if spec and "." not in name and name not in sys.stdlib_module_names:
            for folder in spec.submodule_search_locations or ():
                keep(folder)
            if spec.has_location:
                _keep_file(spec.origin)
    sys.meta_path[sys.meta_path.index(importlib.machinery.PathFinder)] = ArchiveFinder()
    linecache.clearcache()
    linecache.updatecache = _source_lines


def _source_lines(filename: str, module_globals: Any = None) -> list[str]:
    return ArchiveLoader(filename).text().splitlines(keepends=True) if filename in _files else []


class ArchiveLoader(importlib.abc.SourceLoader):
    def __init__(self, path: str) -> None:
        self.path = path

    def get_filename(self, fullname: str) -> str:
        return self.path

    def get_data(self, path: str) -> bytes:
        if path not in _files:
            raise FileNotFoundError(f"{path} is not in the component; read it while plugin.py is imported")
        return zlib.decompress(_files[path])

    def text(self) -> str:
        return importlib.util.decode_source(self.get_data(self.path))


class ArchiveFinder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        stems = [f"{folder}/{name.rpartition('.')[2]}" for folder in path or sys.path]
        for stem in stems:
            for file in [f"{stem}/__init__.py", f"{stem}.py"]:
                if file in _files:
                    return importlib.util.spec_from_file_location(name, file, loader=ArchiveLoader(file))
        if portions := [stem for stem in stems if stem in _folders]:
            namespace = importlib.machinery.ModuleSpec(name, None)
            namespace.submodule_search_locations = portions
            return namespace
        return None
