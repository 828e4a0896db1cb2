"""The labelled corpora that the search benchmarks are given."""

import json
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Corpus:
    name: str
    subfolder: str
    folder: Path


@dataclass
class Query:
    corpus: str
    text: str
    relevant: list[str]
    """Paths from the corpus's folder."""


def corpora(labels: Path, work: Path) -> list[Corpus]:
    """Downloads them into `work`, unless they are there."""
    root = work / "corpora"
    subprocess.run([sys.executable, labels / "get_corpora.py", root], stdout=subprocess.DEVNULL, check=True)
    entries = json.loads((labels / "corpora.json").read_text())
    return [
        Corpus(entry["corpus"], entry["subfolder"], root / entry["corpus"] / entry["subfolder"])
        for entry in entries
    ]


def queries(file: Path, corpora: Sequence[Corpus]) -> list[Query]:
    subfolders = {corpus.name: f"{corpus.subfolder}/" for corpus in corpora}
    rows = map(json.loads, file.read_text().splitlines())
    return [
        Query(
            row["corpus"],
            row["query"],
            [path.removeprefix(subfolders[row["corpus"]]) for path in row["relevant"]],
        )
        for row in rows
    ]
