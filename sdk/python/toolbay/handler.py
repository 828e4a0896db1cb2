"""An author's function, as the host calls it."""

import importlib
import inspect
from collections.abc import Callable, Mapping
from typing import Any

from . import docstrings, shapes


def synchronous(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function itself, or for an `async def` one that runs it to its end."""
    if not inspect.iscoroutinefunction(inspect.unwrap(function)) and not inspect.iscoroutinefunction(
        function
    ):
        return function
    # It is large, so only a plugin that awaits has it loaded.
    asyncio = importlib.import_module("asyncio")
    return lambda *given, **named: asyncio.run(function(*given, **named))


class Handler:
    """A function that is called with a JSON object of arguments."""

    def __init__(self, function: Callable[..., Any]) -> None:
        try:
            self.parameters = shapes.of_parameters(function)
        except TypeError as error:
            raise TypeError(f"in a parameter of {function.__name__}: {error}") from None
        self.description = docstrings.split(function.__doc__, self.parameters.schema["properties"])[0]
        self._function = synchronous(function)

    def __call__(self, arguments: Mapping[str, Any]) -> Any:
        return self._function(**self.parameters.load(arguments))
