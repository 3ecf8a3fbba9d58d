"""A call of a function of M's standard library, or of an operator, with ways to read its arguments."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from lakegate.scanner.columns.expressions import ColumnExpr, ColumnRef
from lakegate.scanner.columns.relations import Relation
from lakegate.scanner.items.power_query.plans import Plans
from lakegate.scanner.items.power_query.values import Dynamic, Row, Symbol, Value, field, is_known_text, text_of
from lakegate.scanner.model import SourceLine
from lakegate.scanner.names import HOLE

if TYPE_CHECKING:
    from lakegate.scanner.items.power_query.evaluator import Evaluator


class NotFollowed(Exception):
    """An argument that decides the result's columns is only known at run time."""


class Applied(NamedTuple):
    """The results of functions of a row."""

    values: list[ColumnExpr]
    inputs: tuple[Relation, ...]
    """The table, on the condition that it has the columns that they name, and then the other tables that they use."""


class Call(NamedTuple):
    name: str
    arguments: Sequence[Value]
    at: SourceLine
    evaluator: "Evaluator"

    @property
    def plans(self) -> Plans:
        return self.evaluator.plans

    @property
    def tolerates_missing(self) -> bool:
        """Whether it is given `MissingField.Ignore` or `MissingField.UseNull`."""
        return self.has_option("MissingField.Ignore") or self.has_option("MissingField.UseNull")

    def has_option(self, name: str) -> bool:
        return any(Symbol(name) in (each, field(each, "MissingField")) for each in self.arguments[2:])

    def arg(self, index: int) -> Value:
        return self.arguments[index] if index < len(self.arguments) else None

    def table(self, index: int = 0, having: Iterable[str] = ()) -> Relation:
        return self.checked(self.evaluator.table(self.arg(index), self.at), having)

    def checked(self, table: Relation, having: Iterable[str]) -> Relation:
        return table if self.tolerates_missing else self.plans.requiring(table, self.refs(having))

    def text(self, index: int) -> str:
        return known_name(self.arg(index))

    def names(self, index: int) -> list[str]:
        """Reads a column's name, or a list of them."""
        value = self.arg(index)
        return [known_name(each) for each in (value if isinstance(value, tuple) else (value,))]

    def specifications(self, index: int) -> list[tuple[str, Value, Value]]:
        """Reads `{"name", x, y}`, or a list of such lists. What is left out is None."""
        value = self.arg(index)
        if not isinstance(value, tuple):
            raise NotFollowed
        entries = (value,) if value and isinstance(value[0], str) else value
        padded = ((*each, None, None, None) if isinstance(each, tuple) else (None, None, None) for each in entries)
        return [(known_name(each[0]), each[1], each[2]) for each in padded]

    def ref(self, name: str) -> ColumnRef:
        self.plans.budget.spend()
        return ColumnRef((name,), self.at)

    def refs(self, names: Iterable[str]) -> tuple[ColumnRef, ...]:
        return tuple(map(self.ref, names))

    def unknown(self, text: str = HOLE, may_be_table: bool = False) -> Dynamic:
        return self.evaluator.computed(self.name, self.arguments, self.at, text, may_be_table)

    def over_rows(self, table: Relation, functions: Iterable[tuple[Value, str | None]]) -> Applied:
        """Applies each function to a row of the table, or to the row's value in the column that comes with it."""
        evaluator, row, tables = self.evaluator, Row(), dict[Relation, None]()
        outer, evaluator.row = evaluator.row, row
        try:
            results = (
                evaluator.apply(function, [row if column is None else Dynamic(self.ref(column), row=row)], self.at)
                for function, column in functions
            )
            values = [evaluator.expression(result, self.at, tables) for result in results]
        finally:
            evaluator.row = outer
        return Applied(values, (self.plans.requiring(table, row.required), *tables))


def known_name(value: Value) -> str:
    if not is_known_text(value):
        raise NotFollowed
    return text_of(value)
