"""The helper `memory` of a compute step. Each function calls the memory tools, through the gate."""

from datetime import datetime
from typing import Any

from toolbay import ToolError, call_tool
from toolbay.values import to_json

__all__ = [
    "append_to_list",
    "check_known_issues",
    "get_timestamp",
    "read_memory",
    "remove_from_list",
    "update_field",
    "write_memory",
]


def read_memory(key: str) -> Any:
    """What is stored under a key, or an empty dict if nothing is.

    Any other failure raises, because the caller is likely to write back what it has read.
    """
    try:
        found = call_tool("memory_read", key=key)
    except ToolError:
        if key.strip().removesuffix(".yaml").removesuffix(".yml") in _whole(call_tool("memory_read"))["keys"]:
            raise
        return {}
    content = _whole(found)["content"]
    return {} if content is None else content


def _whole(result: dict[str, Any]) -> dict[str, Any]:
    if "result was cut" in result.get("toolbay_notice", ""):
        raise ToolError("It is too large to read whole. Call memory_query for a part of it.")
    return result


def write_memory(key: str, data: Any, validate: bool = True) -> bool:
    """Replaces what is stored under a key. There are no schemas, so `validate` has no effect."""
    call_tool("memory_write", key=key, content=data)
    return True


def update_field(key: str, field_path: str, value: Any) -> bool:
    # As JSON, a text is not mistaken for YAML.
    call_tool("memory_update", key=key, path=field_path, value=to_json(value))
    return True


def append_to_list(key: str, list_path: str, item: Any, match_key: str | None = None) -> bool:
    """With `match_key`, it replaces an item that has the same value there."""
    if match_key and item.get(match_key):
        for position, other in enumerate(_list(key, list_path)):
            if _has(other, match_key, item[match_key]):
                return update_field(key, f"{list_path}.{position}", item)
    call_tool("memory_append", key=key, list_path=list_path, item=to_json(item))
    return True


def remove_from_list(key: str, list_path: str, match_key: str, match_value: Any) -> int:
    """Returns how many items it has removed."""
    items = _list(key, list_path)
    kept = [item for item in items if not _has(item, match_key, match_value)]
    if len(kept) < len(items):
        update_field(key, list_path, kept)
    return len(items) - len(kept)


def _list(key: str, path: str) -> list[Any]:
    found = read_memory(key)
    for name in path.split("."):
        found = found.get(name) if isinstance(found, dict) else None
    return found if isinstance(found, list) else []


def _has(item: Any, key: str, value: Any) -> bool:
    return isinstance(item, dict) and key in item and str(item[key]) == str(value)


def check_known_issues(tool_name: str = "", error_text: str = "") -> dict[str, Any]:
    """`matches` has the known fixes and the recurring errors, each with a `pattern` and a `fix`."""
    found = call_tool("check_known_issues", tool_name=tool_name, error_text=error_text)
    fixes = [(fix, fix.get("fix_applied")) for fix in found["fixes"]]
    fixes += [(error, " ".join(error.get("prevention_steps") or [])) for error in found["patterns"]]
    matches = [{**entry, "pattern": entry.get("error_pattern"), "fix": fix} for entry, fix in fixes]
    return {"matches": matches, "has_known_issues": bool(matches)}


def get_timestamp() -> str:
    return datetime.now().isoformat()
