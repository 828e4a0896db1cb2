"""Ordinary Python, and every helper of the SDK. The twin in ../js has the tools that both.toml calls."""

import asyncio
import socket
import urllib.request
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from enum import Enum
from pathlib import Path
from typing import Annotated, Literal, NotRequired, TypedDict
from zoneinfo import ZoneInfo

import httpx
import requests
import toolbay
from toolbay import Content, Plugin, Resource, cluster, data, fetch, git, model, search
from toolbay.exports import Workflow

plugin = Plugin("kit", needs={"data": "write"})
HTTP = {"http": ["api.example.com", "127.0.0.1:*"]}
# Made before the snapshot.
SESSION, CLIENT = requests.Session(), httpx.Client()


@plugin.tool(needs=HTTP)
def post_with(library: Literal["requests", "httpx", "urllib", "fetch"], url: str) -> list:
    """Posts JSON."""
    match library:
        case "requests" | "httpx":
            response = (SESSION if library == "requests" else CLIENT).post(url, json={"a": "é"})
            return [response.status_code, response.json(), response.cookies["seen"]]
        case "urllib":
            with urllib.request.urlopen(urllib.request.Request(url, b'{"a": 1}')) as response:
                return [response.status, response.read().decode()]
    response = fetch(url, "POST", json={"a": "é"})
    return [response.status, response.json()]


@plugin.tool(needs=HTTP)
def misuse(how: str) -> None:
    """Does what cannot work."""
    {
        "socket": lambda: socket.create_connection(("127.0.0.1", 9)),
        "none": lambda: fetch("https://api.example.com", body=None),
        "dict": lambda: fetch("https://api.example.com", "POST", body={"a": 1}),
        "header": lambda: fetch("https://api.example.com", headers={"x-count": 1}),
        "log": lambda: toolbay.log("info", 7),
        "negative": lambda: toolbay.ask_model("Hi", -1),
        "exit": lambda: exit(3),
        "host": lambda: requests.get("https://other.example.com"),
        "import": lambda: __import__("not_there"),
        "zone": lambda: ZoneInfo("Mars/Olympus"),
    }[how]()


@plugin.tool
async def awaits() -> list[int]:
    """Runs tasks."""

    async def after(seconds):
        await asyncio.sleep(seconds / 100)
        return seconds

    return [*await asyncio.gather(after(2), after(1)), await asyncio.to_thread(abs, -3)]


class Glaze(Enum):
    MATT = "matt"
    GLOSS = "gloss"


class Size(TypedDict):
    height: float
    width: NotRequired[float]


@dataclass
class Pot:
    """A pot.

    Attributes:
        glaze: How it is finished.
    """

    glaze: Glaze
    size: Size
    fired: date | None = None
    tags: set[str] = field(default_factory=set)


@plugin.tool(read_only=True)
def fire(pot: Pot, day: date, days: Annotated[int, "In the kiln."] = 1, glaze: Glaze = Glaze.MATT) -> Pot:
    """Fires a pot.

    Args:
        pot (Pot): What goes
            into the kiln.
        day: When it goes in.

    Returns:
        The pot.
    """
    assert isinstance(pot.glaze, Glaze) and isinstance(pot.tags, set)
    return Pot(glaze, pot.size, day + timedelta(days), pot.tags)


class Circle(TypedDict):
    radius: NotRequired[float]


class Picked(TypedDict):
    shape: "Circle | Size"
    numbers: list
    note: str


@plugin.tool("pick")
def choose(shape: Circle | Size, numbers: list[int] | list[str], extra: dict[int, bytes]) -> Picked:
    """Gets each argument as it was sent.

    Args:
        - shape: Either one.
    """
    return {"shape": shape, "numbers": [*numbers, *extra], "note": None}


@plugin.tool
async def explode_in_a_group() -> None:
    """Raises in a task."""

    async def task():
        __import__("mimetypes").guess_type("a.png")
        raise ValueError("outer") from KeyError("cause")

    async with asyncio.TaskGroup() as group:
        group.create_task(task())


@plugin.tool
def late_imports() -> list:
    """Imports modules in a call."""
    import helper

    mean = __import__("statistics").mean([1, 2])
    noon = datetime(2026, 7, 1, 12, tzinfo=ZoneInfo("Europe/Dublin"))
    return [helper.NAME, mean, noon, "é".encode("cp437").hex()]


@plugin.tool
def explode() -> None:
    """Raises."""
    print("about to fail")
    inner()


def inner():
    raise LookupError("no such pot")


@plugin.tool(needs={"files": "write"})
def copy_file(source: str, target: str) -> list[str]:
    """Copies a file into a new folder, and lists that."""
    Path(target).parent.mkdir(parents=True, exist_ok=True)
    Path(target).write_text(Path(source).read_text().upper())
    return [*sorted(path.name for path in Path(target).parent.iterdir()), Path(target).read_text()]


@plugin.tool(needs={"git": "write"})
def use_git() -> list:
    """Reads and changes the repository."""
    repository = git.Repository()
    repository.apply(git.types.Operation_CreateBranch(git.types.NewBranch("topic", None, True)))
    repository.perform(git.types.Action_CreateTag(git.types.NewTag("v1", None, None)))
    return [
        git.current_checkout().branch,
        repository.status().head.branch,
        repository.log().commits[0].subject,
        repository.show()[1].files[0].change.path,
        repository.read_file("a.txt").decode(),
        repository.blame("a.txt").total_lines,
        len(repository.diff().files),
        [branch.name for branch in repository.branches()],
        repository.tags()[0].name,
    ]


@plugin.tool(needs={"search": True})
def keep_and_find(text: str, word: str) -> list:
    """Stores a note, and searches it."""
    file = data.folder() / "notes/one.txt"
    with data.lock():
        data.replace(file, text)
    data.lock()
    toolbay.emit({"kept": "one"}, resources=["kit://notes/one"])
    return [
        [entry.path for entry in data.scan(file.parent)],
        search.query(word, [file]).hits[0].text,
        search.grep(word, [file]).lines[0].number,
        search.text(file)[0].text,
    ]


@plugin.tool(needs={"tools": True})
def use_tools() -> list:
    """Calls other tools."""
    return [
        toolbay.call_tool("session_info")["persona"],
        toolbay.describe_tool("session_info").read_only,
        toolbay.has_tool("no_such_tool"),
        toolbay.run_python("result = a + 1", a=1)[0],
    ]


@plugin.tool(needs={"model": True})
def use_model() -> str:
    """Asks for a summary."""
    return model.summarize("pots", {"a.txt": "Pots."}).purpose


@plugin.tool
def use_cluster() -> None:
    """Sends a request that it has not declared."""
    assert cluster.granted() == []
    cluster.send("stage", "/api")


@plugin.extract
def extract(path):
    return search.isolated("all", Path(path).read_text)


@plugin.prompt
def ask_about(topic: str) -> Content:
    """Asks about a topic."""
    return Content(
        [{"type": "text", "text": f"About {topic}?"}, {"type": "text", "text": "Yes.", "role": "assistant"}]
    )


@plugin.resource("kit://notes/{name}")
def note(name: str) -> dict:
    """A note."""
    return {"name": name}


@plugin.list_resources
def notes():
    return [Resource("kit://notes/one", "one")]


@plugin.complete
def complete(question):
    return [question.value + "tery"]


@plugin.brief
def brief(occasion):
    return {"kit": "ready"}


@plugin.workflows
def workflows():
    return [Workflow("throw", "Throws a pot.", '{"type": "object"}', [], "explode")]
