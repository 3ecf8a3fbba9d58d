"""What the readers of each type of file take and give."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import TYPE_CHECKING, Self, TypeVar

from lakegate.contracts import Contract
from lakegate.contracts.datatypes import DataType
from lakegate.contracts.file_format import FileFormat, FileType
from lakegate.contracts.rules import rules_of
from lakegate.lakehouse.folders.listing import Listing, UnreadableFolder, some
from lakegate.lakehouse.parallel import parallel_map
from lakegate.lakehouse.schema import TableSchema
from lakegate.wording import listed

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

MALFORMED, CELLS = "_lakegate_malformed", "_lakegate_cells"
MOST_LAYOUTS = 50

Layout = TypeVar("Layout", bound=Hashable)
FilesByColumns = Sequence[tuple[tuple[str, ...], list[str]]]


@dataclass(frozen=True, kw_only=True)
class FolderContract:
    """What a contract says of its folder."""

    format: FileFormat = field(default_factory=FileFormat)
    columns: tuple[str, ...] = ()
    known: frozenset[str] = frozenset()
    """Every column that a rule names."""
    types: Mapping[str, DataType] = field(default_factory=dict)
    guess_titles: bool = False
    """For a draft, which has no columns to find the header by."""

    @classmethod
    def of(cls, contract: Contract, with_types: bool = True) -> Self:
        named = (
            name for rule in rules_of(contract) for name in getattr(rule, "columns", [getattr(rule, "column", "")])
        )
        types = {_unquoted(name).lower(): column.type for name, column in contract.columns.items() if column.type}
        return cls(
            format=contract.format,
            columns=tuple(map(_unquoted, contract.required_columns)),
            known=frozenset(_unquoted(name) for name in (*contract.required_columns, *named) if name),
            types=types if with_types else dict.fromkeys(types, DataType("string")),
        )

    def type_at(self, path: Sequence[str]) -> DataType | None:
        return self.types.get(".".join(path).lower())


@dataclass(frozen=True, kw_only=True)
class FolderData:
    rows: DataFrame
    """Those of text files also have `FILE`, `TEXT`, `MALFORMED`, `CELLS` and the columns that `type_errors` names."""
    format: FileFormat
    """As the files were read."""
    problems: tuple[str, ...] = ()
    """How the files disagree with each other."""
    blockers: tuple[str, ...] = ()
    """The problems for which rows or values may be missing from `rows`."""
    files_by_columns: FilesByColumns = ()
    files_by_schema: tuple[tuple[TableSchema, list[str]], ...] = ()
    cells: Mapping[str, str] = field(default_factory=dict)
    """SQL for the text that the file has, for each column whose value in `rows` is no longer that text."""
    type_errors: Mapping[str, str] = field(default_factory=dict)
    """For each column that is read from text, by its lower-case name, the column that says where that failed."""

    @property
    def is_text(self) -> bool:
        return self.format.type in (FileType.CSV, FileType.JSON)


def grouped(listing: Listing, layout_of: Callable[[str], Layout]) -> dict[Layout, list[str]]:
    """The commonest layout first."""
    groups: dict[Layout, list[str]] = {}
    for file, layout in zip(listing.files, parallel_map(listing.spark, layout_of, listing.files), strict=True):
        groups.setdefault(layout, []).append(file)
    if len(groups) > MOST_LAYOUTS:
        raise UnreadableFolder(
            f"Its files have more than {MOST_LAYOUTS} different sets of columns, as "
            f"{some([files[0] for files in groups.values()])} do. CSV files with no header need `header: false`."
        )
    return dict(sorted(groups.items(), key=lambda group: -len(group[1])))


def union_by_name(frames: Sequence[DataFrame]) -> DataFrame:
    return reduce(lambda one, other: one.unionByName(other, allowMissingColumns=True), frames)


def disagreements(groups: FilesByColumns, may_name_columns: bool) -> list[str]:
    """How files differ from those with the commonest columns. Order and letter case do not count."""
    keyed = [(frozenset(map(str.lower, names)), names, files) for names, files in groups]
    if len(counts := Counter(key for key, _, files in keyed for _ in files)) < 2:
        return []
    usual_key, usual, (example, *_) = max(keyed, key=lambda group: counts[group[0]])
    problems = []
    for key, names, files in (group for group in keyed if group[0] != usual_key):
        if not may_name_columns:
            problems.append(f"{some(files)} starts with another line than {example}")
            continue
        if added := [name for name in names if name.lower() not in usual_key]:
            problems.append(f"{some(files)} has {listed(added)}, which {example} lacks")
        if lacking := [name for name in usual if name.lower() not in key]:
            problems.append(f"{some(files)} lacks {listed(lacking)}, which {example} has")
    return problems


def _unquoted(name: str) -> str:
    return name.replace("`", "")
