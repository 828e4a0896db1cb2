"""Times git_add of 30,000 new files, in turns with `git add`. Usage: git_add.py TOOLBAY"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import server

FILES = 30_000
ROUNDS = 7


def main() -> int:
    toolbay = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as folder:
        repository = Path(folder, "app")
        environment = {"PATH": os.environ["PATH"], "HOME": folder, "TOOLBAY_HOME": f"{folder}/toolbay"}
        # They have one content, so that storing it does not hide the time that the rest takes.
        for number in range(FILES):
            file = repository / f"vendor/{number // 100}/{number}.bin"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(b"\0")

        def git(*arguments: str) -> float:
            started = time.perf_counter()
            subprocess.run(["git", *arguments], cwd=repository, env=environment, check=True)
            return (time.perf_counter() - started) * 1000

        git("init", "--quiet")
        ours, theirs = [], []
        try:
            server.wait_for_plugins(toolbay, environment)
            server.index(toolbay, repository, environment)
            with server.start([toolbay, "serve", "--workspace", repository], environment) as window:
                for _ in range(ROUNDS):
                    ours.append(window.time_call("git_add", {"files": ["."]}, f"Staged {FILES}"))
                    git("read-tree", "--empty")
                    theirs.append(git("add", "."))
                    git("read-tree", "--empty")
        finally:
            server.stop_daemon(toolbay, environment)
    return int(not server.report("git_add, ms", median(ours), "git add", median(theirs), 2))


if __name__ == "__main__":
    sys.exit(main())
