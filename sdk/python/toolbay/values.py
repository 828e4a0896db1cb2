"""Python's values as JSON."""

import dataclasses
import datetime
import json
import math
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from typing import Any
from uuid import UUID

_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))


def _refuse(value: object) -> Any:
    raise TypeError(f"a {type(value).__name__} cannot be sent as JSON; give a dict, a list, a number or text")


def plain(value: Any, otherwise: Callable[[Any], Any] = _refuse) -> Any:
    """A value in JSON's types alone. `otherwise` converts a part that has no usual form there."""
    if value is None or type(value) in (str, bool):
        return value
    if isinstance(value, Enum):
        return plain(value.value, otherwise)
    if isinstance(value, int):
        # A reader would round a larger one.
        return value if -(2**63) <= value < 2**64 else str(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, Mapping):
        return {_key(plain(key, otherwise)): plain(member, otherwise) for key, member in value.items()}
    if isinstance(value, str | PurePath | UUID | Decimal):
        return str(value)
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {
            field.name: plain(getattr(value, field.name), otherwise) for field in dataclasses.fields(value)
        }
    if isinstance(value, set | frozenset):
        return sorted((plain(item, otherwise) for item in value), key=repr)
    if isinstance(value, Iterable) and not isinstance(value, bytes | bytearray):
        return [plain(item, otherwise) for item in value]
    return otherwise(value)


def _key(key: Any) -> str:
    return key if isinstance(key, str) else _ENCODER.encode(key)


def to_json(value: Any, otherwise: Callable[[Any], Any] = _refuse) -> str:
    """The same as text."""
    return well_formed(_ENCODER.encode(plain(value, otherwise)))


def well_formed(text: str) -> str:
    """Python's text may hold half of a surrogate pair, and the host's may not."""
    return text if text.isascii() else text.encode(errors="replace").decode()
