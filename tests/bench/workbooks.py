"""Times listing and searching 500 and 5,000 documents, without embeddings. Usage: workbooks.py TOOLBAY"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from statistics import median
from typing import Any

import server

WORKBOOKS = 10
ABSENT = "no such text"
# rag_grep, as a multiple of ripgrep's time on 5,000 documents.
TARGET = 5


def fill(data: Path, documents: int) -> None:
    generator = random.Random(0)
    vocabulary = ["".join(generator.choices("aeioubdklmnprst", k=7)) for _ in range(20_000)]
    for number in range(documents):
        workbook = data / "workbooks" / str(number % WORKBOOKS)
        file = workbook / "documents" / f"part{number % 7}" / f"{number}.{['md', 'csv', 'txt'][number % 3]}"
        file.parent.mkdir(parents=True, exist_ok=True)
        rows = [",".join(generator.choices(vocabulary, k=6)) for _ in range(20)]
        file.write_text("\n".join([f"harvest,number,{number}", *rows]))
        (workbook / "workbook.json").write_text(json.dumps({"id": workbook.name, "name": workbook.name}))


def ripgrep(data: Path) -> float:
    """The milliseconds that it takes over the documents themselves, which are all plain text."""
    started = time.perf_counter()
    command = ["rg", "--no-config", "--ignore-case", "--fixed-strings", ABSENT]
    subprocess.run([*command, *data.glob("workbooks/*/documents")], check=False)
    return (time.perf_counter() - started) * 1000


def measure(toolbay: Path, home: Path, documents: int) -> dict[str, float]:
    fill(home / "data/workbook", documents)
    (home / "config.toml").write_text("default_persona = 'researcher'\nsearch.embeddings = false\n")
    (home / "app").mkdir()
    environment = {"PATH": os.environ["PATH"], "TOOLBAY_HOME": str(home)}
    query = {"query": "harvest number 77"}
    try:
        with server.start([toolbay, "serve", "--workspace", home / "app"], environment) as window:

            def call(tool: str, arguments: Mapping[str, object]) -> tuple[Any, float]:
                result, milliseconds = window.request("tools/call", {"name": tool, "arguments": arguments})
                return result["structuredContent"], milliseconds

            def usual(tool: str, arguments: Mapping[str, object]) -> float:
                return median(call(tool, arguments)[1] for _ in range(11))

            call("list_workbooks", {})
            first = 0.0
            while True:
                answer, milliseconds = call("rag_search_content", query)
                first += milliseconds
                if answer["searched"] == documents and "under way" not in str(answer["notes"]):
                    break
            pairs = [
                (call("rag_grep", {"pattern": ABSENT})[1], ripgrep(home / "data/workbook")) for _ in range(21)
            ]
            figures = {
                "first search, ms": first,
                "list_workbooks, ms": usual("list_workbooks", {}),
                "rag_search_content, ms": usual("rag_search_content", query),
                "rag_grep with no match, ms": median(own for own, _ in pairs),
                "ripgrep, ms": median(peer for _, peer in pairs),
                "ratio": median(own / peer for own, peer in pairs),
            }
            server.stop_daemon(toolbay, environment)
            parsed = sum(call("rag_search_content", query)[0]["parsed"] for _ in range(2))
            return {**figures, "parsed again after a restart": parsed}
    finally:
        server.stop_daemon(toolbay, environment)


def main() -> int:
    toolbay = Path(sys.argv[1]).resolve()
    rows = {}
    for documents in (500, 5000):
        with tempfile.TemporaryDirectory() as home:
            rows[documents] = measure(toolbay, Path(home), documents)
    print("| Documents | " + " | ".join(rows[500]) + " |\n" + "|---" * (len(rows[500]) + 1) + "|")
    for documents, figures in rows.items():
        cells = (f"{value:,.{int(name == 'ratio')}f}" for name, value in figures.items())
        print(f"| {documents:,} | " + " | ".join(cells) + " |")
    is_parsed_again = any(figures["parsed again after a restart"] for figures in rows.values())
    return int(is_parsed_again or rows[5000]["ratio"] > TARGET)


if __name__ == "__main__":
    sys.exit(main())
