"""Scores the tool filter beside FastMCP's search, and times it beside a bare run of its model.

Usage: tool_filter.py TOOLBAY EVAL_DIR CROWD_WASM

EVAL_DIR has tools.json, queries.jsonl and queries_multi.jsonl. CROWD_WASM is a plugin with 2,000 tools.
"""

import asyncio
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import mean, median
from typing import Any

import server

Ranker = Callable[[str], list[str]]
RECALL_TARGETS = {5: 80, 10: 85}
MOST_INFERENCES = 1.5
# Recall@5 on so many of the last requests, when each is learned from.
LEARNED_TARGET, LEARNED_REQUESTS = 88, 400


@contextmanager
def toolbay_ranker(command: Sequence[str | Path], environment: Mapping[str, str]) -> Iterator[Ranker]:
    pipe = subprocess.PIPE
    with subprocess.Popen(command, env=environment, stdin=pipe, stdout=pipe, text=True) as process:

        def rank(query: str) -> list[str]:
            assert process.stdin and process.stdout
            print(json.dumps({"query": query}), file=process.stdin, flush=True)
            return list(json.loads(process.stdout.readline())["tools"])

        yield rank


def fastmcp_ranker(tools: Sequence[Mapping[str, str]]) -> Ranker:
    from fastmcp.server.transforms.search.bm25 import BM25SearchTransform
    from fastmcp.tools.base import Tool

    listed = [Tool(name=tool["name"], description=tool["description"], parameters={}) for tool in tools]
    search = BM25SearchTransform(max_results=10)
    return lambda query: [tool.name for tool in asyncio.run(search._search(listed, query))]


def bare_inference() -> Callable[[str], float]:
    """The milliseconds of one run, without tokenizing, in a session with toolbay's options."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import numpy
    import onnxruntime
    from tokenizers import Tokenizer

    folder = Path(os.environ["TOOLBAY_ASSETS"], "all-MiniLM-L6-v2")
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 2
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = onnxruntime.InferenceSession(folder / "onnx/model_quantized.onnx", options)

    def run(query: str) -> float:
        ids = numpy.array([tokenizer.encode(query).ids])
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        return timed(lambda: session.run(None, inputs))

    return run


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return (time.perf_counter() - started) * 1000


def recalls(rank: Ranker, rows: Sequence[Mapping[str, Any]]) -> dict[int, float]:
    found = [(rank(row["query"]), set(row["relevant"])) for row in rows]
    return {
        k: 100 * mean(len(wanted.intersection(ranked[:k])) / len(wanted) for ranked, wanted in found)
        for k in RECALL_TARGETS
    }


def quality(toolbay: Path, labels: Path, environment: Mapping[str, str]) -> bool:
    one, two = (read_rows(labels / name) for name in ("queries.jsonl", "queries_multi.jsonl"))
    command: list[str | Path] = [toolbay, "filter", "--tools", labels / "tools.json"]
    with (
        toolbay_ranker(command, environment) as split,
        toolbay_ranker([*command, "--no-split"], environment) as whole,
    ):
        peer = fastmcp_ranker(json.loads((labels / "tools.json").read_text()))
        rankers = {"toolbay": split, "toolbay, not split": whole, "FastMCP's BM25": peer}
        scores = {name: (recalls(rank, one), recalls(rank, two)) for name, rank in rankers.items()}
    print("| Ranker | One tool, @5 | @10 | Two tools, @5 | @10 |\n|---|---|---|---|---|")
    for name, sets in scores.items():
        print(f"| {name} | " + " | ".join(f"{value:.1f}" for each in sets for value in each.values()) + " |")
    return all(scores["toolbay"][0][k] >= target for k, target in RECALL_TARGETS.items())


def learning(toolbay: Path, labels: Path, environment: Mapping[str, str]) -> bool:
    """Each request is answered before it is learned from. The mean is over five shuffled orders."""
    command: list[str | Path] = [toolbay, "filter", "--tools", labels / "tools.json", "--limit", "5"]
    rows, scores = read_rows(labels / "queries.jsonl"), []
    for seed in range(5):
        random.Random(seed).shuffle(rows)
        lines = "".join(json.dumps({"query": row["query"], "used": row["relevant"]}) + "\n" for row in rows)
        answers = subprocess.check_output(command, input=lines, env=environment, text=True).splitlines()
        hits = [
            row["relevant"][0] in json.loads(line)["tools"] for row, line in zip(rows, answers, strict=True)
        ]
        scores.append(100 * mean(hits[-LEARNED_REQUESTS:]))
    each = ", ".join(f"{score:.1f}" for score in scores)
    print(f"\nWith learning, Recall@5 on the last {LEARNED_REQUESTS}: {mean(scores):.1f} ({each})")
    return mean(scores) >= LEARNED_TARGET


def speed(toolbay: Path, queries: Sequence[str], home: Path, environment: Mapping[str, str]) -> bool:
    """The three take turns on each query, and none sees one twice."""
    bare = bare_inference()
    (home / "app").mkdir()
    listing: list[str | Path] = [toolbay, "tools", "--json"]
    with server.start([toolbay, "serve", "--workspace", home / "app"], environment) as window:

        def context_filter(message: str) -> tuple[Any, float]:
            call = {"name": "context_filter", "arguments": {"message": message}}
            result, milliseconds = window.request("tools/call", call)
            return result["structuredContent"], milliseconds

        (home / "tools.json").write_bytes(subprocess.check_output(listing, env=environment))
        while context_filter("warm up")[0]["method"] != "hybrid":
            time.sleep(0.1)
        with toolbay_ranker([toolbay, "filter", "--tools", home / "tools.json"], environment) as rank:
            rank("warm up")
            rows = [(bare(query), timed(partial(rank, query)), context_filter(query)[1]) for query in queries]
    model, *ours = (median(column) for column in zip(*rows, strict=True))
    print("\n| Query | ms | Bare inference, ms | Ratio |\n|---|---|---|---|")
    for name, milliseconds in zip(["toolbay filter", "context_filter through MCP"], ours, strict=True):
        print(f"| {name} | {milliseconds:.2f} | {model:.2f} | {milliseconds / model:.2f} |")
    return bool(max(ours) / model <= MOST_INFERENCES)


def read_rows(file: Path) -> list[Any]:
    return [json.loads(line) for line in file.read_text().splitlines()]


def main() -> int:
    toolbay, labels, crowd = (Path(argument).resolve() for argument in sys.argv[1:])
    with tempfile.TemporaryDirectory() as temporary:
        home = Path(temporary)
        config = f"[plugins.crowd]\npath = '{crowd}'\n[personas.developer]\nmodules = ['crowd']\n"
        (home / "config.toml").write_text(config + "max_listed_tools = 3000\n")
        environment = {**os.environ, "TOOLBAY_HOME": temporary}
        queries = [row["query"] for row in read_rows(labels / "queries.jsonl")]
        try:
            met = quality(toolbay, labels, environment) & learning(toolbay, labels, environment)
            met &= speed(toolbay, queries, home, environment)
        finally:
            server.stop_daemon(toolbay, environment)
    print("\nEvery target is met." if met else "\nA target was MISSED.")
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
