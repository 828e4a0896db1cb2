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
from .schemas import JSON_TYPES, Schema, fits, lenient
from .values import plain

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
    shape = _object(fields, docstrings.split(function.__doc__, fields)[1], outer=None)
    return Shape({**shape.schema, "additionalProperties": False}, lambda given: omitted | shape.load(given))


def of_form(hints: Mapping[str, Any]) -> Shape:
    """An object with these fields, of which those that may be None may be left out."""
    return _object({name: Field(hint, not is_optional(hint)) for name, hint in hints.items()}, {}, outer=None)


def result_schema(function: Callable[..., Any]) -> Schema | None:
    """Only a record, or a list of records, promises a schema."""
    # A result may hold types that no parameter could have, or that only a type checker knows.
    with contextlib.suppress(NameError, TypeError):
        hint = typing.get_type_hints(function).get("return")
        is_list = typing.get_origin(hint) in COLLECTIONS and typing.get_args(hint)
        record = typing.get_args(hint)[0] if is_list else hint
        if is_record(record):
            schema = _shape(hint, ()).schema
            # A TypedDict often stands for a service's JSON, which nothing has held to it.
            schema = lenient(schema) if typing.is_typeddict(record) else schema
            return {"type": "object", "properties": {"result": schema}} if is_list else schema
    return None


# In what follows, `outer` has the records and aliases that enclose a type. It is None for the fields of
# a call or a form, where clients expect a missing value in place of null.
Outer = tuple[Any, ...] | None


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
        key, value = members or (Any, Any)
        return _mapping(key, value, outer or ())
    if kind in JSON_TYPES:
        return Shape({"type": JSON_TYPES[kind]}, int) if kind is int else Shape({"type": JSON_TYPES[kind]})
    if is_record(kind):
        return _record(kind, outer or ())
    if hasattr(hint, "__supertype__"):
        return _shape(hint.__supertype__, outer)
    if hasattr(hint, "__value__"):
        # An alias from a `type` statement, which may contain itself.
        return Shape({}) if hint in (outer or ()) else _shape(hint.__value__, (*(outer or ()), hint))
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


def _mapping(key_hint: Any, value_hint: Any, outer: tuple[Any, ...]) -> Shape:
    key, value = Shape({}), Shape({})
    # What has no JSON form is passed on as it comes.
    with contextlib.suppress(TypeError):
        key = _shape(key_hint, outer)
        value = _shape(value_hint, outer)
    schema = {"type": "object", "additionalProperties": value.schema} if value.schema else {"type": "object"}
    return Shape(schema, lambda given: {key.load(name): value.load(part) for name, part in given.items()})


def _union(members: list[Shape]) -> Shape:
    def load(value: Any) -> Any:
        *others, last = (
            [member for member in members if fits(value, member.schema, exactly=True)]
            or [member for member in members if fits(value, member.schema, exactly=False)]
            or [Shape({})]
        )
        # A text may fit a date's schema and be none.
        for member in others:
            with contextlib.suppress(ToolError, ArithmeticError, ValueError):
                return member.load(value)
        return last.load(value)

    return members[0] if len(members) == 1 else Shape({"anyOf": [one.schema for one in members]}, load)


def _record(kind: Any, outer: tuple[Any, ...]) -> Shape:
    if kind in outer:
        # It contains itself, so its schema would never end.
        return Shape({"type": "object"}, lambda given: _record(kind, ()).load(given))
    hints = typing.get_type_hints(kind, include_extras=True)
    if typing.is_typeddict(kind):
        fields = {name: _key(hint, name in kind.__required_keys__) for name, hint in hints.items()}
    else:
        fields = {
            field.name: _field(field, hints[field.name]) for field in dataclasses.fields(kind) if field.init
        }
    shape = _object(fields, docstrings.split(kind.__doc__, fields)[1], (*outer, kind))
    return Shape(shape.schema, lambda given: kind(**shape.load(given)))


def _key(hint: Any, is_required: bool) -> Field:
    # Where annotations are postponed, the class has not seen these two marks.
    marks: dict[Any, bool] = {typing.Required: True, typing.NotRequired: False}
    return Field(hint, marks.get(typing.get_origin(hint), is_required))


def _field(field: "dataclasses.Field[Any]", hint: Any) -> Field:
    if field.default is not dataclasses.MISSING:
        return Field(
            hint | None if field.default is None and not is_optional(hint) else hint, False, field.default
        )
    return Field(hint, field.default_factory is dataclasses.MISSING)


def _object(fields: Mapping[str, Field], descriptions: Mapping[str, str], outer: Outer) -> Shape:
    shapes = {name: _shape(field.hint, outer) for name, field in fields.items()}
    properties = {}
    for name, field in fields.items():
        more = {"description": descriptions.get(name), "default": plain(field.default)}
        given = {key: value for key, value in more.items() if value is not None}
        properties[name] = given | shapes[name].schema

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
