"""The error of tools and of the host."""


class ToolError(Exception):
    """A failure whose message is for the model, and says what to do next. A refusal of the host is one."""
