"""CSV files as columns of text, each file by its own header."""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec.structs import replace

from lakegate.contracts.file_format import FileFormat
from lakegate.lakehouse.folders.csv_layout import CsvLayout, find_layout
from lakegate.lakehouse.folders.csv_lines import files_with_bare_returns
from lakegate.lakehouse.folders.encoding import TEXT, Encoding
from lakegate.lakehouse.folders.folder import (
    MALFORMED,
    FolderContract,
    FolderData,
    disagreements,
    grouped,
    union_by_name,
)
from lakegate.lakehouse.folders.listing import FILE, Listing, UnreadableFolder, some
from lakegate.lakehouse.folders.partitions import partition_values
from lakegate.lakehouse.folders.text_values import character_class
from lakegate.lakehouse.quoting import any_of, identifier, literal, matches

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

_BLOCK, _POSITION = "_lakegate_block", "_lakegate_position"


def read_csv(listing: Listing, expected: FolderContract) -> FolderData:
    file_format, encoding = expected.format, Encoding(expected.format.encoding)
    partitions = set(map(str.lower, partition_values(listing)))
    columns = [name for name in expected.columns if name.lower() not in partitions]

    def layout_of(file: str) -> CsvLayout | None:
        head = encoding.head_of(listing, file)
        return find_layout(file, head, file_format, columns, expected.known, expected.guess_titles)

    groups = grouped(listing, layout_of)
    layouts = {layout: files for layout, files in groups.items() if layout}
    problems = [f"{some(groups[None])} has no header"] if None in groups and file_format.header is not False else []
    if not layouts:
        raise UnreadableFolder(f"{some(listing.files)} is empty.")
    filled, separators = [file for files in layouts.values() for file in files], {each.separator for each in layouts}
    by_line = files_with_bare_returns(listing, encoding, filled, separators, file_format.escape)
    if unrecognised := sorted(file for layout, files in layouts.items() if layout.is_unrecognised for file in files):
        problems.append(
            f"no line at the start of {some(unrecognised)} names a column of the contract. The format may need "
            "`header: false`, `separator`, `skip_lines` or `encoding`"
        )
    blockers = tuple(problems)
    headers = [(layout.names, files) for layout, files in layouts.items() if not layout.is_unrecognised]
    # Where the contract names no column, nothing shows that a first line is not data.
    problems += disagreements(headers, may_name_columns=bool(expected.known or file_format.header))

    frames = [
        _rows(listing, encoding, file_format, layout, alike, is_by_line)
        for layout, files in layouts.items()
        for is_by_line in (False, True)
        if (alike := [file for file in files if (file in by_line) == is_by_line])
    ]
    return FolderData(
        rows=union_by_name(frames),
        format=replace(
            file_format,
            type=listing.type,
            separator=min(separators) if len(separators) == 1 else None,
            skip_lines=min(each.title_lines for each in layouts) or file_format.skip_lines,
        ),
        problems=tuple(problems),
        blockers=blockers,
        files_by_columns=tuple(headers),
    )


def _rows(
    listing: Listing,
    encoding: Encoding,
    file_format: FileFormat,
    layout: CsvLayout,
    files: list[str],
    is_by_line: bool,
) -> DataFrame:
    named = [identifier(name) for name in layout.names]
    unnamed = [f"`_lakegate_field_{number}`" for number in range(len(named), layout.width)]
    fields = [*named, *unnamed, TEXT]
    reader = listing.spark.read.format("csv").schema(", ".join(f"{name} STRING" for name in fields))
    reader = reader.options(
        sep=layout.separator.replace("\\", "\\\\"),
        escape=file_format.escape or '"',
        encoding=encoding.charset,
        header=layout.starts_with_header,
        ignoreLeadingWhiteSpace=layout.has_space_after_separator,
        mode="PERMISSIVE",
        columnNameOfCorruptRecord=TEXT,
        columnPruning=False,
    )
    # The parser that lets a field span lines knows one line end. So it is given the line feed, and the carriage return
    # before one is taken off the last field.
    rows = listing.load(
        reader if is_by_line else reader.options(multiLine=True, lineSep="\n"),
        files,
        f"_metadata.file_block_start AS {_BLOCK}",
    )
    last = [*named, *unnamed][-1]
    trimmed = f"nullif(if(endswith({last}, '\\r'), left({last}, length({last}) - 1), {last}), '') AS {last}"
    rows = rows.selectExpr(*(trimmed if each == last else each for each in map(identifier, rows.columns)))
    blank = character_class(f' \t\r\n"{layout.separator}')
    filled = [matches(name, r"[^ \t\r\n]") for name in (*named, *unnamed)]
    rows = rows.where(any_of([*filled, matches(TEXT, f"(?!{blank}).")]))
    if layout.rows_before_data and not layout.starts_with_header:
        rows = rows.selectExpr("*", f"monotonically_increasing_id() AS {_POSITION}")
        number = f"row_number() OVER (PARTITION BY {FILE} ORDER BY {_BLOCK}, {_POSITION}) AS _lakegate_number"
        rows = rows.selectExpr("*", number).where(f"_lakegate_number > {layout.rows_before_data}")

    is_malformed = f"({any_of([f'{TEXT} IS NOT NULL', *filled[len(named) :]])}) IS TRUE"
    fields_or_blank = ", ".join(f"ifnull({name}, '')" for name in (*named, *unnamed))
    joined = f"concat_ws({literal(layout.separator)}, {fields_or_blank})"
    text = f"if({is_malformed}, coalesce(btrim({TEXT}, '\\r\\n'), {joined}), NULL)"
    cells = [f"{encoding.translated(name)} AS {name}" for name in named]
    marks = [FILE, f"{encoding.translated(text)} AS {TEXT}", f"{is_malformed} AS {MALFORMED}"]
    return rows.selectExpr(*cells, *marks)
