"""Adapting a library to the sandbox as soon as it is imported."""

import importlib
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

# Each library's module, with the module here that changes it when imported.
PATCHES = {
    "asyncio": "patch_asyncio",
    "httpx": "patch_httpx",
    "mimetypes": "patch_mimetypes",
    "requests": "patch_requests",
    "socket": "patch_socket",
    "urllib.request": "patch_urllib",
    "zoneinfo": "patch_zoneinfo",
}


class PatchingFinder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in PATCHES:
            return None
        found = (finder.find_spec(name, path, target) for finder in sys.meta_path if finder is not self)
        spec = next(filter(None, found), None)
        if spec is None:
            return None
        loader: Any = spec.loader
        execute = loader.exec_module

        def execute_and_patch(module: ModuleType) -> None:
            execute(module)
            importlib.import_module(f"{__package__}.{PATCHES[name]}")

        loader.exec_module = execute_and_patch
        return spec


def install() -> None:
    sys.meta_path.insert(0, PatchingFinder())
