"""From a type annotation to its JSON Schema, and from JSON back to a value of that type."""

import contextlib
import dataclasses
import datetime
import inspect
import types
import typing
from collections import abc
from collections.abc import Callable, Mapping
from decimal import Decimal
from enum import Enum
from pathlib import Path
from typing import Any
from uuid import UUID

from . import docstrings
from .errors import ToolError
from .values import plain

Schema = dict[str, Any]

JSON_TYPES: dict[Any, str] = {
    str: "string",
    bool: "boolean",
    int: "integer",
    float: "number",
    list: "array",
    dict: "object",
    type(None): "null",
}
# What is sent as text, with the schema's format for it and its parser.
TEXTS: dict[Any, tuple[str | None, Callable[[str], Any]]] = {
    datetime.datetime: ("date-time", datetime.datetime.fromisoformat),
    datetime.date: ("date", datetime.date.fromisoformat),
    datetime.time: ("time", datetime.time.fromisoformat),
    UUID: ("uuid", UUID),
    Path: (None, Path),
    Decimal: (None, Decimal),
}
COLLECTIONS: dict[Any, Callable[[Any], Any]] = {
    list: list,
    abc.Sequence: list,
    abc.Iterable: list,
    tuple: tuple,
    set: set,
    frozenset: frozenset,
}


@dataclasses.dataclass(frozen=True)
class Shape:
    schema: Schema
    # It gets JSON that fits the schema.
    load: Callable[[Any], Any] = lambda value: value


@dataclasses.dataclass(frozen=True)
class Field:
    hint: Any
    is_required: bool
    default: Any = None


def is_record(hint: Any) -> bool:
    return isinstance(hint, type) and (dataclasses.is_dataclass(hint) or typing.is_typeddict(hint))


def is_optional(hint: Any) -> bool:
    members = typing.get_args(hint)
    return is_optional(members[0]) if typing.get_origin(hint) is typing.Annotated else type(None) in members


def of_parameters(function: Callable[..., Any]) -> Shape:
    """Its `load` gives the keyword arguments for a call."""
    hints, fields = typing.get_type_hints(function, include_extras=True), {}
    omitted: dict[str, None] = {}
    for name, parameter in inspect.signature(function).parameters.items():
        hint = hints.get(name, Any)
        if parameter.default is not parameter.empty:
            fields[name] = Field(hint, False, parameter.default)
        else:
            fields[name] = Field(hint, not is_optional(hint))
            omitted[name] = None
    shape = _object(fields, docstrings.split(function.__doc__)[1], outer=None)
    return Shape({**shape.schema, "additionalProperties": False}, lambda given: omitted | shape.load(given))


def of_form(hints: Mapping[str, Any]) -> Shape:
    """An object with these fields, of which those that may be None may be left out."""
    return _object({name: Field(hint, not is_optional(hint)) for name, hint in hints.items()}, {}, outer=None)


def result_schema(function: Callable[..., Any]) -> Schema | None:
    """Only a record, or a list of records, promises a schema."""
    hint = typing.get_type_hints(function).get("return")
    is_list = typing.get_origin(hint) in COLLECTIONS and any(map(is_record, typing.get_args(hint)))
    # A result may hold types that no parameter could have.
    with contextlib.suppress(TypeError):
        if is_record(hint) or is_list:
            return (of_form({"result": hint}) if is_list else _shape(hint, ())).schema
    return None


# In what follows, `outer` has the records that enclose a type. It is None for the fields of a call or a
# form, where clients expect a missing value in place of null.
Outer = tuple[type, ...] | None


def _shape(hint: Any, outer: Outer) -> Shape:
    kind, members = typing.get_origin(hint) or hint, typing.get_args(hint)
    if kind in (Any, object):
        return Shape({})
    if kind in (typing.Required, typing.NotRequired):
        return _shape(members[0], outer)
    if kind is typing.Annotated:
        inner = _shape(members[0], outer)
        return Shape({**inner.schema, "description": str(members[1])}, inner.load)
    if kind in (typing.Union, types.UnionType):
        return _union([_shape(one, outer) for one in members if outer is not None or one is not type(None)])
    if kind is typing.Literal:
        return _choice(list(members))
    if isinstance(kind, type) and issubclass(kind, Enum):
        return _choice(list(kind))
    if kind in TEXTS:
        name, parse = TEXTS[kind]
        return Shape({"type": "string", "format": name} if name else {"type": "string"}, parse)
    if kind is tuple and members and members[-1] is not ...:
        return _tuple([_shape(member, outer or ()) for member in members])
    if kind in COLLECTIONS:
        item = _shape(members[0] if members else Any, outer or ())
        schema = {"type": "array", "items": item.schema} if item.schema else {"type": "array"}
        return Shape(schema, lambda items: COLLECTIONS[kind](map(item.load, items)))
    if kind in (dict, abc.Mapping):
        value = _shape(members[1] if members else Any, outer or ())
        schema = (
            {"type": "object", "additionalProperties": value.schema} if value.schema else {"type": "object"}
        )
        return Shape(schema, lambda given: {key: value.load(member) for key, member in given.items()})
    if kind in JSON_TYPES:
        return Shape({"type": JSON_TYPES[kind]}, int) if kind is int else Shape({"type": JSON_TYPES[kind]})
    if is_record(kind):
        return _record(kind, outer or ())
    # A NewType, or an alias from a `type` statement.
    if meant := getattr(hint, "__supertype__", None) or getattr(hint, "__value__", None):
        return _shape(meant, outer)
    raise TypeError(
        f"{hint} has no JSON form. Use str, int, float, bool, list, dict, Literal, an Enum, a dataclass, "
        "a TypedDict, a date or a Path"
    )


def _choice(choices: list[Any]) -> Shape:
    values = plain(choices)
    kinds = {JSON_TYPES[type(value)] for value in values}
    schema = {"type": kinds.pop(), "enum": values} if len(kinds) == 1 else {"enum": values}
    return Shape(schema, lambda value: choices[values.index(value)])


def _tuple(items: list[Shape]) -> Shape:
    schema = {"type": "array", "prefixItems": [item.schema for item in items]}
    return Shape(
        {**schema, "minItems": len(items), "maxItems": len(items)},
        lambda values: tuple(item.load(value) for item, value in zip(items, values, strict=True)),
    )


def _union(members: list[Shape]) -> Shape:
    def load(value: Any) -> Any:
        # Each member is tried in turn, and the last one's error stands.
        *others, last = [one for one in members if _has_type(one.schema, value)] or members
        for member in others:
            with contextlib.suppress(ToolError, ArithmeticError, TypeError, ValueError):
                return member.load(value)
        return last.load(value)

    return members[0] if len(members) == 1 else Shape({"anyOf": [one.schema for one in members]}, load)


def _has_type(schema: Schema, value: Any) -> bool:
    given = JSON_TYPES[type(value)]
    return schema.get("type", given) == given or (schema["type"], given) == ("number", "integer")


def _record(kind: Any, outer: tuple[type, ...]) -> Shape:
    if kind in outer:
        # It contains itself, so its schema would never end.
        return Shape({"type": "object"}, lambda given: _record(kind, ()).load(given))
    hints = typing.get_type_hints(kind, include_extras=True)
    if typing.is_typeddict(kind):
        fields = {name: Field(hint, name in kind.__required_keys__) for name, hint in hints.items()}
    else:
        fields = {
            field.name: _field(field, hints[field.name]) for field in dataclasses.fields(kind) if field.init
        }
    shape = _object(fields, docstrings.split(kind.__doc__)[1], (*outer, kind))
    return Shape(shape.schema, lambda given: kind(**shape.load(given)))


def _field(field: "dataclasses.Field[Any]", hint: Any) -> Field:
    if field.default is not dataclasses.MISSING:
        return Field(hint, False, field.default)
    return Field(hint, field.default_factory is dataclasses.MISSING)


def _object(fields: Mapping[str, Field], descriptions: Mapping[str, str], outer: Outer) -> Shape:
    shapes = {name: _shape(field.hint, outer) for name, field in fields.items()}
    properties = {}
    for name, field in fields.items():
        more = {"description": descriptions.get(name), "default": plain(field.default)}
        properties[name] = {key: value for key, value in more.items() if value is not None} | shapes[
            name
        ].schema

    def load_field(name: str, value: Any) -> Any:
        try:
            return shapes[name].load(value)
        except (ArithmeticError, ValueError) as error:
            raise ToolError(f"{name} cannot be read: {error}.") from None

    required = [name for name, field in fields.items() if field.is_required]
    return Shape(
        {"type": "object", "properties": properties, "required": required},
        lambda given: {name: load_field(name, value) for name, value in given.items() if name in shapes},
    )
