"""Finds readers that depend on the kind of a column's values, where the change gives it another kind."""

from collections.abc import Iterator

from lakegate.contracts.datatypes import DataType
from lakegate.gate.code.breakage import Breakage
from lakegate.gate.code.comparison import CodeComparison
from lakegate.graphs import reachable
from lakegate.results.gate import CodeBreak
from lakegate.scanner import KnownColumn, SourceLine
from lakegate.scanner.columns.expressions import Computed, refs_in
from lakegate.scanner.columns.lineage import Derivation, Operation, ReadColumn, parts_of
from lakegate.scanner.impact.flows import operands_of
from lakegate.scanner.items.model import ItemKind
from lakegate.scanner.lineage_graph import Reader
from lakegate.scanner.name_resolution import TableId

_ARITHMETIC = frozenset("add sub mul div sum avg mean round min max gt gte lt lte".split())
"""Operations that fail, or go by the alphabet, once a number or a time is something else."""


def retyped_columns(comparison: CodeComparison) -> Iterator[CodeBreak]:
    """A column that passes through several tables has one finding, in the first that has a reader."""
    broken: dict[tuple[SourceLine, str], tuple[Breakage, TableId, KnownColumn, DataType]] = {}
    for table in comparison.possibly_changed:
        earlier = {each.name.lower(): each.type for each in comparison.base_columns.schema(table).columns}
        for column in comparison.head_columns.schema(table).columns:
            key = column.name.lower()
            if not (column.type and column.at) or earlier.get(key) == column.type:
                continue
            for reader in comparison.head.readers.get(table, ()):
                old = earlier.get(key) or reader.script.code.declared_types.get((reader.read, key))
                if not old or _kind(old) == _kind(column.type):
                    continue
                # Whoever edits a reader in the same change may have adapted it.
                is_unchanged = reader.item_scan in comparison.base.scan.started
                if at := is_unchanged and next(_dependent_lines(comparison, reader, key, old), None):
                    breakage = broken.setdefault((column.at, key), (Breakage(comparison), table, column, old))[0]
                    breakage.add_reader(reader.item_scan, reader.script, table, at, (table,))
    for (at, _), (breakage, table, column, old) in broken.items():
        headline = (
            f"{comparison.names[table]}: the column {column.name} was {old}, and {at} now makes it {column.type}."
        )
        yield breakage.finding("type-changed", table, column.name, at, headline, None)


def _kind(data_type: DataType) -> str:
    if data_type.is_float or data_type.is_exact_number:
        return "number"
    return "time" if data_type.is_time else data_type.name


def _dependent_lines(comparison: CodeComparison, reader: Reader, key: str, old: DataType) -> Iterator[SourceLine]:
    """A model declares the type of each column that it loads. Code minds the type where it calculates."""
    columns = comparison.head_columns
    if reader.item_scan.item.kind is ItemKind.SEMANTIC_MODEL:
        needs = (each.required for each in columns.expected_by(reader.script))
        yield from (each.at for each in needs if each.column.lower() == key and reader.read in each.reads)
    elif _kind(old) in ("number", "time"):
        lineage = columns.tracer(reader.script).lineage
        for step in (each for each in reader.script.code.steps if each.certain):
            for rows, values, _ in operands_of(step.relation):
                operands = _calculated_with(lineage.of_expression(rows, Computed(values)))
                if any(each.read == reader.read and each.column.lower() == key for each in operands):
                    refs = list(refs_in(values))
                    yield from (ref.at for ref in sorted(refs, key=lambda ref: ref.parts[-1].lower() != key))


def _calculated_with(value: Derivation) -> list[ReadColumn]:
    """Returns the columns that go into arithmetic as they are, with no cast or function in between."""
    arithmetic = (each for each in parts_of(value) if isinstance(each, Operation) and each.text in _ARITHMETIC)
    operands = [operand for each in arithmetic for operand in each.inputs]
    plain = reachable(operands, lambda each: () if isinstance(each, Operation) else each.inputs)
    return [each for each in plain if isinstance(each, ReadColumn)]
