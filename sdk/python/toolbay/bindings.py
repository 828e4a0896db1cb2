"""Calling the generated bindings. A value of the wrong type would crash them, so each is checked first."""

import dataclasses
import functools
import types
import typing
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from componentize_py_types import Err

from .errors import ToolError

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

# No function of the API takes a wider or a signed integer.
MAX_INTEGER = 2**32 - 1


def invoke(
    binding: Callable[Parameters, Result], *given: Parameters.args, **named: Parameters.kwargs
) -> Result:
    """Calls a function of the host, whose error becomes a `ToolError`."""
    for (name, hint), value in zip(parameters_of(getattr(binding, "__func__", binding)), given, strict=True):
        check(name, value, hint)
    try:
        return binding(*given, **named)
    except Err as error:
        raise ToolError(error.value) from None


@functools.cache
def parameters_of(binding: Callable[..., Any]) -> list[tuple[str, Any]]:
    return [(name, hint) for name, hint in binding.__annotations__.items() if name != "return"]


def check(name: str, value: Any, hint: Any) -> None:
    """Raises unless the host can be handed a value as this type of the bindings."""
    if hint is str and isinstance(value, str):
        # This raises for half of a surrogate pair.
        value.encode()
        return
    kind, members = typing.get_origin(hint) or hint, typing.get_args(hint)
    if kind in (typing.Union, types.UnionType):
        fitting = (member for member in members if isinstance(value, typing.get_origin(member) or member))
        return check(name, value, next(fitting, members[0]))
    if not isinstance(value, kind):
        raise TypeError(f"{name} must be {kind.__name__}, not {type(value).__name__}")
    if kind is int and not 0 <= value <= MAX_INTEGER:
        raise ValueError(f"{name} must be from 0 to {MAX_INTEGER}, not {value}")
    if kind in (list, tuple):
        for item, member in zip(value, members * len(value) if kind is list else members, strict=True):
            check(f"each part of {name}", item, member)
    elif dataclasses.is_dataclass(kind):
        for field in dataclasses.fields(kind):
            check(field.name, getattr(value, field.name), field.type)
