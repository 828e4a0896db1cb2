"""Times two builds on one tree, in turns and without embeddings. Usage: indexing.py TOOLBAY OTHER TREE"""

import os
import shutil
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import server

ROUNDS = 5


def seconds_to_index(toolbay: Path, home: Path, tree: Path) -> float:
    environment = {"PATH": os.environ["PATH"], "TOOLBAY_HOME": str(home)}
    for indexes in home.glob("cache/search-*"):
        shutil.rmtree(indexes)
    try:
        server.wait_for_plugins(toolbay, environment)
        started = time.perf_counter()
        status = server.index(toolbay, tree, environment)
        if not status["complete"]:
            raise RuntimeError(f"the index is not complete: {status}")
        return time.perf_counter() - started
    finally:
        server.stop_daemon(toolbay, environment)


def main() -> int:
    toolbay, other, tree = (Path(argument).resolve() for argument in sys.argv[1:])
    ours: list[float] = []
    theirs: list[float] = []
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        (home / "config.toml").write_text("default_persona = 'reviewer'\nsearch.embeddings = false\n")
        for _ in range(ROUNDS):
            ours.append(seconds_to_index(toolbay, home, tree))
            theirs.append(seconds_to_index(other, home, tree))
    return int(not server.report("indexing, s", median(ours), "the other build", median(theirs), 1.15))


if __name__ == "__main__":
    sys.exit(main())
