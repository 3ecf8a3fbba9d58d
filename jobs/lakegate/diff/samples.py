"""A few of the rows that differ, for `--show-values`. A classified column's values never leave Spark."""

from collections.abc import Iterator, Sequence

from lakegate.diff.field_comparison import Field, MatchedColumns
from lakegate.lakehouse.jvm.session import IsolatedSession
from lakegate.lakehouse.quoting import identifier
from lakegate.results.diff import DiffSample

HIDDEN = "(classified)"
_ROWS = 5
_MOST_COLUMNS = 10
_LONGEST_VALUE = 100


def samples(
    session: IsolatedSession, with_rows: str, columns: MatchedColumns, changed: Sequence[str]
) -> list[DiffSample]:
    """`with_rows` is a view of the differences, with the rows as they are stored."""
    leaves = [field for field in columns.fields if not field.is_struct]
    shown = [field for field in leaves if field.is_key] or leaves[:_MOST_COLUMNS]

    def first(role: str, condition: str, *more: str) -> Iterator[tuple[dict[str, str | None], Sequence[str]]]:
        values = ", ".join([*(_text(field, role) for field in shown), *more])
        order = ", ".join(f"{role}.{field.alias}" for field in shown)
        for row in session.sql(f"SELECT {values} FROM {with_rows} WHERE {condition} ORDER BY {order}").take(_ROWS):
            yield {field.name: value for field, value in zip(shown, row, strict=False)}, row[len(shown) :]

    found = [DiffSample(change="removed", row=row) for row, _ in first("base", "change = 'removed'")]
    found += [DiffSample(change="added", row=row) for row, _ in first("head", "change = 'added'")]
    visible = {field.name: field for field in leaves if not field.is_classified}
    for field in [visible[name] for name in changed if name in visible][:_MOST_COLUMNS]:
        rows = first("head", f"change = 'changed' AND {field.differs}", _text(field, "base"), _text(field, "head"))
        found += [
            DiffSample(change="changed", row=row, column=field.name, base=old, head=new) for row, (old, new) in rows
        ]
    return found


def _text(field: Field, role: str) -> str:
    if field.is_classified:
        return f"'{HIDDEN}'"
    stored = getattr(field, role)
    value = ".".join([role, f"{role}_row", *map(identifier, stored.path)])
    text = f"hex({value})" if stored.type.name == "binary" else f"CAST({value} AS STRING)"
    return f"left({text}, {_LONGEST_VALUE})"
