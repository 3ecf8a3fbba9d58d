"""Fuzzes scanning notebooks and tracing their columns. It needs atheris, which is no dependency of the project:

    PYTHONPATH=jobs python tests/fuzzing/notebook_cells.py CORPUS -max_total_time=120 -rss_limit_mb=1024 -timeout=30

An empty CORPUS folder is seeded from tests/cases/notebooks/. An input's first byte picks the kind of file.
Keep what it finds as a case there.
"""

import logging
import random
import re
import sys
from pathlib import Path

import atheris
import yaml

with atheris.instrument_imports(include=["lakegate"]):
    from lakegate.scanner import limits
    from lakegate.scanner.contract_names import name_tables
    from lakegate.scanner.impact.logic import Fingerprints
    from lakegate.scanner.impact.search import ImpactSearch
    from lakegate.scanner.lineage_graph import LineageGraph
    from lakegate.scanner.name_resolution import NameResolver
    from lakegate.scanner.scan import Scanner
    from lakegate.scanner.table_columns import TableColumns

FILES = ("notebook-content.py", "notebook-content.sql", "notebook-content.ipynb")
PIECES = {re.compile(pattern): [] for pattern in (rb"\w+", rb"(?<=\.)\w+", rb'"[^"\n]*"|\d+|\[[^][\n]*\]', rb"\S.*")}
"""Kinds of pieces, each with all that the corpus has of it."""
MARKER = "# CELL ********************"


def seed(corpus):
    paths = sorted((Path(__file__).parents[1] / "cases/notebooks").glob("*.yml"))
    cases = [case for path in paths for case in yaml.safe_load(path.read_text(encoding="utf-8")).values()]
    for number, case in enumerate(cases):
        language = next(key for key in ("python", "job", "file", "sql", "tsql") if key in case)
        text = f"%%{language}\n" * language.endswith("sql") + case[language].replace("\n---\n", f"\n{MARKER}\n")
        (corpus / str(number)).write_bytes(bytes([FILES.index(case.get("path", FILES[0]))]) + text.encode())


def mutate(data, max_size, seed):
    """Changed bytes seldom leave code that parses, so most changes swap a word, a value or a line for another."""
    chance = random.Random(seed)
    pattern = chance.choice([*PIECES, None])
    if not pattern or not (found := list(pattern.finditer(data, 1))):
        return atheris.Mutate(data, max_size)
    start, end = chance.choice(found).span()
    return (data[:start] + chance.choice(PIECES[pattern]) + data[end:])[:max_size]


def read(data):
    if data:
        text = data[1:].decode(errors="replace")
        files = {f"main.Notebook/{FILES[data[0] % len(FILES)]}": text, "tables.yml": "t: a", "a.json": '{"t": "a"}'}
        scan = Scanner().scan(files)
        graph = LineageGraph(scan, NameResolver([scan]))
        search = ImpactSearch(TableColumns(graph, {}), name_tables([graph], []))
        for table in list(search.names)[:4]:
            for column in (None, *list(search.known_columns(table))[:2]):
                search.report([table], column)
                search.report([table], column, upstream=True)
            for writer in graph.writers.get(table, ()):
                flows = search.flows(writer.script)
                prints, rows = Fingerprints(flows, lambda _, name: name), flows.rows(writer.write)
                prints.row_rules(rows)
                for name in prints.column_names(rows):
                    prints.of_column(rows, name)


if __name__ == "__main__":
    logging.disable()
    # A runaway loop takes seconds to spend the real allowance, in which a thousand other inputs could have run.
    limits.MAX_STEPS, limits.MAX_STEPS_AT_ONCE = 8_000, 2_000
    corpus = Path(sys.argv[1])
    corpus.mkdir(exist_ok=True)
    if not any(corpus.iterdir()):
        seed(corpus)
    everything = b"\n".join(path.read_bytes()[1:] for path in sorted(corpus.iterdir()))
    for pattern, pieces in PIECES.items():
        pieces += dict.fromkeys(pattern.findall(everything))
    atheris.Setup(sys.argv, read, custom_mutator=mutate)
    atheris.Fuzz()
