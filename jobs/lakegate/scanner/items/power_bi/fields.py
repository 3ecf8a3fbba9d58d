"""The tables, columns and measures of a semantic model, and what each of them is computed from."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from lakegate.graphs import parents_first, reachable
from lakegate.scanner.columns.expressions import ColumnExpr, ColumnRef, Computed
from lakegate.scanner.columns.relations import Relation, upstream_reads
from lakegate.scanner.items.located_json import UnreadableItem
from lakegate.scanner.items.model import Presence, Reference
from lakegate.scanner.items.power_bi.dax import DaxName, names_in
from lakegate.scanner.located_text import LocatedText
from lakegate.scanner.model import SourceLine, TableRead, Unresolved, Usage
from lakegate.scanner.names import shown


class FieldKey(NamedTuple):
    """In lower case. A measure has no table, since its name is unique in the model, and a table has no name."""

    table: str
    name: str = ""

    @classmethod
    def of(cls, table: str, *names: str) -> "FieldKey":
        """A level of a hierarchy has two names."""
        return cls(table.lower(), "\n".join(names).lower())


def function_key(name: str) -> FieldKey:
    return FieldKey.of("", "function", name)


class Field(NamedTuple):
    table: str
    """The table in which its DAX looks for a bare `[name]`."""
    formulas: tuple[LocatedText, ...] = ()
    uses: tuple[FieldKey, ...] = ()
    """What it needs apart from what its DAX names, such as the column that it is sorted by."""
    sources: tuple[ColumnRef, ...] = ()
    """The column that it is loaded from, in each partition."""
    rows: tuple[Relation, ...] = ()
    detail: str = ""
    """Its name as a reader, such as `measure Revenue`."""


class ModelFields:
    def __init__(self, fields: dict[FieldKey, Field]) -> None:
        self.fields = fields
        self.unresolved: list[Unresolved] = []
        self.references: list[Reference] = []
        self._uses: dict[FieldKey, list[FieldKey]] = {}
        self._values: dict[FieldKey, ColumnExpr] = {}

    def find(self, table: str, *names: str) -> FieldKey | None:
        """A measure that has moved to another table still answers to its old name."""
        return next((key for key in (FieldKey.of(table, *names), FieldKey.of("", *names)) if key in self.fields), None)

    def usage(self, detail: str, at: SourceLine, keys: Iterable[FieldKey]) -> Usage:
        return Usage(detail, at, tuple(parents_first(key, self._used_by, self._value, self._values) for key in keys))

    def reads_under(self, keys: Iterable[FieldKey]) -> tuple[TableRead, ...]:
        rows = tuple(each for key in reachable(keys, self._used_by) for each in self.fields[key].rows)
        return upstream_reads(Relation(rows))[0]

    def _value(self, key: FieldKey) -> ColumnExpr:
        used = (self._values[each] for each in self._used_by(key) if each in self._values)
        return Computed((*self.fields[key].sources, *used))

    def _used_by(self, key: FieldKey) -> list[FieldKey]:
        if key not in self._uses:
            field = self.fields[key]
            named = (each for formula in field.formulas for each in self._named_in(formula, field))
            self._uses[key] = [each for each in dict.fromkeys((*field.uses, *named)) if each in self.fields]
        return self._uses[key]

    def _named_in(self, formula: LocatedText, user: Field) -> Iterator[FieldKey]:
        try:
            names = names_in(formula)
        except UnreadableItem as error:
            self.unresolved.append(Unresolved(SourceLine(formula.file, error.line), error.reason, may_write=False))
            return
        tables = dict.fromkeys(each.table for each in names if self._is_table(each))
        lowered = formula.lower()
        for name in names:
            if not name.field:
                yield function_key(name.table) if name.is_call else FieldKey.of(name.table)
                continue
            # A bare name is a measure, or else a column of a table in scope, or one that the formula itself adds.
            is_bare = not self._is_table(name)
            in_scope = ("", user.table, *tables) if is_bare else (name.table,)
            keys = [key for table in in_scope if (key := self.find(table, name.field))]
            yield from keys[:1] if keys and not keys[0].table else keys
            if not (keys or is_bare):
                self.unresolved.append(not_in_model(formula.locate(0), name.table, name.field))
            if not (is_bare and f'"{name.field.lower()}"' in lowered):
                self.references.append(field_reference(name.field, formula.locate(0), bool(keys), user.detail))

    def _is_table(self, name: DaxName) -> bool:
        return not name.is_call and FieldKey.of(name.table) in self.fields


def field_reference(name: str, at: SourceLine, is_found: bool, detail: str) -> Reference:
    return Reference(f"the field {shown(name)}", at, Presence.of(is_found), detail)


def not_in_model(at: SourceLine, table: str, name: str) -> Unresolved:
    return Unresolved(at, f"could not find {shown(table)}[{shown(name)}] in the semantic model", may_write=False)
