from typing import Annotated

from toolbay import Plugin, ToolError

plugin = Plugin("plugin-name", version="0.1.0", description="Greets people.")


@plugin.tool(read_only=True, everyday=True, examples=["say hello to Ada"])
def plugin_name_greet(name: Annotated[str, "Who is greeted."]) -> str:
    """Greets someone by name."""
    if not name.strip():
        raise ToolError("Give a name.")
    return f"Hello, {name.strip()}!"
