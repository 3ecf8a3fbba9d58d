"""Builds the report that `lakegate scan` prints."""

from collections.abc import Iterator
from typing import Any

from lakegate.results.scan import Gap, ScannedItem, ScanReport, TableUse
from lakegate.scanner.items.model import ItemFile, ItemKind, ItemScan
from lakegate.scanner.model import CodeSummary, SourceLine, TableRef
from lakegate.scanner.scan import RevisionScan

_RUN_IN_ONE_STORE = (ItemKind.NOTEBOOK, ItemKind.SPARK_JOB, ItemKind.LAKE_VIEW, ItemKind.WAREHOUSE)


def list_items(scan: RevisionScan) -> ScanReport:
    return ScanReport(tuple(_listed(item, each, scan) for item, each in scan.standalone.items()))


def _listed(item: ItemFile, own: ItemScan, scan: RevisionScan) -> ScannedItem:
    reads: list[TableUse] = []
    writes: list[TableUse] = []
    sites: list[Gap] = []
    for code in _codes(own):
        reads += _reads(item, code)
        writes += (_use(each.name, _own_line(each.at, item, code)) for each in code.writes)
        sites += (Gap(reason=each.reason, **_own_line(each.at, item, code)) for each in code.unresolved)
    read, written = set(map(_table, reads)), set(map(_table, writes))
    for start, child in scan.started[own]:
        line = _own_line(start, item, own.scripts[0].code if own.scripts else CodeSummary())["line"]
        for reached in scan.reached_from(child):
            listed_there = set(scan.standalone[reached.item].unresolved)
            for code in _codes(reached):
                via: dict[str, Any] = {"line": line, "via": child.item.path}
                reads += _new(read, (_use(each.name, via | {"source": str(each.at)}) for each in code.reads))
                writes += _new(written, (_use(each.name, via | {"source": str(each.at)}) for each in code.writes))
                news = (each for each in code.unresolved if each not in listed_there)
                sites += (Gap(reason=each.reason, source=str(each.at), **via) for each in news)
    stores = (script.store for script in own.scripts if item.kind in _RUN_IN_ONE_STORE)
    return ScannedItem(
        path=item.path,
        kind=item.kind.value,
        name=item.name,
        default_store=next(stores, None),
        reads=tuple(dict.fromkeys(reads)),
        writes=tuple(dict.fromkeys(writes)),
        unresolved=tuple(dict.fromkeys(sites)),
    )


def _reads(item: ItemFile, code: CodeSummary) -> Iterator[TableUse]:
    """A model's read is listed under the file that has it, and `via` that file under a report."""
    for read in code.reads:
        mention = _own_line(read.at, item, code)
        if item.kind is ItemKind.REPORT:
            yield _use(read.name, mention | {"via": read.at.file})
        elif (
            item.kind is not ItemKind.SEMANTIC_MODEL or read.at.file == item.path or not read.at.file.endswith(".tmdl")
        ):
            yield _use(read.name, mention)


def _codes(item_scan: ItemScan) -> Iterator[CodeSummary]:
    return (script.code for script in item_scan.scripts)


def _use(name: TableRef, mention: dict[str, Any]) -> TableUse:
    return TableUse(table=name.table, qualifier=name.qualifier, **mention)


def _table(use: TableUse) -> tuple[str, str]:
    return use.qualifier.lower(), use.table


def _new(seen: set[tuple[str, str]], uses: Iterator[TableUse]) -> Iterator[TableUse]:
    for use in uses:
        if _table(use) not in seen:
            seen.add(_table(use))
            yield use


def _own_line(at: SourceLine, item: ItemFile, code: CodeSummary) -> dict[str, Any]:
    """A line in an included file is reported at the `%run` or `import` that leads to it."""
    if at.file == item.path:
        return {"line": at.line}
    brought_in = {include.file: include.at for include in reversed(code.includes)}
    location = at
    while location.file != item.path and location.file in brought_in:
        location = brought_in.pop(location.file)
    return {"line": location.line if location.file == item.path else 1, "source": str(at)}
