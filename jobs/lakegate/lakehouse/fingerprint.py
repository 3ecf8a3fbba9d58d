"""Tells rows apart by their content alone."""

from collections.abc import Iterable, Mapping

from lakegate.contracts.datatypes import INTEGER_BITS, DataType
from lakegate.lakehouse.quoting import identifier, literal
from lakegate.lakehouse.schema import TableSchema

_EXACT_TIMES = (
    "map('timeZone', 'UTC', 'ignoreNullFields', 'true', "
    "'timestampFormat', 'yyyy-MM-dd HH:mm:ss.SSSSSS', 'timestampNTZFormat', 'yyyy-MM-dd HH:mm:ss.SSSSSS')"
)


def row_text(columns: Iterable[str]) -> str:
    """SQL for a row as text, the same whatever the order and letter case of its columns.

    Stored row ids are made from it, so it must not change.
    """
    return values_text({name: identifier(name) for name in columns})


def values_text(values: Mapping[str, str]) -> str:
    fields = ", ".join(f"{literal(name.lower())}, {values[name]}" for name in sorted(values, key=str.lower))
    return f"to_json(named_struct({fields}), {_EXACT_TIMES})"


def content_hash(schema: TableSchema) -> str:
    """SQL for an aggregate that is the same for the same rows in any order. It is stored, so it must not change."""
    names = sorted(schema.columns, key=str.lower)
    # Spark's hash passes over a null, so it would not see which column one is in.
    values = (f"{_hashable(name, schema.columns[name])}, {identifier(name)} IS NULL" for name in names)
    header = literal(",".join(names).lower())
    parts = ", ".join([f"xxhash64({header})", *values])
    return f"concat(count(*), ':', coalesce(sum(xxhash64({parts})), 0))"


def _hashable(name: str, data_type: DataType) -> str:
    """Text is many times slower to hash, but Spark refuses maps, and overlooks nulls inside lists and structs."""
    if data_type.name in INTEGER_BITS:
        return f"CAST({identifier(name)} AS BIGINT)"
    if data_type.name == "string":
        return f"CAST({identifier(name)} AS STRING)"  # Without its collation.
    is_plain = data_type.is_exact_number or data_type.is_float or data_type.is_time
    return identifier(name) if is_plain or data_type.name in ("binary", "boolean") else row_text([name])
