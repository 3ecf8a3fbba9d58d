"""Collects the readers and contracts that one removal breaks, and builds the finding about it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from lakegate.contracts.contract import Consumer
from lakegate.gate.code.comparison import CodeComparison
from lakegate.gate.code.copied_items import is_copy_of
from lakegate.results import Finding, Severity
from lakegate.results.gate import BrokenReader, CodeBreak
from lakegate.scanner import SourceLine
from lakegate.scanner.items.model import ItemFile, ItemFolder, ItemKind, ItemScan, Script
from lakegate.scanner.name_resolution import TableId
from lakegate.wording import listed

TablePath = tuple[TableId, ...]
_MOST_STEPS = 8
_MOST_LINES = 5


@dataclass
class Breakage:
    comparison: CodeComparison
    readers: dict[tuple[str, SourceLine, str | None], tuple[ItemScan, TablePath]] = field(default_factory=dict)
    contracts: dict[TableId, TablePath] = field(default_factory=dict)
    consumers: dict[Consumer, None] = field(default_factory=dict)
    _caveats: list[str | None] = field(default_factory=list)
    _is_promised: bool = False
    """Whether a contract that is not a draft objects."""

    def __bool__(self) -> bool:
        return bool(self.readers or self.contracts)

    def add_reader(
        self,
        item_scan: ItemScan,
        script: Script,
        named: TableId,
        at: SourceLine,
        path: TablePath,
        detail: str | None = None,
        caveat: str | None = None,
    ) -> None:
        """`named` is the table as the reader names it."""
        self.readers.setdefault((item_scan.item.path, at, detail or None), (item_scan, path))
        self._caveats.append(caveat or self._caveat_for(item_scan, script, named, path[-1]))

    def add_contract(self, path: TablePath, consumers: Iterable[Consumer], is_binding: bool) -> None:
        self.contracts[path[-1]] = path
        self.consumers |= dict.fromkeys(consumers)
        self._is_promised |= is_binding

    def _caveat_for(self, item_scan: ItemScan, script: Script, named: TableId, table: TableId) -> str | None:
        base, head, name = self.comparison.base, self.comparison.head, self.comparison.names[table]
        if not self.comparison.namesakes.is_settled(named, table):
            return f"The gate could not resolve whether the {table.name} that {item_scan.item.name} reads is this one."
        if any(head.tables.is_guess(read.name, script) for read in script.code.reads):
            return f"The gate could not resolve whether the SQL endpoint of {item_scan.item.name} is that of {name}."
        for edited in self.comparison.new_scans:
            if is_copy_of(item_scan.item, edited.item) and item_scan in base.scan.started:
                return f"{item_scan.item.path} looks like an old copy of {edited.item.name}, which this change edits."
        if item_scan.item not in base.scan.standalone and table in head.written_by[item_scan]:
            return f"{item_scan.item.name} is new and rewrites {name}, so it may be a migration from the old columns."
        return None

    def finding(
        self, code: str, table: TableId, column: str | None, at: SourceLine, headline: str, caveat: str | None
    ) -> CodeBreak:
        """With a caveat nothing is proved, so the finding is an `unresolved` warning instead of a removal."""
        names = self.comparison.names
        if not self._is_promised and self._caveats and all(self._caveats):
            caveat = caveat or self._caveats[0]
        paths = (*(path for _, path in self.readers.values()), *self.contracts.values())
        item_scans = (each for each, _ in self.readers.values())
        severity = self.comparison.severity((each for path in paths for each in path), item_scans)
        if severity is Severity.ERROR and (caveat or not (self.readers or self._is_promised)):
            severity = Severity.WARNING
        readers = tuple(
            BrokenReader(
                item=each.item.name,
                file=place.file,
                line=place.line,
                path=tuple(map(names.__getitem__, path)),
                detail=detail,
            )
            for (_, place, detail), (each, path) in self.readers.items()
        )
        # Beside a reader that breaks, a draft that is out of date is not worth a line.
        is_draft = self.comparison.revisions.is_draft
        shown = (path for table, path in self.contracts.items() if not (readers and is_draft(names[table])))
        contracts = [_contract_text(self.comparison, path) for path in shown]
        contracts += (
            f"the consumer {each.name}" + (f" ({each.contact})" if each.contact else "") for each in self.consumers
        )
        remarks = [each for each in (caveat, severity is Severity.NOTE and "None of this is governed.") if each]
        items = (each.item for each, _ in self.readers.values())
        dependents = {"read": reader_texts(zip(items, readers, strict=True)), "expected": contracts}
        sentences = (f"It is still {verb} by {listed(texts)}." for verb, texts in dependents.items() if texts)
        lines = (f"still {verb} by {text}" for verb, texts in dependents.items() for text in shortened(texts))
        return CodeBreak(
            code="unresolved" if caveat else code,
            severity=severity,
            table=names[table],
            column=column,
            file=at.file,
            line=at.line,
            message=" ".join((headline, *sentences, *remarks)),
            outline=(headline.replace(str(at), f"line {at.line}"), *lines, *remarks),
            readers=readers,
            promised_by=tuple(names[each] for each in self.contracts),
            consumers=tuple(dict.fromkeys(each.name for each in self.consumers)),
        )


def finding_at(at: SourceLine, code: str, severity: Severity, message: str, **subject: Any) -> Finding:
    return Finding(code=code, severity=severity, file=at.file, line=at.line, message=message, **subject)


def reader_texts(readers: Iterable[tuple[ItemFile, BrokenReader]]) -> list[str]:
    """Names each item once, at its first line, with the measures or visuals in it that break. Reports come first."""
    by_item: dict[ItemFile | ItemFolder | None, list[BrokenReader]] = {}
    for item, reader in sorted(readers, key=lambda each: each[0].kind is not ItemKind.REPORT):
        by_item.setdefault(item.folder if item.kind is ItemKind.SEMANTIC_MODEL else item, []).append(reader)
    texts = []
    for first, *others in by_item.values():
        details = listed(dict.fromkeys(f'"{each.detail}"' for each in (first, *others) if each.detail), most=3)
        name = f"{details} in {first.item}" if details else first.item
        trail = f" ({_arrows((*first.path, first.item))})" if first.path else ""
        texts.append(f"{name} at {first.file}:{first.line}{trail}")
    return texts


def _contract_text(comparison: CodeComparison, path: TablePath) -> str:
    names = tuple(comparison.names[each] for each in path)
    kind = "draft contract" if comparison.revisions.is_draft(names[-1]) else "contract"
    return f"the {kind} of {names[-1]}" + (f" ({_arrows(names)})" if len(path) > 1 else "")


def shortened(texts: list[str]) -> list[str]:
    hidden = len(texts) - _MOST_LINES + 1
    return texts if hidden < 2 else [*texts[: _MOST_LINES - 1], f"{hidden:,} more"]


def _arrows(steps: tuple[str, ...]) -> str:
    return " -> ".join(steps if len(steps) <= _MOST_STEPS else (*steps[:3], "...", *steps[-3:]))
