"""Fingerprints of how a write computes its columns and chooses its rows.

They are taken from the plan, so the layout of the code, the names of its variables and aliases, and the order of
independent steps do not change them. An input column counts by its name alone, since which side of a join has it is
often a guess.
"""

from collections.abc import Callable, Iterator

from lakegate.digest import digest
from lakegate.graphs import parents_first, reachable
from lakegate.scanner.columns import relations
from lakegate.scanner.columns.lineage import Derivation, Operation, ReadColumn, Untraced
from lakegate.scanner.columns.relations import Relation, RowEffect
from lakegate.scanner.impact.flows import ScriptFlows, operands_of
from lakegate.scanner.model import SourceLine, TableRead

_COMMUTATIVE = frozenset({"eq", "neq", "and", "or", "add", "mul"})
RowRule = tuple[RowEffect, str]


class Fingerprints:
    """`name_of` gives the name by which a column of a read is to count."""

    def __init__(self, flows: ScriptFlows, name_of: Callable[[TableRead, str], str]) -> None:
        self._flows, self._lineage, self._name_of = flows, flows.tracer.lineage, name_of
        self._known: dict[Derivation, str] = {}

    def column_names(self, rows: Relation) -> dict[str, str]:
        """Returns the columns that the code names, with those made before a step that is not followed."""
        names: dict[str, str] = {}
        for each in reachable([rows], self._behind_unfollowed_steps):
            names |= {name.lower(): name for name in self._flows.names(each) if self._flows.may_have(rows, name)}
        return names

    def of_column(self, rows: Relation, name: str) -> str:
        return self._of(self._lineage.of_column(rows, name))

    def inputs_of(self, rows: Relation, name: str) -> list[ReadColumn | Untraced]:
        parts = reachable([self._lineage.of_column(rows, name)], self._parts)
        return [each for each in parts if isinstance(each, ReadColumn | Untraced) and not self._parts(each)]

    def line_of(self, rows: Relation, name: str) -> SourceLine | None:
        """Returns the line of the column's last computation, or else the line that names it."""
        steps = [each for each in reachable([self._lineage.of_column(rows, name)], self._parts) if each.at]
        computing = (each for each in steps if any(isinstance(part, Operation) for part in (each, *each.inputs)))
        return next((each.at for each in (*computing, *steps)), None)

    def row_rules(self, rows: Relation) -> dict[RowRule, SourceLine | None]:
        plan = reachable([rows], lambda each: each.inputs)
        return {rule: getattr(each, "at", None) for each in plan for rule in self._rules(each)}

    def _rules(self, relation: Relation) -> Iterator[RowRule]:
        operands = [
            [self._lineage.of_expression(rows, value) for value in values]
            for rows, values, effect in operands_of(relation)
            if effect
        ]
        match relation:
            case relations.Join() if relation.how:
                left, right, condition = operands
                keys = (Operation(pair, text="eq") for pair in zip(left, right, strict=True))
                yield RowEffect.JOIN, digest(relation.how, self._conjuncts([*keys, *condition]))
            case relations.Union() if relation.how != "union":
                yield RowEffect.FILTER, relation.how
            case relations.PassThrough(effect=RowEffect.FILTER | RowEffect.MERGE as effect):
                yield from ((effect, each) for each in self._conjuncts(operands[0]))
            case relations.PassThrough(effect=RowEffect() as effect):
                yield effect, digest(sorted(set(map(self._of, operands[0]))))

    def _conjuncts(self, conditions: list[Derivation]) -> list[str]:
        """One filter with `and` is the same as two filters."""
        parts = reachable(conditions, lambda each: each.inputs if _is_and(each) else ())
        return sorted({self._of(each) for each in parts if not _is_and(each)})

    def _of(self, derivation: Derivation) -> str:
        return parents_first(derivation, self._parts, self._combine, self._known)

    def _combine(self, step: Derivation) -> str:
        parts = [self._known[each] for each in self._parts(step)]
        if isinstance(step, Operation):
            return digest(step.text, sorted(parts) if step.text in _COMMUTATIVE else parts)
        if isinstance(step, ReadColumn):
            return self._name_of(step.read, step.column.lower())
        if isinstance(step, Untraced) and not parts:
            return step.column.lower()
        return parts[0] if len(set(parts)) == 1 else digest(sorted(set(parts)))

    def _parts(self, step: Derivation) -> tuple[Derivation, ...]:
        """A step that is not followed most likely passes a column on under its name."""
        if not isinstance(step, Untraced):
            return step.inputs
        before = (rows for rows in step.rows.inputs if self._flows.may_have(rows, step.column))
        return tuple(self._lineage.of_column(rows, step.column) for rows in before)

    def _behind_unfollowed_steps(self, rows: Relation) -> tuple[Relation, ...]:
        is_open = any(each.read is None for each in self._flows.tracer.relation_schema(rows).wildcards)
        return rows.inputs if is_open and not isinstance(rows, relations.TargetRows) else ()


def _is_and(step: Derivation) -> bool:
    return isinstance(step, Operation) and step.text == "and"
