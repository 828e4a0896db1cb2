"""Search over files that a call can read. It takes the needs `search` and `data`, and `@plugin.extract`."""

import os
from collections.abc import Callable, Iterable

from wit_world.imports import extraction, search
from wit_world.imports import grep as lines

from .bindings import invoke

File = str | os.PathLike[str]


def index(files: Iterable[File]) -> list[search.State]:
    """Brings documents up to date."""
    return invoke(search.index, _absolute(files))


def query(text: str, files: Iterable[File], limit: int = 10) -> search.Answer:
    """Does the same, and searches by words and by meaning. A hit's `document` is a position in `files`."""
    return invoke(search.query, text, _absolute(files), limit)


def grep(
    pattern: str,
    files: Iterable[File],
    *,
    regex: bool = False,
    case_sensitive: bool = False,
    skip: int = 0,
    limit: int = 100,
) -> lines.Matches:
    """Finds lines in the text of documents."""
    return invoke(lines.find, lines.Pattern(pattern, regex, case_sensitive), _absolute(files), skip, limit)


def text(file: File) -> list[search.Section]:
    """The text of a document that is ready."""
    return invoke(search.text, os.path.abspath(file))


def isolated(name: str, read: Callable[[], str]) -> str | None:
    """In an extractor, reads one part so that a crash there costs no other. None if the part is given up."""
    attempt = invoke(extraction.begin, name)
    if not isinstance(attempt, extraction.Attempt_First):
        return attempt.value if isinstance(attempt, extraction.Attempt_Done) else None
    outcome = read()
    invoke(extraction.finish, outcome)
    return outcome


def _absolute(files: Iterable[File]) -> list[str]:
    return [os.path.abspath(file) for file in files]
