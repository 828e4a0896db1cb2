"""An exception with the frames that a plugin's author can do something about."""

import re
import traceback

# componentize-py numbers the folders that it is given. The first is the SDK's.
AUTHORS_FOLDER = re.compile(r"^/[1-9]\d*/")


def is_authors(file: str) -> bool:
    """Whether a file is the plugin's own, or from one of its packages."""
    return AUTHORS_FOLDER.match(file) is not None


def format_frames(error: BaseException) -> str:
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if is_authors(frame.filename)]
    return "".join(
        f"{AUTHORS_FOLDER.sub('', frame.filename)}:{frame.lineno} in {frame.name}\n    {frame.line}\n"
        for frame in frames[-20:]
    )


def first_of_group(error: BaseException) -> BaseException:
    """A group, such as a TaskGroup raises, says nothing by itself."""
    return first_of_group(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error


def format_causes(error: BaseException) -> str:
    causes: list[BaseException] = []
    while (cause := (causes[-1] if causes else error).__cause__) and len(causes) < 5:
        causes.append(cause)
    return "".join(f"Caused by:\n{format_error(cause)}\n" for cause in causes)


def format_error(error: BaseException) -> str:
    return format_frames(error) + "".join(traceback.format_exception_only(error)).rstrip()
