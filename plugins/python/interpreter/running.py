"""Running code, and saying where it failed."""

import ast
import io
import sys
import traceback
from collections.abc import Mapping
from types import ModuleType
from typing import Any

from toolbay import ToolError, call_tool
from toolbay.values import to_json

MAX_OUTPUT_BYTES = 64 << 10
MAX_RESULT_BYTES = 8 << 20
MAX_MESSAGE_CHARACTERS = 8000
MAX_FRAMES = 5
FILE = "<code>"
SANDBOXED = "This Python has the standard library and PyYAML, and no files, network or programs. Use a tool."


class Failure(Exception):
    """Why code has no result. It is passed on as it is through the code that ran that code."""


class Output(io.TextIOBase):
    """Keeps the start of what is printed."""

    def __init__(self) -> None:
        self.kept = bytearray()

    def write(self, text: str) -> int:
        if len(self.kept) <= MAX_OUTPUT_BYTES:
            self.kept += text[: MAX_OUTPUT_BYTES + 1].encode(errors="replace")
        return len(text)

    def text(self) -> str:
        is_cut = len(self.kept) > MAX_OUTPUT_BYTES
        return self.kept[:MAX_OUTPUT_BYTES].decode(errors="ignore") + ("… (cut)" if is_cut else "")


def run_script(code: str, variables: Mapping[str, Any]) -> tuple[str, str]:
    """The variable `result` as JSON, and what the code printed."""
    output, streams = Output(), (sys.stdout, sys.stderr)
    sys.stdout = sys.stderr = output
    try:
        return _as_json(execute(code, variables).get("result")), output.text()
    except Failure as failure:
        printed = output.text().rstrip()[-MAX_MESSAGE_CHARACTERS:]
        raise Failure(f"{failure}\nIt printed:\n{printed}" if printed else failure) from None
    finally:
        sys.stdout, sys.stderr = streams


def execute(source: str, variables: Mapping[str, Any], tree: ast.Module | None = None) -> dict[str, Any]:
    """Runs code as a program of its own, and returns its globals. `tree` stands in for the parsed source."""
    module = sys.modules["__main__"] = ModuleType("__main__")
    scope = vars(module)
    scope.update({"call_tool": call_tool, "ToolError": ToolError, **variables})
    try:
        exec(compile(tree or source.removeprefix("\ufeff"), FILE, "exec", dont_inherit=True), scope)
    except Failure:
        raise
    except BaseException as error:
        if not (isinstance(error, SystemExit) and not error.code):
            raise Failure(explain(error, source)) from None
    return scope


def explain(error: BaseException, source: str) -> str:
    """The exception, after the lines of the code that led to it."""
    frames = traceback.walk_tb(error.__traceback__)
    numbers = [number for frame, number in frames if frame.f_code.co_filename == FILE][-MAX_FRAMES:]
    if isinstance(error, SyntaxError) and error.filename == FILE:
        numbers, message = [error.lineno or 1], f"{type(error).__name__}: {error.msg}"
    else:
        message = f"{type(error).__name__}: {error}".removesuffix(": ")[:MAX_MESSAGE_CHARACTERS]
    lines = dict(enumerate(source.replace("\r\n", "\n").split("\n"), start=1))
    quoted = [f"line {number}: {lines.get(number, '').strip()[:200]}" for number in numbers]
    return "\n".join([*quoted, message, *_advice(error, message)])


def _advice(error: BaseException, message: str) -> list[str]:
    if isinstance(error, OSError | ImportError) or "home directory" in message:
        return [SANDBOXED]
    return ["Give the arguments by name: call_tool(tool, **arguments)."] if "call_tool()" in message else []


def _as_json(result: Any) -> str:
    try:
        # The tools have run by now, so an odd value is better shown as text than lost.
        text = to_json(result, str)
    except Failure:
        raise
    except Exception as error:
        raise Failure(f"The result cannot be sent as JSON: {type(error).__name__}: {error}") from None
    if len(text.encode()) > MAX_RESULT_BYTES:
        raise Failure(f"The result has more than {MAX_RESULT_BYTES >> 20} MiB. Return a part, or a summary.")
    return text
