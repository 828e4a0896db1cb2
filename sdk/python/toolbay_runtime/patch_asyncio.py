"""An event loop for one thread with no sockets. Requests block it, so it has only timers to wait for."""

import asyncio
import time
from collections.abc import Callable
from typing import Any


class Sleeper:
    """It stands where a loop has its selector."""

    def select(self, timeout: float | None) -> list[Any]:
        if timeout is None:
            raise RuntimeError("every task waits for another, so none can go on")
        time.sleep(timeout)
        return []


class Loop(asyncio.BaseEventLoop):
    _selector = Sleeper()

    def _process_events(self, events: list[Any]) -> None:
        """There are none."""

    def _write_to_self(self) -> None:
        """No other thread could wake it."""

    def run_in_executor(self, executor: Any, func: Callable[..., Any], *args: Any) -> "asyncio.Future[Any]":  # type: ignore[override]
        future = self.create_future()
        try:
            future.set_result(func(*args))
        except Exception as error:
            future.set_exception(error)
        return future


asyncio.new_event_loop = asyncio.events.new_event_loop = Loop
