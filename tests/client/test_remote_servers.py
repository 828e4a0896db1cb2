"""A remote server behind toolbay, with the Python SDK's own OAuth on loopback."""

import subprocess
import sys
import time
import urllib.request
from pathlib import Path

import anyio
import pytest
from mcp import Client

SERVER = Path(__file__).parents[1] / "servers" / "signing_in.py"
EXPIRY = 5


@pytest.fixture
def tracker():
    with subprocess.Popen([sys.executable, SERVER], stdout=subprocess.PIPE, text=True) as process:
        process.url = process.stdout.readline().strip()
        yield process
        process.kill()


def configure(home, url, more=""):
    persona = "[personas.developer]\nadd_modules = ['tracker']\n"
    home.config.write_text(f"{persona}[servers.tracker]\nurl = '{url}'\n{more}")


def sign_in(home):
    command = [home.program, "server", "login", "tracker", "--no-open"]
    with subprocess.Popen(command, env=home.env, cwd=home.root, stdout=subprocess.PIPE, text=True) as login:
        page = next(line for line in login.stdout if line.startswith("http"))
        assert "code_challenge_method=S256" in page
        assert b"close this page" in urllib.request.urlopen(page).read()
        assert "It has 1 tool(s)" in login.stdout.read()
    assert login.returncode == 0


async def whoami(client):
    result = await client.call_tool("tracker_whoami", {})
    assert not result.is_error, result.content
    assert result.content[0].text == "signed in with ******"


@pytest.mark.anyio
async def test_a_sign_in_survives_its_tokens_two_windows_and_a_restart(home, tracker):
    configure(home, tracker.url)
    assert "toolbay server login tracker" in home.toolbay("doctor", check=False)
    sign_in(home)
    first, second = (home.serve("--workspace", home.repo(name)) for name in ["first", "second"])
    async with Client(first, mode="legacy") as one, Client(second, mode="2026-07-28") as other:
        for _ in range(2):
            async with anyio.create_task_group() as calls:
                for client in [one, other] * 3:
                    calls.start_soon(whoami, client)
            await anyio.sleep(EXPIRY)
        home.toolbay("daemon", "stop")
        await whoami(one)
    tracker.kill()
    assert tracker.stdout.read().count("refreshed") >= 2
    stored = home.config.parent / "state/servers/tracker/sign-in.json"
    assert stored.stat().st_mode & 0o077 == 0
    home.toolbay("server", "remove", "tracker")
    assert not stored.exists()


def test_the_tokens_go_to_no_other_url_of_that_name(home, tracker):
    configure(home, tracker.url)
    sign_in(home)
    configure(home, tracker.url + "?other")
    assert "toolbay server login tracker" in home.toolbay("doctor", check=False)


def test_a_configured_credential_is_sent_and_a_new_one_applies_after_a_refusal(home, tracker):
    token = home.root / "token"
    token.write_text("a-configured-token\n")
    configure(home, tracker.url, f"credential = 'it'\n[credentials.it]\nfile = '{token}'\n")
    assert "signed in with ******" in home.toolbay("call", "tracker_whoami")
    home.toolbay("daemon", "stop")
    token.write_text("a-wrong-token\n")
    with pytest.raises(subprocess.CalledProcessError) as refused:
        home.toolbay("call", "tracker_whoami")
    assert "has refused its credential" in refused.value.stdout + refused.value.stderr
    token.write_text("a-configured-token\n")
    time.sleep(1)
    assert "signed in with" in home.toolbay("call", "tracker_whoami")

    assert urllib.request.urlopen(tracker.url.replace("/mcp", "/rotate")).status == 200
    token.write_text("a-rotated-token\n")
    assert "has refused" in home.toolbay("call", "tracker_whoami", "--json", check=False)
    time.sleep(1)
    assert "signed in with" in home.toolbay("call", "tracker_whoami")
