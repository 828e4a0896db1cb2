"""A summary from the user's language model. It takes the need `model`."""

from collections.abc import Mapping

from wit_world.imports import model

from .bindings import invoke


def summarize(subject: str, snippets: Mapping[str, str]) -> model.Summary:
    """Summarizes texts, each under its path. It fails unless the user has switched AI on."""
    return invoke(model.summarize, subject, [model.Snippet(path, text) for path, text in snippets.items()])
