"""A skill's variables in Python, and on their way between steps."""

import base64
import contextlib
import functools
import json
import pickle
from collections.abc import ItemsView, KeysView, ValuesView
from typing import Any, NotRequired, TypedDict

import yaml
from toolbay.values import to_json


class Packed(TypedDict):
    """A variable between two steps. Templates see only its JSON."""

    json: str
    # For a tool's structured result.
    text: NotRequired[str | None]
    # For a value that JSON would change, such as one that holds a date.
    pickle: NotRequired[str | None]


class Fields(dict[str, Any]):
    """A dict whose keys are attributes too, as in `inputs.repo`."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"{name} is not set. For one that may be missing, use .get({name!r})")
        return self[name]


class Config(Fields):
    def __missing__(self, name: str) -> Any:
        raise KeyError(f"config has no {name}. The user can set it under [plugins.skills.settings.config]")


class LenientFields(dict[str, Any]):
    """For a condition. As in a template, a key comes before a method, and what is missing counts as false."""

    def __getattribute__(self, name: str) -> Any:
        if name in self or not hasattr(dict, name):
            return dict.get(self, name)
        return super().__getattribute__(name)


def lenient(value: Any) -> Any:
    if type(value) is dict:
        return LenientFields({key: lenient(member) for key, member in value.items()})
    return [lenient(item) for item in value] if type(value) is list else value


class ToolResult(str):
    """A tool's structured result. As in a template, it is text that has fields too."""

    json: str

    @functools.cached_property
    def fields(self) -> dict[str, Any]:
        return dict(json.loads(self.json))

    def __getitem__(self, key: Any) -> Any:
        return self.fields[key] if isinstance(key, str) else super().__getitem__(key)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self.fields:
            raise AttributeError(f"the result has no field {name}")
        return self.fields[name]

    def get(self, key: str, default: Any = None) -> Any:
        return self.fields.get(key, default)

    def keys(self) -> KeysView[str]:
        return self.fields.keys()

    def values(self) -> ValuesView[Any]:
        return self.fields.values()

    def items(self) -> ItemsView[str, Any]:
        return self.fields.items()


for dumper in [yaml.Dumper, yaml.SafeDumper]:
    dumper.add_multi_representer(Fields, lambda writer, value: writer.represent_dict(value))
    dumper.add_representer(ToolResult, lambda writer, value: writer.represent_str(str(value)))


def unpack(packed: Packed) -> Any:
    if (text := packed.get("text")) is not None:
        result = ToolResult(text)
        result.json = packed["json"]
        return result
    if pickled := packed.get("pickle"):
        # It cannot be made again if its class was defined by the earlier step.
        with contextlib.suppress(Exception):
            return pickle.loads(base64.b64decode(pickled))
    return json.loads(packed["json"])


def pack(value: Any) -> Packed:
    if isinstance(value, ToolResult):
        return {"json": value.json, "text": str(value)}
    packed: Packed = {"json": to_json(value, str)}
    with contextlib.suppress(Exception):
        if not _is_same(json.loads(packed["json"]), value):
            packed["pickle"] = base64.b64encode(pickle.dumps(value)).decode()
    return packed


def _is_same(loaded: Any, value: Any) -> bool:
    """Equality would take a Counter for a dict."""
    if type(loaded) is not type(value):
        return False
    if isinstance(value, dict):
        return loaded.keys() == value.keys() and all(map(_is_same, loaded.values(), value.values()))
    return all(map(_is_same, loaded, value)) if isinstance(value, list) else bool(loaded == value)
