"""What every report of a diff says, apart from how it looks."""

from lakegate.results.diff import ColumnDiff, Diff, DiffSample, TableDiff
from lakegate.wording import listed

SAMPLE_HEADINGS = ("change", "row", "column", "base", "head")


def outcome(result: Diff | TableDiff) -> str:
    if result.status.blocks:
        return "no verdict"
    is_unfair = any(table.warnings for table in (result.tables if isinstance(result, Diff) else [result]))
    return "differs" if result.differs else "unclear" if is_unfair else "same"


def sides(table: TableDiff) -> str:
    key = f", by {listed(table.key)}" if table.key else ""
    return f"{table.head} against {table.base}{key}" if table.base else ""


def warnings(table: TableDiff) -> list[str]:
    advice = [f'To compare the days that both have, add --where "{table.overlap}"'] if table.overlap else []
    return [*table.warnings, *advice]


def findings(table: TableDiff) -> list[str]:
    return [*(f"The column {change}." for change in table.schema), *table.patterns]


def how(column: ColumnDiff) -> str:
    return column.summary + (f" (logic-changed at {column.logic_changed})" if column.logic_changed else "")


def sample_cells(sample: DiffSample) -> tuple[str, ...]:
    row = ", ".join(f"{name} = {_value(value)}" for name, value in sample.row.items())
    values = (_value(sample.base), _value(sample.head)) if sample.column else ("", "")
    return (sample.change, row, sample.column or "", *values)


def _value(text: str | None) -> str:
    """Quotes tell empty text, outer spaces and the word null from a null."""
    return "null" if text is None else f'"{text}"' if text != text.strip() or text in ("", "null") else text
