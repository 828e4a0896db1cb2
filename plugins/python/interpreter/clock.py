"""Local time is that of the calling window, at the offset that it has now. WASI knows only UTC."""

import functools
import sys
import time
from typing import Any

from wit_world.imports import host

# The datetime that is written in Python asks the module time. The one in C would not, and the zoneinfo in C
# works with no other.
modules: dict[str, Any] = sys.modules
modules["_datetime"] = modules["_zoneinfo"] = None

_mktime, _strftime = time.mktime, time.strftime


@functools.cache
def _zone() -> tuple[str, int]:
    """Its name, and its seconds east of UTC."""
    name = host.local_time()[19:]
    seconds = int(name[1:3]) * 3600 + int(name[4:6]) * 60
    return name, -seconds if name[0] == "-" else seconds


def localtime(seconds: float | None = None, /) -> time.struct_time:
    name, offset = _zone()
    return time.struct_time(
        (*time.gmtime((time.time() if seconds is None else seconds) + offset), name, offset)
    )


def mktime(moment: time.struct_time, /) -> float:
    return _mktime(moment) - _zone()[1]


def strftime(pattern: str, moment: time.struct_time | None = None, /) -> str:
    return _strftime(pattern, moment or localtime())


replacements: list[Any] = [localtime, mktime, strftime]
for function in replacements:
    # As a class's attribute, such as logging's `converter`, it must not become a method.
    setattr(time, function.__name__, staticmethod(function))
