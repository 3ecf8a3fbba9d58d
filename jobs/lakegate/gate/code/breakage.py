"""Collects the readers and contracts that one removal breaks, and builds the finding about it."""

from dataclasses import dataclass, field
from typing import Any

from lakegate.contracts.contract import Consumer
from lakegate.gate.code.comparison import CodeComparison
from lakegate.results import Finding, Severity
from lakegate.results.gate import BrokenReader, CodeBreak
from lakegate.scanner import SourceLine
from lakegate.scanner.items.model import ItemScan, Script
from lakegate.scanner.name_resolution import TableId
from lakegate.wording import listed

_MOST_STEPS = 8


@dataclass
class Breakage:
    comparison: CodeComparison
    readers: dict[tuple[str, SourceLine], tuple[ItemScan, tuple[TableId, ...]]] = field(default_factory=dict)
    contracts: dict[TableId, tuple[TableId, ...]] = field(default_factory=dict)
    consumers: dict[Consumer, None] = field(default_factory=dict)
    _caveats: list[str | None] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.readers or self.contracts)

    def add_reader(self, item_scan: ItemScan, script: Script, at: SourceLine, path: tuple[TableId, ...]) -> None:
        self.readers.setdefault((item_scan.item.path, at), (item_scan, path))
        self._caveats.append(self._caveat_for(item_scan, script, path[-1]))

    def _caveat_for(self, item_scan: ItemScan, script: Script, table: TableId) -> str | None:
        base, head, name = self.comparison.base, self.comparison.head, self.comparison.names[table]
        if any(head.tables.is_guess(read.name, script) for read in script.code.reads):
            return f"The gate could not resolve whether the SQL endpoint of {item_scan.item.name} is that of {name}."
        if item_scan.item not in base.scan.standalone and table in head.written_by[item_scan]:
            return f"{item_scan.item.name} is new and rewrites {name}, so it may be a migration from the old columns."
        return None

    def finding(
        self, code: str, table: TableId, column: str | None, at: SourceLine, headline: str, caveat: str | None
    ) -> CodeBreak:
        """With a caveat nothing is proved, so the finding is an `unresolved` warning instead of a removal."""
        names = self.comparison.names
        if not self.contracts and all(self._caveats):
            caveat = caveat or self._caveats[0]
        paths = (*(path for _, path in self.readers.values()), *self.contracts.values())
        item_scans = (each for each, _ in self.readers.values())
        severity = self.comparison.severity((each for path in paths for each in path), item_scans)
        readers = tuple(
            BrokenReader(
                item=each.item.name, file=place.file, line=place.line, path=tuple(map(names.__getitem__, path))
            )
            for (_, place), (each, path) in self.readers.items()
        )
        contracts = [f"the contract of {names[path[-1]]}{_path_text(self, path)}" for path in self.contracts.values()]
        contracts += (
            f"the consumer {each.name}" + (f" ({each.contact})" if each.contact else "") for each in self.consumers
        )
        remarks = [each for each in (caveat, severity is Severity.NOTE and "None of this is governed.") if each]
        dependents = {"read": [_reader_text(reader) for reader in readers], "expected": contracts}
        sentences = (f"It is still {verb} by {listed(texts)}." for verb, texts in dependents.items() if texts)
        lines = (f"still {verb} by {text}" for verb, texts in dependents.items() for text in texts)
        return CodeBreak(
            code="unresolved" if caveat else code,
            severity=Severity.WARNING if caveat and severity is Severity.ERROR else severity,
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


def _reader_text(reader: BrokenReader) -> str:
    return f"{reader.item} at {reader.file}:{reader.line} ({_arrows((*reader.path, reader.item))})"


def _path_text(breakage: Breakage, path: tuple[TableId, ...]) -> str:
    return f" ({_arrows(tuple(breakage.comparison.names[each] for each in path))})" if len(path) > 1 else ""


def _arrows(steps: tuple[str, ...]) -> str:
    return " -> ".join(steps if len(steps) <= _MOST_STEPS else (*steps[:3], "...", *steps[-3:]))
