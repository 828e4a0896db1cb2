"""The helper `memory` of a compute step. Each function calls the memory tools, through the gate."""

import re
from datetime import datetime
from typing import Any

from toolbay import ToolError, call_tool
from toolbay.values import to_json

# Each function, with the tool that it calls.
TOOLS = {
    "append_to_list": "memory_append",
    "check_known_issues": "check_known_issues",
    "get_timestamp": None,
    "read_memory": "memory_read",
    "remove_from_list": "memory_remove",
    "update_field": "memory_update",
    "write_memory": "memory_write",
}


def read_memory(key: str) -> Any:
    """What is stored under a key, or an empty dict if nothing is.

    Any other failure raises, because the caller is likely to write back what it has read.
    """
    try:
        found = call_tool("memory_read", key=key)
    except ToolError:
        if key.strip().removesuffix(".yaml").removesuffix(".yml") in call_tool("memory_read")["keys"]:
            raise
        return {}
    return {} if found["content"] is None else found["content"]


def write_memory(key: str, data: Any, validate: bool = True) -> bool:
    """Replaces what is stored under a key. There are no schemas, so `validate` has no effect."""
    call_tool("memory_write", key=key, content=data)
    return True


def update_field(key: str, field_path: str, value: Any) -> bool:
    call_tool("memory_update", key=key, path=field_path, value=_as_yaml(value))
    return True


def append_to_list(key: str, list_path: str, item: Any, match_key: str | None = None) -> bool:
    """With `match_key`, it replaces an item that has the same value there."""
    call_tool("memory_append", key=key, list_path=list_path, item=_as_yaml(item), match_key=match_key)
    return True


def remove_from_list(key: str, list_path: str, match_key: str, match_value: Any) -> int:
    """Returns how many items it has removed."""
    match = {"match_key": match_key, "match_value": match_value}
    return len(call_tool("memory_remove", key=key, list_path=list_path, **match)["removed"])


def _as_yaml(value: Any) -> str:
    """The tools read a text as YAML. JSON is YAML that means just what it says, but for these characters."""
    return re.sub("[\x7f-\x9f\ufffe\uffff]", lambda found: f"\\u{ord(found[0]):04x}", to_json(value))


def check_known_issues(tool_name: str = "", error_text: str = "") -> dict[str, Any]:
    """`matches` has the known fixes and the recurring errors, each with a `pattern` and a `fix`."""
    found = call_tool("check_known_issues", tool_name=tool_name, error_text=error_text)
    fixes = [(fix, fix.get("fix_applied")) for fix in found["fixes"]]
    fixes += [(error, " ".join(error.get("prevention_steps") or [])) for error in found["patterns"]]
    matches = [{**entry, "pattern": entry.get("error_pattern"), "fix": fix} for entry, fix in fixes]
    return {"matches": matches, "has_known_issues": bool(matches)}


def get_timestamp() -> str:
    return datetime.now().isoformat()
