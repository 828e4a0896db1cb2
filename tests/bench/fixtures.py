"""What the benchmark runs on: repositories, and the peer's echo component."""

import os
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path

ACT_RUNTIME = "act-runtime@0.14.6"


def repository(path: Path, commits: int, files: int, environment: Mapping[str, str]) -> Path:
    """Packed history in which each commit changes one file, with one edited and one new file."""

    def git(*arguments: str, stdin: str = "") -> None:
        subprocess.run(["git", "-C", path, *arguments], input=stdin, text=True, env=environment, check=True)

    def blob(file: int, version: int) -> str:
        content = f"version {version}\n" + "".join(f"line {line} of file {file}\n" for line in range(30))
        return f"M 100644 inline src/d{file // 100}/f{file}.txt\ndata {len(content)}\n{content}\n"

    stream = []
    for number in range(commits):
        message = f"Change {number}"
        committer = f"Author <author@example.com> {1_600_000_000 + number * 600} +0000"
        stream.append(f"commit refs/heads/main\ncommitter {committer}\n")
        stream.append(f"data {len(message)}\n{message}\n")
        stream.extend(blob(file, number) for file in ([number * 7 % files] if number else range(files)))

    path.mkdir()
    git("init", "--quiet", "--initial-branch=main")
    git("fast-import", "--quiet", stdin="".join(stream))
    git("reset", "--quiet", "--hard")
    # As in a checkout that is in use, the files are older than the index, so git trusts their times.
    for file in path.glob("src/*/*"):
        os.utime(file, (1_700_000_000, 1_700_000_000))
    git("update-index", "-q", "--refresh")
    (path / "src/d0/f1.txt").write_text("edited\n")
    (path / "untracked.txt").write_text("new\n")
    return path


def act_echo(build: Path) -> Path:
    """Builds the component, with the WIT packages that ACT's runtime crate carries."""
    shutil.copytree(Path(__file__).with_name("act_echo"), build, dirs_exist_ok=True)
    # `cargo info` unpacks a crate without building it.
    subprocess.run(
        ["cargo", "info", "--quiet", ACT_RUNTIME], cwd=build, stdout=subprocess.DEVNULL, check=True
    )
    cargo_home = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))
    packages = next(cargo_home.glob(f"registry/src/*/{ACT_RUNTIME.replace('@', '-')}/wit/deps"))
    shutil.copytree(packages, build / "wit/deps", dirs_exist_ok=True)
    command = ["cargo", "build", "--quiet", "--release", "--target=wasm32-wasip2", "--target-dir=target"]
    subprocess.run(command, cwd=build, check=True)
    return build / "target/wasm32-wasip2/release/act_echo.wasm"
