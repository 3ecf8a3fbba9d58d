"""Fuzzes the reading of M, DAX, models, reports and copies, which must never raise. It needs atheris:

    PYTHONPATH=jobs:. python tests/fuzzing/item_files.py FORMAT CORPUS -max_total_time=45 -rss_limit_mb=1024 -timeout=30

FORMAT is a key of `FORMATS`. An empty CORPUS folder is seeded from tests/cases/items/.
Keep what it finds as a case there.
"""

import logging
import random
import re
import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["lakegate.scanner"]):
    from lakegate.scanner import limits
    from tests.scanner.items.test_cases import CASES, files_of, observed

REPORT = "r.Report/definition.pbir"
TABLE = "m.SemanticModel/definition/tables/More.tmdl"
FORMATS = {
    # The file that an input stands for, the item that is then traced, and what comes before the input.
    "m": ("d.Dataflow/mashup.pq", None, ""),
    "dax": (TABLE, REPORT, "table More\n\tmeasure Margin = "),
    "tmdl": (TABLE, None, "measure\n"),
    "bim": ("b.SemanticModel/model.bim", None, ""),
    "pbir": ("r.Report/definition/pages/p1/visuals/a/visual.json", REPORT, ""),
    "report": ("r.Report/report.json", REPORT, ""),
    "copy": ("p.DataPipeline/pipeline-content.json", None, ""),
}
SURROUNDINGS = files_of(CASES["power_bi: a visual uses columns through measures"])
PIECES = {
    re.compile(pattern): []
    for pattern in (rb"[\w.]+", rb"Table\.\w+", rb'"[^"\n]*"|\d+|\[[^][]*\]|\{[^{}]*\}', rb"\([^()]*\)", rb"\S.*")
}
"""Kinds of pieces, each with all that the corpus has of it."""


def seeds(name, path):
    ending = ".tmdl" if path.endswith(".tmdl") else path.rpartition("/")[2]
    texts = {text for case in CASES.values() for each, text in files_of(case).items() if each.endswith(ending)}
    return sorted({dax for text in texts for dax in re.findall(r"(?:=|RETURN) (.+)", text)} if name == "dax" else texts)


def mutate(data, max_size, seed):
    """Changed bytes seldom leave code that parses, so most changes swap a word, a value or a line for another."""
    chance = random.Random(seed)
    pattern = chance.choice([*PIECES, None])
    if not pattern or not PIECES[pattern] or not (found := list(pattern.finditer(data))):
        return atheris.Mutate(data, max_size)
    start, end = chance.choice(found).span()
    return (data[:start] + chance.choice(PIECES[pattern]) + data[end:])[:max_size]


def read(data):
    path, item, before = FORMATS[name]
    surroundings = SURROUNDINGS if path.startswith(("m.", "r.")) else {}
    text = data.decode(errors="replace").replace("\n", "\n\t\t\t" if name == "dax" else "\n")
    observed(surroundings | {path: before + text}, item or path)


if __name__ == "__main__":
    logging.disable()
    limits.MAX_STEPS, limits.MAX_STEPS_AT_ONCE = 8_000, 2_000
    name, corpus = sys.argv.pop(1), Path(sys.argv[1])
    corpus.mkdir(exist_ok=True)
    if not any(corpus.iterdir()):
        for number, text in enumerate(seeds(name, FORMATS[name][0])):
            (corpus / str(number)).write_text(text, encoding="utf-8")
    everything = b"\n".join(path.read_bytes() for path in sorted(corpus.iterdir()))
    for pattern, pieces in PIECES.items():
        pieces += dict.fromkeys(pattern.findall(everything))
    atheris.Setup(sys.argv, read, custom_mutator=mutate)
    atheris.Fuzz()
