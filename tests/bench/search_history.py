"""Scores search with and without git's history, and times the first answer with and without it.

Usage: search_history.py TOOLBAY EVAL_DIR WORK_DIR

EVAL_DIR also has history.jsonl. The older commits of each corpus in it are replayed onto a copy of that
corpus, and the subjects of the later ones are the queries.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, median

import evaluation
import server
from evaluation import Corpus, Query
from search_quality import measure

LATER_COMMITS = 200
LEAST_GAIN, MOST_LOSS = 0.03, 0.01
# The medians of two equal builds differ by less.
MOST_SLOWDOWN = 1.05
ROUNDS = 15


@dataclass
class Commit:
    id: str
    subject: str
    files: list[str]


def commits_of(corpus: Corpus, labels: Path) -> list[Commit]:
    """The oldest first. A commit's files outside the corpus are counted, so they get made-up names."""
    rows = map(json.loads, (labels / "history.jsonl").read_text().splitlines())
    return [
        Commit(
            row["commit"],
            row["subject"],
            [path.removeprefix(f"{corpus.subfolder}/") for path in row["files"]]
            + [f"other/{number}" for number in range(row["other_files"])],
        )
        for row in rows
        if row["corpus"] == corpus.name
    ]


def replay(corpus: Corpus, commits: Sequence[Commit], folder: Path) -> Path:
    def data(text: str) -> str:
        return f"data {len(text.encode())}\n{text}\n"

    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(corpus.folder, folder)
    stream = "".join(
        f"commit refs/heads/main\ncommitter Replay <replay@example.com> {1_500_000_000 + number} +0000\n"
        + data(commit.subject)
        + "".join(f"M 644 inline {path}\n{data(commit.id + path)}" for path in commit.files)
        for number, commit in enumerate(commits)
    )
    subprocess.run(["git", "init", "--quiet", "--initial-branch=main", folder], check=True)
    subprocess.run(["git", "fast-import", "--quiet"], cwd=folder, input=stream.encode(), check=True)
    return folder


def as_queries(corpus: Corpus, commits: Sequence[Commit]) -> list[Query]:
    """Those of the commits that have changed one to three of the corpus's files."""
    changed = [
        (it.subject, [path for path in it.files if (corpus.folder / path).is_file()]) for it in commits
    ]
    return [Query(corpus.name, subject, files) for subject, files in changed if 1 <= len(files) <= 3]


def first_answer(toolbay: Path, folder: Path, environment: Mapping[str, str]) -> float:
    """The milliseconds from starting with no daemon and no index."""
    with tempfile.TemporaryDirectory() as home:
        fresh = {**environment, "TOOLBAY_HOME": home}
        started = time.perf_counter()
        with server.start([toolbay, "serve", "--workspace", folder], fresh) as window:
            assert window.search("handle an error")[0]["index"]["complete"]
            elapsed = time.perf_counter() - started
        server.stop_daemon(toolbay, fresh)
    return elapsed * 1000


def main() -> int:
    toolbay, labels, work = (Path(argument).resolve() for argument in sys.argv[1:])
    environment = {**os.environ, "TOOLBAY_HOME": str(work / "home")}
    corpora = evaluation.corpora(labels, work)
    histories = [(corpus, commits) for corpus in corpora if (commits := commits_of(corpus, labels))]
    asked_about = {
        json.loads(line)["commit"] for line in (labels / "queries_commits.jsonl").read_text().splitlines()
    }
    sets = {
        "later commits' subjects": [
            query for corpus, commits in histories for query in as_queries(corpus, commits[-LATER_COMMITS:])
        ],
        "questions": evaluation.queries(labels / "queries.jsonl", corpora),
        "commit subjects": evaluation.queries(labels / "queries_commits.jsonl", corpora),
    }
    pairs = {}
    for corpus, commits in histories:
        older = [commit for commit in commits[:-LATER_COMMITS] if commit.id not in asked_about]
        pairs[corpus.name] = (corpus.folder, replay(corpus, older, work / "replayed" / corpus.name))

    met = True
    print("\n| Queries | Mode | Without history | With it | Gain |\n|---|---|---|---|---|")
    try:
        for number, (name, queries) in enumerate(sets.items()):
            sides = [
                [
                    measure(toolbay, pair[side], {corpus: ""}, queries, environment)
                    for corpus, pair in pairs.items()
                ]
                for side in range(2)
            ]
            for mode in ("hybrid", "bm25"):
                without, with_it = ([value for scores in side for value in scores[mode]] for side in sides)
                gain = mean(with_it) - mean(without)
                cells = f"{mean(without):.3f} | {mean(with_it):.3f} | {gain:+.3f}"
                print(f"| {len(without)} {name} | {mode} | {cells} |", flush=True)
                met &= gain >= (LEAST_GAIN if number == 0 else -MOST_LOSS)
    finally:
        server.stop_daemon(toolbay, environment)

    rounds = [
        [sum(first_answer(toolbay, pair[side], environment) for pair in pairs.values()) for side in range(2)]
        for _ in range(ROUNDS)
    ]
    plain, replayed = (median(column) for column in zip(*rounds, strict=True))
    print("\n| Measure, in ms | With history | Beside | That | Ratio | Target |\n|---|---|---|---|---|---|")
    met &= server.report("first answer", replayed, "no history", plain, MOST_SLOWDOWN)
    print("\nEvery target is met." if met else "\nA target was MISSED.")
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
