"""Scores toolbay's words against the source text of what real programs write. Usage: agreement.py TOOLBAY"""

import json
import os
import re
import subprocess
import sys
import tempfile
import unicodedata
from collections import Counter, defaultdict
from itertools import groupby
from pathlib import Path
from statistics import mean

from producers import produce

TARGET = 0.97
# Thai, kana and ideographs have no spaces, so each sign counts as a word.
UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff]")
LABEL = re.compile(r"^\[(page|slide|sheet|attachment) .*\]$", re.MULTILINE)


def words(text):
    text = UNSPACED.sub(r" \g<0> ", unicodedata.normalize("NFKC", text).casefold())
    runs = groupby(text, lambda sign: unicodedata.category(sign)[0] in "LMN")
    return Counter("".join(signs) for is_word, signs in runs if is_word)


def f1(text, source):
    found, wanted = words(text), words(source)
    return 2 * (found & wanted).total() / (found.total() + wanted.total())


def pdftotext(file):
    return subprocess.run(["pdftotext", file, "-"], check=True, capture_output=True, text=True).stdout


def report(documents, read):
    """Prints each format's scores, and the documents below the target. True if all formats reach it."""
    scores, peers = defaultdict(list), []
    for file, source in documents:
        score = f1(LABEL.sub("", read(file)), source)
        scores[file.suffix].append(score)
        peer = [f1(pdftotext(file), source)] if file.suffix == ".pdf" else []
        peers += peer
        if score < TARGET:
            print(f"{file.name}: {score:.3f}", *(f"(pdftotext {other:.3f})" for other in peer))
    print("| Format | Files | Mean F1 | Lowest |\n|---|---|---|---|")
    for name, own in [*sorted(scores.items()), (".pdf, by pdftotext", peers)]:
        print(f"| {name[1:]} | {len(own)} | {mean(own):.3f} | {min(own):.3f} |")
    return all(mean(own) >= TARGET for own in scores.values())


def main():
    toolbay = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as temporary:
        home = Path(temporary)
        folder = home / "data/workbook/workbooks/all/documents"
        folder.mkdir(parents=True)
        (folder.parent / "workbook.json").write_text('{"id": "all", "name": "All"}')
        (home / "config.toml").write_text("default_persona = 'researcher'\nsearch.embeddings = false\n")
        environment = {"PATH": os.environ["PATH"], "TOOLBAY_HOME": str(home)}

        def read(file):
            arguments = json.dumps({"workbook_id": "all", "file_path": file.name})
            command = [toolbay, "call", "rag_read_file", arguments, "--workspace", folder]
            result = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=False)
            return json.loads(result.stdout)["content"] if result.returncode == 0 else ""

        try:
            return int(not report(produce(folder), read))
        finally:
            subprocess.run([toolbay, "daemon", "stop"], env=environment, check=False)


if __name__ == "__main__":
    sys.exit(main())
