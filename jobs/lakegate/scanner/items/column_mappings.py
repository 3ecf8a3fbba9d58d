"""The columns that a copy activity or a copy job adds to its source, and maps to its destination."""

from collections.abc import Iterator
from typing import Any

from lakegate.scanner.columns.expressions import Alias, ColumnRef, Computed
from lakegate.scanner.items.copies import ColumnMapping, CopiedColumns
from lakegate.scanner.items.expressions import PipelineScope
from lakegate.scanner.items.located_json import Json
from lakegate.scanner.model import SourceLine
from lakegate.scanner.names import HOLE

_DUPLICATE = "$$COLUMN:"


def copied_columns(settings: Json, scope: PipelineScope, file: str) -> CopiedColumns:
    added = (_added(each, scope, file) for each in settings.at("source").each("additionalColumns"))
    at = SourceLine(file, settings.line_of("translator"))
    mappings = list(_mappings(scope.value(settings.get("translator") or {}), scope, at))
    is_known = all(each.new and HOLE not in each.new for each in mappings)
    watermarks = (
        ColumnRef((each.text("name"),), SourceLine(file, each.line_of("name")))
        for each in settings.at("source", "changeDataSettings").each("columns")
    )
    return CopiedColumns(mappings if is_known else None, tuple(added), tuple(watermarks))


def _added(column: Json, scope: PipelineScope, file: str) -> Alias:
    at, written = SourceLine(file, column.line_of("name")), column.at("value").text("value") or column.text("value")
    is_duplicate = written.startswith(_DUPLICATE)
    value = ColumnRef((written.removeprefix(_DUPLICATE),), at) if is_duplicate else Computed(text=written)
    return Alias(value, (scope.text(column.get("name")) or HOLE,), at)


def _mappings(translator: object, scope: PipelineScope, at: SourceLine) -> Iterator[ColumnMapping]:
    """Yields a mapping without a name for any that is not known."""
    settings = translator if isinstance(translator, dict) else {"mappings": HOLE}
    listed = scope.value(settings.get("mappings") or settings.get("columnMappings") or [])
    if isinstance(listed, str) and HOLE not in listed:  # The older form is "a: b, c: d", or an object.
        listed = {old.strip(): new.strip() for old, _, new in (pair.partition(":") for pair in listed.split(","))}
    if isinstance(listed, dict):
        listed = [{"source": {"name": old}, "sink": {"name": new}} for old, new in listed.items()]
    for mapping in listed if isinstance(listed, list) else [None]:
        source, sink = _side(mapping, "source"), _side(mapping, "sink") or _side(mapping, "destination")
        old, new = scope.text(source.get("name")), scope.text(sink.get("name"))
        # A file's column may be chosen by its position, or by a path into JSON.
        position = scope.text(source.get("path") or source.get("ordinal"))
        value = ColumnRef((old,), _name_at(source, at)) if old and HOLE not in old else Computed(text=position)
        yield ColumnMapping(value, new, _name_at(sink, at))


def _side(mapping: object, key: str) -> dict[str, Any]:
    side = mapping.get(key) if isinstance(mapping, dict) else None
    return side if isinstance(side, dict) else {}


def _name_at(side: dict[str, Any], translator: SourceLine) -> SourceLine:
    """What an expression supplies has no line of its own."""
    return SourceLine(translator.file, side.line_of("name")) if isinstance(side, Json) else translator
