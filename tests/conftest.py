"""A toolbay home and real repositories for the official Python MCP client to use."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from mcp import StdioServerParameters

TARGET = Path(os.environ.get("CARGO_TARGET_DIR", Path(__file__).parents[1] / "target"))
INSTALLED = Path(__file__).parents[1] / "target"
TOOLBAY = str(TARGET.resolve() / "debug" / "toolbay")


class Home:
    program = TOOLBAY

    def __init__(self, root):
        self.root = root
        self.config = root / "toolbay" / "config.toml"
        # Compiling the shipped plugins for each test would take most of its time.
        compiled = TARGET.resolve() / "tmp" / "compiled"
        compiled.mkdir(parents=True, exist_ok=True)
        (self.config.parent / "cache").mkdir(parents=True)
        (self.config.parent / "cache" / "plugins-v1").symlink_to(compiled)
        self.env = {"PATH": os.environ["PATH"], "HOME": str(root), "TOOLBAY_HOME": str(self.config.parent)}
        (root / ".gitconfig").write_text("[user]\nname = Tester\nemail = tester@example.com\n")

    def run(self, *command, cwd=None, check=True):
        done = subprocess.run(command, env=self.env, cwd=cwd, check=check, capture_output=True, text=True)
        return done.stdout.strip()

    def toolbay(self, *arguments, check=True):
        return self.run(TOOLBAY, *arguments, check=check)

    def repo(self, name):
        """A repository with one commit and one staged file."""
        path = self.root / name
        self.run("git", "init", "--initial-branch=main", str(path))
        self.run("git", "commit", "--allow-empty", "--message", f"Start {name}", cwd=path)
        (path / "staged.txt").write_text("text\n")
        self.run("git", "add", ".", cwd=path)
        return path

    def serve(self, *arguments):
        return StdioServerParameters(
            command=TOOLBAY, args=["serve", *map(str, arguments)], env=self.env, cwd=self.root
        )


@pytest.fixture
def home(tmp_path):
    home = Home(tmp_path.resolve())
    yield home
    home.toolbay("daemon", "stop")


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def programs(home):
    """The folder of the servers that `make servers` installs. Node.js and uv are on the home's PATH."""
    folders = [INSTALLED / "node/bin", Path(sys.executable).parent, home.env["PATH"]]
    home.env["PATH"] = os.pathsep.join(map(str, folders))
    reaching = ["SSL_CERT_FILE", "HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy"]
    home.env |= {name: os.environ[name] for name in reaching if name in os.environ}
    return INSTALLED / "servers/node_modules/.bin"
