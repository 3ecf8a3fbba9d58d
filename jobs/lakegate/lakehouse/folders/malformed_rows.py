"""The rows of text files that do not fit their header or a type: how they are counted, named and kept."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from lakegate.contracts.datatypes import DataType
from lakegate.contracts.file_format import FileType
from lakegate.lakehouse.folders.encoding import TEXT
from lakegate.lakehouse.folders.folder import CELLS, MALFORMED, FolderContract, FolderData
from lakegate.lakehouse.folders.listing import FILE, UnreadableFolder, some
from lakegate.lakehouse.folders.text_values import advice_for
from lakegate.lakehouse.schema import TableSchema
from lakegate.wording import counted

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

Found = tuple[int, str | None]
"""How many rows, and the first file that has one."""


def aggregates(folder: FolderData) -> list[str]:
    """One scan counts the rows of every kind. `found_in` reads its answer."""
    return [sql for flag in _flags(folder) for sql in (f"count_if({flag})", f"min(if({flag}, {FILE}, NULL))")]


def found_in(answer: Sequence[Any], folder: FolderData, flag: str) -> Found:
    index = 2 * _flags(folder).index(flag)
    return answer[index], answer[index + 1]


def malformed_message(folder: FolderData, found: Found) -> str:
    rows, file = found
    if folder.format.type is FileType.JSON:
        return (
            f"{counted(rows, 'row')} cannot be read as a JSON object, the first in {file}. "
            "A file has an object on each line, or one array of them"
        )
    return (
        f"{counted(rows, 'row')} with more or fewer fields than there are columns, the first in {file}. "
        "If that is most of them, the format may need `separator`, `skip_lines` or `escape`"
    )


def type_error_message(column: str, data_type: DataType, found: Found) -> str:
    rows, file = found
    values = counted(rows, "value")
    return f"{values} in {column} cannot be read as {data_type}, the first in {file}. {advice_for(data_type)}"


def as_written(rows: DataFrame, also: str) -> DataFrame:
    """Each cell as the file has it, the file's name and, for JSON or a malformed row, the row's whole text."""
    taken = set(map(str.lower, rows.select(f"{CELLS}.*").columns))
    names = {FILE: "_original_file", TEXT: "_original_text"}
    return rows.selectExpr(
        f"{CELLS}.*", *(f"{own} AS {name}{'_' * (name in taken)}" for own, name in names.items()), also
    )


def refuse_loss(name: str, folder: FolderData, expected: FolderContract) -> None:
    """For `lake.read`, which has no quarantine for what does not fit."""
    if problem := next(losses(folder, expected), None):
        raise UnreadableFolder(f"{name} cannot be read whole: {problem}.")


def losses(folder: FolderData, expected: FolderContract) -> Iterator[str]:
    yield from folder.blockers
    schema = TableSchema.from_spark(folder.rows.schema)
    for columns, files in folder.files_by_columns:
        own = set(map(str.lower, columns))
        elsewhere = {name.lower() for others, _ in folder.files_by_columns for name in others} - own
        yield from (f"{some(files)} lacks {name}" for name in expected.columns if name.lower() in elsewhere)
    if not folder.is_text:
        return
    [answer] = folder.rows.selectExpr(*aggregates(folder)).collect()
    if (found := found_in(answer, folder, MALFORMED))[0]:
        yield malformed_message(folder, found)
    for column, flag in folder.type_errors.items():
        if (found := found_in(answer, folder, flag))[0]:
            field = schema.field(column)
            message = type_error_message(field.name, field.type, found)
            yield f"{message}. Pass as_text=True to read the values as written"


def _flags(folder: FolderData) -> list[str]:
    return [MALFORMED, *folder.type_errors.values()]
