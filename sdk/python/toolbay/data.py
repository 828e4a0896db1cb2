"""Folders of the plugin's own. They take the need `data`."""

import os
from pathlib import Path
from typing import Literal

from wit_world.imports import data

from .bindings import invoke


def folder(part: Literal["shared", "workspace", "project", "scratch"] = "shared") -> Path:
    """A folder for all workspaces, for this workspace or project alone, or for what can be made again."""
    return Path(invoke(data.folder, data.Part[part.upper()]))


def is_writable() -> bool:
    """False if the persona grants only reading."""
    return data.is_writable()


def lock() -> data.Lock:
    """`with data.lock():` keeps other calls out while this one reads and then writes."""
    return invoke(data.take_lock)


def scan(below: str | os.PathLike[str]) -> list[data.Entry]:
    """Every file and folder below one, with its size and time."""
    return invoke(data.scan, os.fspath(below))


def replace(file: str | os.PathLike[str], content: bytes | str) -> None:
    """Writes a file whole or not at all, with the folders above it. It then survives a crash."""
    target = Path(file)
    _create_folder(target.parent)
    # The dot keeps it from the host's watcher.
    staged = target.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        staged.write_bytes(content.encode() if isinstance(content, str) else content)
        _sync(staged)
        staged.replace(target)
    finally:
        staged.unlink(missing_ok=True)
    _sync(target.parent)


def _create_folder(path: Path) -> None:
    if path != path.parent and not path.is_dir():
        _create_folder(path.parent)
        path.mkdir(exist_ok=True)
        _sync(path.parent)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
