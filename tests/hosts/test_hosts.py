"""What the model of each real host receives from toolbay. `make hosts` runs this with no network."""

import fcntl
import json
import socket
import struct
import subprocess
import time

import pytest
from real_hosts import ClaudeCode, Codex, GeminiCli

SIOCSIFFLAGS, IFF_UP = 0x8914, 1
each_host = pytest.mark.parametrize("kind", [ClaudeCode, Codex, GeminiCli])


@pytest.fixture(scope="session", autouse=True)
def only_loopback():
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "run this with `make hosts`"
    with socket.socket() as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))


@pytest.fixture
def repo(home):
    repo = home.repo("app")
    (repo / "kiln.py").write_text("def fire_the_kiln(degrees):\n    return degrees > 900\n")
    return repo


@pytest.fixture
def signing(home, repo):
    """Commits are signed with a key that only an SSH agent has."""
    key, agent_socket = home.root / "key", home.root / "agent"
    home.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", str(key))
    home.env["SSH_AUTH_SOCK"] = str(agent_socket)
    with subprocess.Popen(["ssh-agent", "-D", "-a", agent_socket], stdout=subprocess.DEVNULL) as agent:
        while not agent_socket.exists():
            time.sleep(0.01)
        home.run("ssh-add", str(key))
        key.unlink()
        for setting in [("gpg.format", "ssh"), ("commit.gpgsign", "true"), ("user.signingkey", f"{key}.pub")]:
            home.run("git", "config", *setting, cwd=repo)
        yield
        agent.terminate()


def install(home, kind, repo, config=""):
    home.config.write_text(config)
    host = kind(home, repo)
    assert "not trusted" not in home.run(home.program, "install", host.name, cwd=repo)
    # A debug build compiles the plugins for longer than a host waits.
    home.toolbay("doctor", "--json", check=False)
    home.toolbay("daemon", "stop")
    return host


def parsed(result):
    """The JSON object in a result, which a host may have put a heading above."""
    return json.JSONDecoder().raw_decode(result[result.index("{") :])[0]


@each_host
def test_a_whole_job(home, kind, repo, signing):
    home.env |= {"JIRA_TOKEN": "s3cret", "HTTPS_PROXY": "http://me:pass@127.0.0.1:9", "NO_PROXY": "127.0.0.1"}
    hook = repo / ".git/hooks/pre-commit"
    hook.write_text(f'#!/bin/sh\necho "$JIRA_TOKEN $HTTPS_PROXY ${{https_proxy-unset}}" > {home.root}/seen\n')
    hook.chmod(0o755)
    host = install(home, kind, repo, "[credentials.jira]\nscheme = 'bearer'\nenv = 'JIRA_TOKEN'")

    def script():
        turn = yield
        assert {"session_start", "git_commit", "tool_exec"} <= turn.tools.keys()
        turn = yield "session_start", {"issue_key": "APP-1"}
        assert parsed(turn.result)["workspace"] == str(repo)
        turn = yield "workspace_search_semantic", {"query": "fire the kiln"}
        assert parsed(turn.result)["items"][0]["path"] == "kiln.py"
        turn = yield "git_status", {}
        assert parsed(turn.result)["staged"] == [{"path": "staged.txt", "status": "added"}]
        turn = yield "git_commit", {"message": "Glaze the pots"}
        assert parsed(turn.result)["head"] == home.run("git", "rev-parse", "HEAD", cwd=repo)

        turn = yield "persona_load", {"persona_name": "devops"}
        assert parsed(turn.result)["persona"] == "devops"
        assert ("tool_exec" in turn.result) != host.follows_list_changes
        # A real model takes at least this long, and the host lists the tools meanwhile.
        time.sleep(2)
        turn = yield "tool_exec", {"tool_name": "cron_list", "args": {}}
        assert parsed(turn.result)["jobs"] == []
        assert ("cron_list" in turn.tools) == host.follows_list_changes
        turn = yield "tool_exec", {"tool_name": "git_commit", "args": {"message": "Refused"}}
        assert "the persona devops does not grant" in turn.result and "persona_load" in turn.result

    host.run(script())
    commit = home.run("git", "cat-file", "commit", "HEAD", cwd=repo)
    assert "BEGIN SSH SIGNATURE" in commit and commit.endswith("Glaze the pots")
    assert (home.root / "seen").read_text() == "s3cret http://me:pass@127.0.0.1:9 unset\n"


@each_host
def test_a_large_result_reaches_the_model_whole_in_parts(home, kind, repo):
    lines = [f'line {number} of a "long" file, which is tedious' for number in range(1500)]
    (repo / "staged.txt").write_text("\n".join(lines))
    host = install(home, kind, repo)

    def script():
        yield
        turn = yield "git_diff", {}
        assert parsed(turn.result)["next_skip"] == 0
        turn = yield "git_diff", {"skip": 0}
        assert len(turn.result) > host.max_result_bytes * 0.9
        received = turn.result
        assert parsed(received)["files"][0]["path"] == "staged.txt"
        notice = parsed(received)["toolbay_notice"]
        while "call tool_exec with " in notice:
            turn = yield "tool_exec", parsed(notice.rpartition("call tool_exec with ")[2])
            notice, received = turn.result, received + turn.result
        # A part may end inside a line.
        missing = [number for number in range(len(lines)) if f"+line {number} of" not in received]
        assert len(missing) <= len(turn.results) - 2 and "the end of the result" in notice

    host.run(script())


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        (ClaudeCode, ()),
        (Codex, ()),
        (Codex, ("--dangerously-bypass-approvals-and-sandbox",)),
        (GeminiCli, ()),
    ],
)
def test_with_nobody_at_the_keyboard_a_commit_is_not_confirmed(home, kind, options, repo):
    host = install(home, kind, repo, "[personas.developer]\nconfirm_tools = ['git_commit']")
    host.options = options

    def script():
        yield
        turn = yield "git_commit", {"message": "Unconfirmed"}
        assert ("cannot be asked from here" in turn.result) != host.has_elicitation, turn.result
        assert "not run" in turn.result or not host.has_elicitation, turn.result

    host.run(script())
    assert home.run("git", "log", "--format=%s", cwd=repo) == "Start app"


def test_claude_code_shows_its_model_the_whole_sentence_after_a_prompt(home, repo):
    def script():
        turn = yield
        assert "fixed the parser bug" in turn.request and "all that the user typed" in turn.request
        turn = yield "skill_run", {"skill_name": "wrap_up", "inputs": {"summary": "fixed the parser bug"}}
        assert "Saved for app" in turn.result

    install(home, ClaudeCode, repo).run(script(), "/mcp__toolbay__wrap_up fixed the parser bug")
