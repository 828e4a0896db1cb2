"""Scores search through its MCP tool: file-level NDCG@10.

Usage: search_quality.py TOOLBAY EVAL_DIR WORK_DIR

EVAL_DIR has corpora.json, queries.jsonl, queries_commits.jsonl and get_corpora.py. WORK_DIR keeps the
corpora and a toolbay home, so that a second run embeds nothing.
"""

import math
import os
import shutil
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import mean

import evaluation
import server
from evaluation import Corpus, Query

MODES = ("hybrid", "bm25", "semantic")
TARGETS = {
    ("questions", "hybrid"): 0.85,
    ("questions", "bm25"): 0.83,
    ("questions", "semantic"): 0.74,
    ("commit subjects", "hybrid"): 0.80,
}


def ndcg(ranking: Sequence[str], relevant: Sequence[str]) -> float:
    """With binary gains. A file counts at its first place."""
    files = list(dict.fromkeys(ranking))[:10]
    gain = sum(1 / math.log2(place + 2) for place, file in enumerate(files) if file in relevant)
    return gain / sum(1 / math.log2(place + 2) for place in range(min(10, len(relevant))))


def score(window: server.Server, query: Query, mode: str, prefix: str) -> float:
    """`prefix` is the corpus's folder within the workspace."""
    ranking = [item["path"] for item in window.search(query.text, mode)[0]["items"]]
    return ndcg(ranking, [prefix + path for path in query.relevant])


def measure(
    toolbay: Path,
    folder: Path,
    prefixes: Mapping[str, str],
    queries: Sequence[Query],
    environment: Mapping[str, str],
) -> dict[str, list[float]]:
    """The scores by mode, of the queries about the corpora that a workspace holds."""
    server.index(toolbay, folder, environment)
    with server.start([toolbay, "serve", "--workspace", folder], environment) as window:
        asked = [query for query in queries if query.corpus in prefixes]
        return {
            mode: [score(window, query, mode, prefixes[query.corpus]) for query in asked] for mode in MODES
        }


def merge(corpora: Sequence[Corpus], folder: Path) -> Path:
    for corpus in corpora:
        if not (folder / corpus.name).exists():
            shutil.copytree(corpus.folder, folder / corpus.name)
    return folder


def main() -> int:
    toolbay, labels, work = (Path(argument).resolve() for argument in sys.argv[1:])
    corpora = evaluation.corpora(labels, work)
    merged = merge(corpora, work / "merged")
    environment = {**os.environ, "TOOLBAY_HOME": str(work / "home")}
    missed = False
    print("| Queries | Workspace | " + " | ".join(MODES) + " |\n|---|---|---|---|---|")
    try:
        for name, file in [("questions", "queries.jsonl"), ("commit subjects", "queries_commits.jsonl")]:
            queries = evaluation.queries(labels / file, corpora)
            each = [
                measure(toolbay, corpus.folder, {corpus.name: ""}, queries, environment) for corpus in corpora
            ]
            apart = {mode: mean(value for scores in each for value in scores[mode]) for mode in MODES}
            prefixes = {corpus.name: f"{corpus.name}/" for corpus in corpora}
            together = {
                mode: mean(values)
                for mode, values in measure(toolbay, merged, prefixes, queries, environment).items()
            }
            for workspace, means in [("each corpus", apart), ("all in one", together)]:
                print(
                    f"| {len(queries)} {name} | {workspace} | "
                    + " | ".join(f"{means[mode]:.3f}" for mode in MODES)
                    + " |"
                )
            missed |= any(apart[mode] < TARGETS.get((name, mode), 0) for mode in MODES)
    finally:
        server.stop_daemon(toolbay, environment)
    print("\nA target was MISSED." if missed else "\nEvery target is met.")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
