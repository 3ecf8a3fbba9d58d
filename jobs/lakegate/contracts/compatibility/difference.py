"""One difference between two contracts, before it is given a table, a file and a line."""

from typing import NamedTuple

from lakegate.contracts.metadata import KeyPath, Metadata
from lakegate.results.gate import ChangeKind, ContractChange


class Difference(NamedTuple):
    kind: ChangeKind
    code: str
    message: str
    at: KeyPath = ()
    """The keys that lead to it from the top of its contract."""
    column: str | None = None
    warns: bool = False

    def placed(self, table: str, metadata: Metadata) -> ContractChange:
        file, line = metadata.locate("tables", table, *self.at)
        fields = {key: value for key, value in self._asdict().items() if key != "at"}
        return ContractChange(table=table, file=file, line=line, **fields)


def breaking(code: str, message: str, at: KeyPath = (), column: str | None = None) -> Difference:
    return Difference(ChangeKind.BREAKING, code, message, at, column)


def risky(code: str, message: str, at: KeyPath = (), column: str | None = None) -> Difference:
    """A looser threshold, or a change that may remove a guarantee but cannot be proved to. It only warns."""
    return Difference(ChangeKind.BREAKING, code, message, at, column, warns=True)


def additive(code: str, message: str, at: KeyPath = (), column: str | None = None) -> Difference:
    return Difference(ChangeKind.ADDITIVE, code, message, at, column)


def cosmetic(code: str, message: str, at: KeyPath = (), column: str | None = None) -> Difference:
    return Difference(ChangeKind.COSMETIC, code, message, at, column)


def change_text(subject: str, old: object, new: object) -> str:
    before, after = ("none" if value is None or value == "" else value for value in (old, new))
    return f"{subject} went from {before} to {after}"
