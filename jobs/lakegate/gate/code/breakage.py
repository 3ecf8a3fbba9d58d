"""Who is broken by one removal, and the finding that says so."""

from dataclasses import dataclass, field

from lakegate.contracts.contract import Consumer
from lakegate.gate.code.comparison import Comparison
from lakegate.results import Severity
from lakegate.results.gate import BrokenReader, CodeBreak
from lakegate.wording import listed
from lakegate.workspace import Place
from lakegate.workspace.items.model import Reading, Script
from lakegate.workspace.tables import Table

_MOST_STEPS = 8


@dataclass
class Breakage:
    comparison: Comparison
    readers: dict[tuple[str, Place], tuple[Reading, tuple[Table, ...]]] = field(default_factory=dict)
    promises: dict[Table, tuple[Table, ...]] = field(default_factory=dict)
    consumers: dict[Consumer, None] = field(default_factory=dict)
    _doubts: list[str | None] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.readers or self.promises)

    def add_reader(self, reading: Reading, script: Script, at: Place, path: tuple[Table, ...]) -> None:
        self.readers.setdefault((reading.item.path, at), (reading, path))
        self._doubts.append(self._doubt_of(reading, script, path[-1]))

    def _doubt_of(self, reading: Reading, script: Script, table: Table) -> str | None:
        base, head, name = self.comparison.base, self.comparison.head, self.comparison.names[table]
        if any(head.tables.is_guess(read.name, script) for read in script.code.reads):
            return f"The gate could not resolve whether the SQL endpoint of {reading.item.name} is that of {name}."
        if reading.item not in base.scan.alone and table in head.written_by[reading]:
            return f"{reading.item.name} is new and rewrites {name}, so it may be a migration from the old columns."
        return None

    def finding(
        self, code: str, table: Table, column: str | None, at: Place, headline: str, doubt: str | None
    ) -> CodeBreak:
        """With a doubt, nothing is proved: the finding is a warning, and is not called a removal."""
        names = self.comparison.names
        if not self.promises and all(self._doubts):
            doubt = doubt or self._doubts[0]
        paths = (*(path for _, path in self.readers.values()), *self.promises.values())
        readings = (reading for reading, _ in self.readers.values())
        severity = self.comparison.severity((each for path in paths for each in path), readings)
        readers = tuple(
            BrokenReader(
                item=reading.item.name, file=place.file, line=place.line, path=tuple(map(names.__getitem__, path))
            )
            for (_, place), (reading, path) in self.readers.items()
        )
        promises = [f"the contract of {names[path[-1]]}{_way(self, path)}" for path in self.promises.values()]
        promises += (
            f"the consumer {each.name}" + (f" ({each.contact})" if each.contact else "") for each in self.consumers
        )
        remarks = [each for each in (doubt, severity is Severity.NOTE and "None of this is governed.") if each]
        sufferers = {"read": [_reader_text(reader) for reader in readers], "expected": promises}
        sentences = (f"It is still {verb} by {listed(texts)}." for verb, texts in sufferers.items() if texts)
        lines = (f"still {verb} by {text}" for verb, texts in sufferers.items() for text in texts)
        return CodeBreak(
            code="unresolved" if doubt else code,
            severity=Severity.WARNING if doubt and severity is Severity.ERROR else severity,
            table=names[table],
            column=column,
            file=at.file,
            line=at.line,
            message=" ".join((headline, *sentences, *remarks)),
            outline=(headline.replace(str(at), f"line {at.line}"), *lines, *remarks),
            readers=readers,
            promised_by=tuple(names[each] for each in self.promises),
            consumers=tuple(dict.fromkeys(each.name for each in self.consumers)),
        )


def _reader_text(reader: BrokenReader) -> str:
    return f"{reader.item} at {reader.file}:{reader.line} ({_arrows((*reader.path, reader.item))})"


def _way(breakage: Breakage, path: tuple[Table, ...]) -> str:
    return f" ({_arrows(tuple(breakage.comparison.names[each] for each in path))})" if len(path) > 1 else ""


def _arrows(steps: tuple[str, ...]) -> str:
    return " -> ".join(steps if len(steps) <= _MOST_STEPS else (*steps[:3], "...", *steps[-3:]))
