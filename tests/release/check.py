"""Installs toolbay as a user would, from the wheel and from a git URL, and uses each with its source gone.

The git URL is a clone of the last commit. Run it with `make release-check`.
"""

import asyncio
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from mcp import Client, StdioServerParameters

CHECKOUT = Path(__file__).resolve().parents[2]


def run(*command: str | Path, env: dict[str, str] | None = None, cwd: Path | None = None) -> None:
    subprocess.run(command, env=env, cwd=cwd, check=True)


def from_wheel(folder: Path) -> Path:
    [wheel] = (CHECKOUT / "target/dist").glob("*.whl")
    run(sys.executable, "-m", "venv", folder)
    run(folder / "bin/pip", "install", "--quiet", wheel)
    # As pipx and uv do.
    (folder / "link").mkdir()
    (folder / "link/toolbay").symlink_to(folder / "bin/toolbay")
    return folder / "link/toolbay"


def from_git(folder: Path) -> Path:
    clone = folder / folder.name.strip("_")
    run("git", "clone", "--quiet", CHECKOUT, clone)
    # The other crates that `make dist` has built are used again.
    target = Path(os.environ.get("CARGO_TARGET_DIR", CHECKOUT / "target")).resolve()
    url = clone.as_uri()
    run("cargo", "install", "--locked", "--git", url, "--root", folder, "--target-dir", target, cwd=folder)
    shutil.rmtree(clone)
    cargo_home = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))
    # Cargo's own copies of the clone.
    for copy in cargo_home.glob(f"git/*/{clone.name}-*"):
        shutil.rmtree(copy)
    return folder / "bin/toolbay"


async def use(toolbay: Path, repository: Path, env: dict[str, str]) -> None:
    server = StdioServerParameters(command=str(toolbay), args=["serve"], env=env, cwd=repository)
    async with Client(server, read_timeout_seconds=120) as client:
        status = (await client.call_tool("git_status", {})).structured_content
        assert sorted(status["untracked"]) == ["login.py", "oven.py"], status
        found = (
            await client.call_tool("workspace_search_semantic", {"query": "authentication"})
        ).structured_content
        assert found["items"][0]["path"] == "login.py" and found["items"][0]["semantic"] > 0, found
        script = await client.call_tool("script_run", {"code": "result = call_tool('git_status')['clean']"})
        assert script.structured_content == {"result": False, "output": ""}, script


def check(name: str, toolbay: Path, folder: Path, needs_setup: bool) -> None:
    repository = folder / "app"
    run("git", "init", "--quiet", repository)
    (repository / "login.py").write_text(
        "def sign_in(user, password):\n    return user.password == password\n"
    )
    (repository / "oven.py").write_text("def heat(degrees):\n    return degrees + 10\n")
    env = {key: value for key, value in os.environ.items() if not key.startswith("TOOLBAY_")}
    env["TOOLBAY_HOME"] = str(folder / "home")
    try:
        if needs_setup:
            run(toolbay, "setup", env=env)
        run(toolbay, "index", "--wait", env=env, cwd=repository)
        asyncio.run(use(toolbay, repository, env))
        run(toolbay, "plugin", "new", "notes", env=env, cwd=folder)
    finally:
        run(toolbay, "daemon", "stop", env=env)
    print(f"From {name}: git tools, hybrid search and scripts work.")


def main() -> None:
    for name, install, needs_setup in [("the wheel", from_wheel, False), ("a git URL", from_git, True)]:
        with tempfile.TemporaryDirectory() as temporary:
            check(name, install(Path(temporary)), Path(temporary), needs_setup)


if __name__ == "__main__":
    main()
