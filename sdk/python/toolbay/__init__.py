"""Write toolbay plugins in Python. `toolbay plugin build` supplies this package."""

from wit_world.imports import client, host

from . import cluster, data, git, model, search
from .asking import ask_model, ask_user, roots
from .calling import call_tool, describe_tool, has_tool, run_python
from .current import context, emit, local_time, log, progress, settings
from .errors import ToolError
from .plugin import Content, Plugin
from .resources import Resource
from .web import Response, fetch

__all__ = [
    "Content",
    "Plugin",
    "Resource",
    "Response",
    "ToolError",
    "ask_model",
    "ask_user",
    "call_tool",
    "client",
    "cluster",
    "context",
    "data",
    "describe_tool",
    "emit",
    "fetch",
    "git",
    "has_tool",
    "host",
    "local_time",
    "log",
    "model",
    "progress",
    "roots",
    "run_python",
    "search",
    "settings",
]
