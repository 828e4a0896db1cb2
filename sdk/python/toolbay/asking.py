"""Asking the client that has made the call."""

import json
from typing import Any

from wit_world.imports import client

from . import shapes
from .bindings import invoke


def ask_user(message: str, /, **fields: Any) -> dict[str, Any] | None:
    """Shows a form, as in `ask_user("Who?", name=str, age=int | None)`. None if the user declines."""
    shape = shapes.of_form(fields)
    answer = _ask("form", client.Question_Form(client.Form(message, json.dumps(shape.schema))))
    return (
        dict(shape.load(json.loads(answer.value))) if isinstance(answer, client.FormAnswer_Accepted) else None
    )


def ask_model(prompt: str, max_tokens: int = 1000, system_prompt: str | None = None) -> str:
    """The reply of the client's language model. It takes the need `sampling`."""
    sampling = client.Sampling(system_prompt, [client.Turn(False, prompt)], max_tokens)
    return str(_ask("model", client.Question_Model(sampling)).text)


def roots() -> list[str]:
    """The workspace's root, and then the client's other folders that this call may read."""
    return list(_ask("roots", client.Question_Roots()))


def _ask(name: str, question: client.Question) -> Any:
    return invoke(client.ask, [(name, question)])[0].value
