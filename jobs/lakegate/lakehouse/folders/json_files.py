"""JSON files, each with an object to a line or one array of objects."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from msgspec.structs import replace

from lakegate.contracts.datatypes import DataType
from lakegate.lakehouse.folders.encoding import IS_UNDECODABLE, TEXT, Encoding
from lakegate.lakehouse.folders.folder import MALFORMED, FolderContract, FolderData, grouped, union_by_name
from lakegate.lakehouse.folders.listing import FILE, Listing, UnreadableFolder
from lakegate.lakehouse.folders.text_values import with_quoted_fractions
from lakegate.lakehouse.jvm.file_schemas import infer_json_schema
from lakegate.lakehouse.quoting import identifier, literal
from lakegate.wording import listed

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

_STRING = DataType("string")
# Each row is parsed in the inferred types, as text, and as text with exact numbers. Spark skips those that go unused.
_INFERRED, _PLAIN, _EXACT = "_lakegate_inferred", "_lakegate_plain", "_lakegate_exact"
_NUMBER_MARK = "lakegate-number:"


def read_json(listing: Listing, expected: FolderContract) -> FolderData:
    encoding = Encoding(expected.format.encoding)
    groups = grouped(listing, lambda file: encoding.head_of(listing, file).lstrip().startswith("["))
    texts = {is_array: encoding.read(listing, files, whole=is_array) for is_array, files in groups.items()}
    if undecodable := union_by_name(list(texts.values())).where(IS_UNDECODABLE).select(FILE).distinct().collect():
        raise encoding.error(sorted(file for (file,) in undecodable))
    records = union_by_name([_records(rows.drop(IS_UNDECODABLE), is_array) for is_array, rows in texts.items()])

    found = infer_json_schema(records.where(f"NOT {MALFORMED}").select(TEXT))
    _refuse_ambiguous_keys(found, records)
    # With no rows, no column is missing. Spark needs at least one.
    fields = found.children or tuple(
        (name, _STRING) for name in expected.columns or sorted(expected.known) or ["value"]
    )
    as_text = DataType("struct", children=tuple((name, _STRING) for name, _ in fields))
    records = records.selectExpr(
        "*",
        f"{_from_json(TEXT, DataType('struct', children=fields))} AS {_INFERRED}",
        f"{_from_json(TEXT, as_text)} AS {_PLAIN}",
        f"{_from_json(with_quoted_fractions(TEXT), as_text)} AS {_EXACT}",
    )
    values = (f"{_value(name, inferred, expected)} AS {identifier(name)}" for name, inferred in fields)
    return FolderData(
        rows=records.selectExpr(*values, *(name for name in records.columns if name != _INFERRED)),
        format=replace(expected.format, type=listing.type),
        cells={name: _cell(name) for name, _ in fields},
    )


def _value(name: str, inferred: DataType, expected: FolderContract) -> str:
    """Whatever the contract gives a type is text for now, with every digit that the file has."""
    exact = f"{_EXACT}.{identifier(name)}"
    if declared := expected.type_at((name,)):
        return exact if declared.children else _cell(name)
    if (wanted := _with_text_where_typed(inferred, (name,), expected)) == inferred:
        return _cell(name) if inferred == _STRING else f"{_INFERRED}.{identifier(name)}"
    return f"CAST({_from_json(exact, _with_text_for_doubles(wanted))} AS {wanted})"


def _cell(name: str) -> str:
    """The numbers inside an object or an array stay numbers."""
    plain, exact = (f"{record}.{identifier(name)}" for record in (_PLAIN, _EXACT))
    return f"if(left({exact}, 1) IN ('{{', '['), {plain}, {exact})"


def _from_json(text: str, data_type: DataType) -> str:
    return f"from_json({text}, {literal(str(data_type))})"


def _refuse_ambiguous_keys(found: DataType, records: DataFrame) -> None:
    for struct in found.walk():
        names = [name for name, _ in struct.children]
        times = Counter(map(str.lower, names))
        if alike := [name for name in names if times[name.lower()] > 1]:
            spellings = sorted({name for name in alike if name.lower() == alike[0].lower()})
            keys = [literal(f'"{name}"') for name in spellings]
            uses = [f"size(split({TEXT}, concat('\\\\Q', {key}))) > {1 if len(keys) > 1 else 2}" for key in keys]
            firsts = records.selectExpr(*(f"min(if({each}, {FILE}, NULL))" for each in uses)).collect()[0]
            places = [f"{name} in {file}" if file else name for name, file in zip(spellings, firsts, strict=True)]
            raise UnreadableFolder(
                f"A key is repeated in one object, or differs only in letter case: {listed(places)}."
            )


def _records(texts: DataFrame, is_array: bool) -> DataFrame:
    """Spark stops reading at the end of a text's first value. In brackets, what follows it is an error."""
    bracketed, others = f"concat('[', {TEXT}, ']')", [identifier(name) for name in texts.columns if name != TEXT]
    if is_array:
        # Spark writes each element out again, so its fractions go through as marked text.
        marked = with_quoted_fractions(bracketed, _NUMBER_MARK)
        arrays = texts.selectExpr("*", f"from_json({marked}, 'array<array<string>>') AS _lakegate_arrays")
        unmarked = f"""regexp_replace(element, '"{_NUMBER_MARK}([^"]*)"|^{_NUMBER_MARK}', '$1')"""
        elements = (
            f"if(size(_lakegate_arrays) = 1, transform(_lakegate_arrays[0], element -> {unmarked}), array({TEXT}))"
        )
        texts = arrays.selectExpr(*others, f"explode({elements}) AS {TEXT}")
    else:
        texts = texts.where(f"{TEXT} RLIKE '\\\\S'")
    is_object = f"{TEXT} RLIKE '^\\\\s*[{{]' AND size(from_json({bracketed}, 'array<string>')) = 1"
    return texts.selectExpr("*", f"({is_object}) IS NOT TRUE AS {MALFORMED}")


def _with_text_where_typed(found: DataType, path: tuple[str, ...], expected: FolderContract) -> DataType:
    if expected.type_at(path):
        return _STRING
    if found.name != "struct":
        return found
    children = ((name, _with_text_where_typed(child, (*path, name), expected)) for name, child in found.children)
    return DataType("struct", children=tuple(children))


def _with_text_for_doubles(data_type: DataType) -> DataType:
    if data_type.name == "double":
        return _STRING
    return replace(data_type, children=tuple((name, _with_text_for_doubles(each)) for name, each in data_type.children))
