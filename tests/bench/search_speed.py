"""Times search beside semble, in one run. The arguments are those of search_quality.py.

semble is called as a library, and toolbay through MCP.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import median
from typing import Any

import evaluation
import server
from evaluation import Corpus, Query

# The weight of embeddings that gives each mode in semble; None is its own choice.
ALPHAS = {"bm25": 0.0, "hybrid": None}
TARGETS = {"first answer": 0.35, "bm25": 0.5, "hybrid": 1.25}


def static_model(folder: Path) -> str:
    """A Model2Vec model of the size of semble's own. Its weights do not affect the time."""
    import numpy
    from model2vec import StaticModel
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(
        str(Path(os.environ["TOOLBAY_ASSETS"], "all-MiniLM-L6-v2/tokenizer.json"))
    )
    tokenizer.no_padding()
    vectors = numpy.random.default_rng(0).normal(size=(tokenizer.get_vocab_size(), 256)).astype("float32")
    StaticModel(vectors, tokenizer, normalize=True).save_pretrained(folder)
    return str(folder)


def index_with_semble(corpora: Sequence[Corpus], scratch: Path) -> tuple[dict[str, Any], float]:
    os.environ["SEMBLE_CACHE_LOCATION"] = str(scratch / "semble")
    from semble import SembleIndex
    from semble.index.dense import load_model

    model = static_model(scratch / "model")
    load_model(model)
    started = time.perf_counter()
    indexes = {corpus.name: SembleIndex.from_path(corpus.folder, model_path=model) for corpus in corpora}
    return indexes, (time.perf_counter() - started) * 1000


def first_answers(toolbay: Path, corpora: Sequence[Corpus], queries: Sequence[Query], home: Path) -> float:
    """For each corpus, from starting `serve` with no daemon and no index to an answer from all its files."""
    total = 0.0
    for corpus in corpora:
        environment = {**os.environ, "TOOLBAY_HOME": str(home)}
        text = next(query.text for query in queries if query.corpus == corpus.name)
        started = time.perf_counter()
        try:
            with server.start([toolbay, "serve", "--workspace", corpus.folder], environment) as window:
                while not window.search(text, "hybrid")[0]["index"]["complete"]:
                    time.sleep(0.005)
                total += (time.perf_counter() - started) * 1000
        finally:
            server.stop_daemon(toolbay, environment)
    return total


def query_times(
    toolbay: Path, corpus: Corpus, texts: Sequence[str], peer: Any, environment: Mapping[str, str]
) -> list[tuple[str, float, float]]:
    """Each query's mode, our time and the peer's, in the last of three passes."""
    server.index(toolbay, corpus.folder, environment)

    def time_peer(text: str, alpha: float | None) -> float:
        started = time.perf_counter()
        peer.search(text, top_k=10, alpha=alpha)
        return (time.perf_counter() - started) * 1000

    times = []
    with server.start([toolbay, "serve", "--workspace", corpus.folder], environment) as window:
        for mode, alpha in ALPHAS.items():
            theirs = [time_peer(text, alpha) for text in [*texts] * 3][-len(texts) :]
            ours = [window.search(text, mode)[1] for text in [*texts] * 3][-len(texts) :]
            times += [(mode, *pair) for pair in zip(ours, theirs, strict=True)]
    return times


def main() -> int:
    toolbay, labels, work = (Path(argument).resolve() for argument in sys.argv[1:])
    corpora = evaluation.corpora(labels, work)
    queries = evaluation.queries(labels / "queries.jsonl", corpora)
    environment = {**os.environ, "TOOLBAY_HOME": str(work / "home")}
    with tempfile.TemporaryDirectory() as scratch:
        # An installed toolbay has compiled its plugins once.
        warm_up = {**os.environ, "TOOLBAY_HOME": scratch}
        subprocess.run([toolbay, "tools"], env=warm_up, capture_output=True, check=True)
        while b"compiling" in subprocess.check_output([toolbay, "daemon", "status"], env=warm_up):
            time.sleep(0.1)
        server.stop_daemon(toolbay, warm_up)

        peers, indexing = index_with_semble(corpora, Path(scratch))
        rows = {"first answer": (first_answers(toolbay, corpora, queries, Path(scratch)), indexing)}
        times = []
        try:
            for corpus in corpora:
                texts = [query.text for query in queries if query.corpus == corpus.name]
                times += query_times(toolbay, corpus, texts, peers[corpus.name], environment)
        finally:
            server.stop_daemon(toolbay, environment)
    for mode in ALPHAS:
        rows[mode] = (
            median(row[1] for row in times if row[0] == mode),
            median(row[2] for row in times if row[0] == mode),
        )

    print("| | toolbay, ms | semble, ms | Ratio | Target |\n|---|---|---|---|---|")
    for name, (ours, theirs) in rows.items():
        verdict = "met" if ours / theirs <= TARGETS[name] else "MISSED"
        figures = f"{ours:.2f} | {theirs:.2f} | {ours / theirs:.2f}"
        print(f"| {name} | {figures} | at most {TARGETS[name]}: {verdict} |")
    return int(any(ours / theirs > TARGETS[name] for name, (ours, theirs) in rows.items()))


if __name__ == "__main__":
    sys.exit(main())
