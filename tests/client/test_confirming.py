"""A commit that the user must confirm, through the official Python MCP client and on a terminal."""

import json
import os
import pty
import subprocess
from contextlib import asynccontextmanager

import anyio
import pytest
from mcp import Client
from mcp.client.streamable_http import create_mcp_http_client, streamable_http_client
from mcp.types import ElicitResult

CONFIG = "[personas.developer]\nconfirm_tools = ['git_commit']\n[daemon]\nhttp = '0'\n"


class Commit:
    """One repository, and a client whose user answers as a test says."""

    def __init__(self, home, mode, transport):
        self.home, self.mode, self.transport = home, mode, transport
        home.config.write_text(CONFIG)
        self.repo = home.repo("app")
        self.questions = []

    @asynccontextmanager
    async def connection(self):
        if self.transport == "stdio":
            yield self.home.serve("--workspace", self.repo)
            return
        token = self.home.toolbay("token", "create", "--workspace", str(self.repo))
        self.home.toolbay("tools")
        url = json.loads(self.home.toolbay("daemon", "status", "--json"))["http"]
        async with create_mcp_http_client(headers={"Authorization": f"Bearer {token}"}) as http:
            yield streamable_http_client(url, http_client=http)

    async def attempt(self, user):
        async def ask(_, question):
            self.questions.append(question)
            return ElicitResult(action=await user())

        async with (
            self.connection() as server,
            Client(server, mode=self.mode, elicitation_callback=ask, read_timeout_seconds=120) as client,
        ):
            return await client.call_tool("git_commit", {"message": "Glaze the pots"})

    def is_made(self):
        return self.home.run("git", "log", "-1", "--format=%s", cwd=self.repo) == "Glaze the pots"

    def audited(self):
        (record,) = json.loads(self.home.toolbay("audit", "--tool", "git_commit", "--json"))["records"]
        return record["confirmation"], record["decision"]


@pytest.fixture(params=["legacy stdio", "legacy http", "2026-07-28 stdio", "2026-07-28 http"])
def commit(home, request):
    return Commit(home, *request.param.split())


@pytest.mark.anyio
async def test_accepted(commit):
    async def user():
        assert not commit.is_made()
        return "accept"

    assert not (await commit.attempt(user)).is_error
    (question,) = commit.questions
    assert all(part in question.message for part in ["git_commit", str(commit.repo), "Glaze the pots"])
    assert question.requested_schema["properties"] == {}
    assert commit.is_made() and commit.audited() == ("accepted", "allowed")


@pytest.mark.anyio
async def test_declined(commit):
    async def user():
        return "decline"

    result = await commit.attempt(user)
    assert result.is_error and "The user declined git_commit" in result.content[0].text
    assert not commit.is_made() and commit.audited() == ("declined", "refused")


@pytest.mark.anyio
async def test_unanswered_until_it_is_too_late(commit):
    async def user():
        await anyio.sleep(2.5)
        return "accept"

    commit.home.config.write_text(CONFIG + "answer_timeout_seconds = 1")
    result = await commit.attempt(user)
    assert result.is_error and "A new call asks" in result.content[0].text
    assert not commit.is_made() and commit.audited() == ("unanswered", "refused")


@pytest.mark.anyio
async def test_the_persona_changes_while_the_question_is_open(commit):
    async def user():
        commit.home.toolbay("persona", "use", "reviewer", "--workspace", str(commit.repo))
        return "accept"

    result = await commit.attempt(user)
    assert result.is_error and "the persona reviewer does not grant" in result.content[0].text
    assert not commit.is_made() and commit.audited() == ("accepted", "refused")


@pytest.mark.parametrize(
    ("typed", "answer"),
    [(b"y\n", "accepted"), (b"\n", "declined"), (b"\x04", "unanswered"), (b"", "unanswered")],
)
def test_on_a_terminal(home, typed, answer):
    commit = Commit(home, None, None)
    home.config.write_text(CONFIG + ("" if typed else "answer_timeout_seconds = 1"))
    keyboard, terminal = pty.openpty()
    command = [home.program, "call", "git_commit", '{"message": "Glaze the pots"}']
    streams = {"stdin": terminal, "stdout": subprocess.PIPE, "stderr": terminal}
    with subprocess.Popen(command, env=home.env, cwd=commit.repo, **streams) as process:
        os.close(terminal)
        shown = b""
        while b"[y/N]" not in shown:
            shown += os.read(keyboard, 4096)
        os.write(keyboard, typed)
        process.communicate(timeout=120)
    os.close(keyboard)
    assert b'message: "Glaze the pots"' in shown
    assert commit.audited()[0] == answer
    assert commit.is_made() == (process.returncode == 0) == (answer == "accepted")
