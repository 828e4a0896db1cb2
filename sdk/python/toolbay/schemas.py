"""Working with the JSON Schemas that `shapes` makes."""

from typing import Any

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


def fits(value: Any, schema: Schema, *, exactly: bool) -> bool:
    """With `exactly`, an object must also have no key that its schema does not know."""
    if "anyOf" in schema:
        return any(fits(value, member, exactly=exactly) for member in schema["anyOf"])
    given, wanted = JSON_TYPES[type(value)], schema.get("type")
    is_whole = given == "integer" or (given == "number" and not exactly and value.is_integer())
    if wanted not in (None, given) and not (is_whole and wanted in ("integer", "number")):
        return False
    if isinstance(value, list):
        items = schema.get("prefixItems", [schema.get("items", {})] * len(value))
        pairs = zip(value, items, strict=False)
        return len(items) == len(value) and all(fits(*pair, exactly=exactly) for pair in pairs)
    if isinstance(value, dict):
        known, others = schema.get("properties", {}), schema.get("additionalProperties", {})
        return (
            value.keys() >= set(schema.get("required", ()))
            and not (exactly and known and value.keys() - known.keys())
            and all(fits(part, known.get(key, others), exactly=exactly) for key, part in value.items())
        )
    return value in schema.get("enum", [value])


def lenient(schema: Schema) -> Schema:
    """The same, except that any field may be missing or null."""
    changed = {key: value for key, value in schema.items() if key != "required"}
    if "properties" in schema:
        changed["properties"] = {name: _or_null(lenient(one)) for name, one in schema["properties"].items()}
    if "anyOf" in schema:
        changed["anyOf"] = [lenient(member) for member in schema["anyOf"]]
    return changed | {key: lenient(schema[key]) for key in ("items", "additionalProperties") if key in schema}


def _or_null(schema: Schema) -> Schema:
    return schema if fits(None, schema, exactly=False) else {"anyOf": [schema, {"type": "null"}]}
