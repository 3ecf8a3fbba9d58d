"""Traces a column of a logical plan back to the columns of the tables that are read."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from lakegate.graphs import parents_first, reachable
from lakegate.scanner.columns import relations
from lakegate.scanner.columns.expressions import (
    PARENTHESES,
    Alias,
    Assigned,
    Cast,
    ColumnExpr,
    ColumnRef,
    Computed,
    Star,
    Subquery,
    refs_in,
)
from lakegate.scanner.columns.projections import SchemaOf, output_names, parsed
from lakegate.scanner.columns.relations import Relation
from lakegate.scanner.model import SourceLine, TableRead


class Derivation(Struct, frozen=True, eq=False):
    """How a value is made: an expression in which every name has been replaced by what it stands for."""

    inputs: "tuple[Derivation, ...]" = ()
    at: SourceLine | None = None
    """The line that names or casts the value, if this step does."""


class ReadColumn(Derivation, frozen=True, eq=False, kw_only=True):
    read: TableRead
    column: str


class Untraced(Derivation, frozen=True, eq=False, kw_only=True):
    """A column of rows whose columns are unknown."""

    rows: Relation
    column: str


class Operation(Derivation, frozen=True, eq=False, kw_only=True):
    text: str


class Named(Derivation, frozen=True, eq=False):
    """It gives its input a name."""


class Alternatives(Derivation, frozen=True, eq=False):
    """Each input supplies some rows, as in a union or after a branch."""

    is_guess: bool = False
    """Only one does, and it is not known which: a join of tables whose columns are unknown."""


_Goal = tuple[Relation, tuple[str, ...] | ColumnExpr]
"""A name among a relation's columns, or an expression over them."""
_Step = tuple[Derivation, list[_Goal]]
"""A derivation without its inputs, and the goals that give them."""
_SAME = Alternatives()


class ColumnLineage:
    """Caches its results, and uses no recursion, since a plan may be thousands of operations deep."""

    def __init__(self, schema_of: SchemaOf) -> None:
        self._schema_of = schema_of
        self._steps: dict[_Goal, _Step] = {}
        self._known: dict[_Goal, Derivation] = {}

    def of_column(self, relation: Relation, name: str) -> Derivation:
        return parents_first((relation, (name,)), self._subgoals, self._build, self._known)

    def of_expression(self, relation: Relation, value: ColumnExpr) -> Derivation:
        return parents_first((relation, value), self._subgoals, self._build, self._known)

    def _subgoals(self, goal: _Goal) -> list[_Goal]:
        relation, wanted = goal
        self._steps[goal] = (
            self._column(relation, wanted) if isinstance(wanted, tuple) else self._expression(relation, parsed(wanted))
        )
        return self._steps[goal][1]

    def _build(self, goal: _Goal) -> Derivation:
        made, goals = self._steps.pop(goal)
        inputs = tuple(self._known[each] for each in goals if each in self._known)
        return inputs[0] if isinstance(made, Alternatives) and len(inputs) == 1 else replace(made, inputs=inputs)

    def _expression(self, rows: Relation, value: ColumnExpr) -> _Step:
        match value:
            case ColumnRef():
                return self._reference(value.frame or rows, value)
            case Alias():
                return Named(at=value.at), [(rows, value.value)]
            case Cast() if not (value.type or value.text):  # A copy's mapping, which may convert.
                return _SAME, [(rows, value.value)]
            case Cast():
                return Operation(text=f"cast {value.type or value.text}", at=value.at), [(rows, value.value)]
            case Assigned():
                return _SAME, [(value.rows, each) for each in value.values]
            case Subquery():
                names = (field.column.name for field in self._schema_of(value.rows).fields)
                items = value.rows.items if isinstance(value.rows, relations.Project) else ()
                goals: list[_Goal] = [(value.rows.inputs[0], item) for item in items]
                return Operation(text="subquery"), goals or [(value.rows, (name,)) for name in names]
            case Computed() if value.text == PARENTHESES:
                return _SAME, [(rows, value.operands[0])]
            case Computed():
                operands = (each for each in value.operands if not isinstance(each, Star))
                return Operation(text=value.text or value.function), [(rows, each) for each in operands]
        return Operation(text=""), []

    def _reference(self, rows: Relation, ref: ColumnRef) -> _Step:
        scopes = [rows, *ref.outer]
        scope = max(scopes, key=lambda each: self._claim(each, ref.parts)) if ref.outer else rows
        match = self._schema_of(scope).find(ref.parts)
        if match.is_whole:
            return _SAME, [(scope, ref.parts)]
        end = ref.parts.index(match.name) + 1
        return Operation(text=".".join(ref.parts[end:]).lower()), [(scope, ref.parts[:end])]

    def _column(self, relation: Relation, parts: tuple[str, ...]) -> _Step:
        name, first = parts[-1], relation.inputs[0] if relation.inputs else relation
        match relation:
            case relations.BaseTable():
                return ReadColumn(read=relation.read, column=name), []
            case relations.Filled(at=SourceLine() as at) if new := _new_value(relation, name):
                return Named(at=at), [(first, new)]
            case relations.PassThrough() | relations.Drop():
                return _SAME, [(first, parts)]
            case relations.SubqueryAlias():
                return _SAME, [(first, (name,))]
            case relations.Rename() if name.lower() == relation.new.lower():
                return Named(at=relation.at), [(first, (relation.old,))]
            case relations.Rename():
                return _SAME, [(first, parts)]
            case relations.RenameAll():
                keys = [each.lower() for each in relation.names]
                if name.lower() in keys and (old := self._at_position(first, keys.index(name.lower()))):
                    return Named(at=relation.at), [old]
            case relations.Project() | relations.WithColumns():
                return self._selected(relation, parts)
            case relations.Join():
                return self._joined(relation, parts)
            case relations.Union():
                return _SAME, list(self._united(relation, parts))
            case relations.Either():
                return _SAME, [(each, parts) for each in relation.inputs if self._claim(each, parts)]
        return Untraced(rows=relation, column=name), []

    def _selected(self, relation: relations.Project | relations.WithColumns, parts: tuple[str, ...]) -> _Step:
        rows, key = relation.inputs[0], parts[-1].lower()
        items = [parsed(item) for item in relation.items]
        for index, item in enumerate(items):
            if key in output_names(item) and (len(parts) == 1 or not isinstance(item, Alias)):
                return _SAME, [(self._with_aliases(relation, items[:index], item), item)]
        if isinstance(relation, relations.WithColumns):
            return _SAME, [(rows, parts)]
        stars = [(item.qualifier, parts[-1]) if item.qualifier else parts for item in items if isinstance(item, Star)]
        if len(stars) == 1 and not self._schema_of(rows).find(stars[0]).is_whole:  # The fields of a struct.
            return self._reference(rows, ColumnRef(stars[0], relation.at))
        if stars:
            return self._likeliest([(rows, each) for each in stars])
        if any(not output_names(item) for item in items):
            return Untraced(rows=relation, column=parts[-1]), []
        return _SAME, [(rows, parts)]  # A filter or a sort may name a column that the list leaves out.

    def _with_aliases(self, relation: Relation, earlier: list[ColumnExpr], item: ColumnExpr) -> Relation:
        """An item of a select list may refer to an alias to its left, if the input has no such column."""
        rows, named = relation.inputs[0], {ref.parts[0].lower() for ref in refs_in([item])}
        schema = self._schema_of(rows)
        aliases = tuple(
            each
            for each in earlier
            if isinstance(each, Alias) and each.names[0].lower() in named and schema.closed
            if not schema.find(each.names[:1]).fields
        )
        return relations.WithColumns((rows,), aliases) if aliases else rows

    def _joined(self, join: relations.Join, parts: tuple[str, ...]) -> _Step:
        sides = join.inputs[:1] if join.left_only else join.inputs[:2]
        if len(parts) == 1 and any(key.parts[0].lower() == parts[0].lower() for key in join.using):
            return _SAME, [(side, parts) for side in (sides if join.how == "full" else [sides[-join.is_right]])]
        for side, suffix in zip(sides, join.suffixes or (), strict=False):
            plain = (parts[-1].removesuffix(suffix),)
            is_own = any(self._schema_of(each).find(parts).fields for each in sides)
            if plain != parts and not is_own and self._claim(side, plain):
                return Named(at=join.at), [(side, plain)]
            if not suffix and self._schema_of(side).find(parts).fields:
                return _SAME, [(side, parts)]
        return self._likeliest([(side, parts) for side in sides])

    def _likeliest(self, options: list[tuple[Relation, tuple[str, ...]]]) -> _Step:
        claims = [self._claim(*option) for option in options]
        return Alternatives(is_guess=True), [
            option for option, claim in zip(options, claims, strict=True) if claim == max(claims)
        ]

    def _claim(self, relation: Relation, parts: tuple[str, ...]) -> int:
        """Ranks a relation as the owner of a name: it has the column, may have it, or has not."""
        match = self._schema_of(relation).find(parts)
        is_qualified = len(parts) > 1 and match.name != parts[0]
        return 4 * is_qualified + (2 if match.fields else any(not each.closed for each in match.wildcards))

    def _united(self, union: relations.Union, parts: tuple[str, ...]) -> Iterator[_Goal]:
        left, right = union.inputs[:2]
        if not union.allow_missing or self._claim(left, parts):
            yield left, parts
        if union.how != "union":  # The other side of a difference or an intersection only chooses rows.
            return
        schema, key = self._schema_of(left), parts[-1].lower()
        keys = [field.key for field in schema.fields]
        is_placed = not union.by_name and schema.closed and key in keys
        if partner := is_placed and self._at_position(right, keys.index(key)):
            yield partner
        elif self._claim(right, parts[-1:]):
            yield right, parts[-1:]

    def _at_position(self, relation: Relation, index: int) -> _Goal | None:
        while isinstance(relation, relations.PassThrough | relations.SubqueryAlias):
            relation = relation.inputs[0]
        if isinstance(relation, relations.Project) and not any(isinstance(parsed(i), Star) for i in relation.items):
            return (relation.inputs[0], relation.items[index]) if index < len(relation.items) else None
        schema = self._schema_of(relation)
        return (relation, (schema.fields[index].column.name,)) if schema.closed and index < len(schema.fields) else None


def _new_value(filled: relations.Filled, name: str) -> ColumnExpr | None:
    changed = ((ref, value) for value in filled.scalars for ref in refs_in([value]))
    return next((value for ref, value in changed if ref.parts[-1].lower() == name.lower()), None)


def parts_of(derivation: Derivation) -> list[Derivation]:
    return reachable([derivation], lambda each: each.inputs)


def columns_read(derivation: Derivation) -> list[ReadColumn]:
    return [each for each in parts_of(derivation) if isinstance(each, ReadColumn)]
