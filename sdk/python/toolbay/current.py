"""What a plugin may ask about the current call, and say of it, without any grant."""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime
from os import PathLike, fspath
from typing import Any, Literal

from wit_world.imports import host

from .bindings import invoke
from .values import to_json


def context() -> host.Context:
    """The workspace, project and persona of this call."""
    return host.current_context()


def settings() -> Any:
    """The `settings` table of this plugin's configuration."""
    return json.loads(host.settings())


def local_time() -> datetime:
    """The time in the calling window's zone. `datetime.now()` gives it in UTC."""
    return datetime.fromisoformat(host.local_time())


def log(level: Literal["debug", "info", "warn", "warning", "error"], message: str) -> None:
    """Writes a line to the daemon's log, and to a client that has asked for it."""
    invoke(host.log, host.Level[level.upper().removesuffix("ING")], message)


def progress(done: float, total: float | None = None, message: str | None = None) -> None:
    """Tells the client how far the call is. `done` must grow with each report."""
    invoke(host.progress, float(done), None if total is None else float(total), message)


def emit(
    details: Mapping[str, Any],
    *,
    audience: Literal["workspace", "shared_data"] = "workspace",
    resources: Sequence[str] = (),
    resource_list_changed: bool = False,
    paths: Sequence[str | PathLike[str]] = (),
) -> None:
    """Tells clients of an event, and of the resources that it has changed.

    A persona that may not see one of `paths` hears nothing.
    """
    heard_by, files = host.Audience[audience.upper()], [fspath(path) for path in paths]
    invoke(host.emit, host.Event(heard_by, to_json(details), list(resources), resource_list_changed, files))
