"""Finds lineage edges and outputs that the code has and the metadata does not declare."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from lakegate.config.settings import Completeness
from lakegate.contracts.lineage import Lineage
from lakegate.contracts.yaml_edits import on_one_line
from lakegate.gate.code.comparison import CodeComparison
from lakegate.results import Severity
from lakegate.results.gate import Undeclared
from lakegate.scanner import SourceLine
from lakegate.scanner.inferred_lineage import (
    declared_outputs,
    inferred_edges,
    inferred_outputs,
    undeclared_edges,
    undeclared_outputs,
)


def combined_lineage(comparison: CodeComparison) -> Lineage:
    """Returns the declared edges together with those inferred from the code."""
    head = comparison.revisions.head
    return Lineage(
        _completed(head.lineage.downstream, inferred_edges(comparison.head, comparison.names, head.governed))
    )


def undeclared(comparison: CodeComparison, scope: Collection[str]) -> Iterator[Undeclared]:
    """What the base lacked too is only a warning, and only for the tables in scope.

    Each finding shows all that its entry lacks, so that pasting one settles the others.
    """
    if comparison.revisions.head.requires_lineage:
        yield from _edges(comparison, scope)
        yield from _outputs(comparison, scope)


def _edges(comparison: CodeComparison, scope: Collection[str]) -> Iterator[Undeclared]:
    base, head, names = comparison.revisions.base, comparison.revisions.head, comparison.names
    old_edges = inferred_edges(comparison.base, names, head.governed)
    edges = inferred_edges(comparison.head, names, head.governed)
    lacking = undeclared_edges(edges, head)
    whole = _completed(head.lineage.downstream, lacking)
    for parent, child in lacking:
        is_new = (parent, child) not in old_edges or child in base.lineage.downstream.get(parent, ())
        if is_new or parent in scope or child in scope:
            entry = {parent: {"downstream": whole[parent]}}
            fact = f"The code makes {child} from {parent}."
            yield _finding(comparison, child, edges[parent, child], is_new, fact, "table_lineage", entry)


def _outputs(comparison: CodeComparison, scope: Collection[str]) -> Iterator[Undeclared]:
    base, head, names = comparison.revisions.base, comparison.revisions.head, comparison.names
    old_outputs = {
        (each.key, each.table) for each in undeclared_outputs(inferred_outputs(comparison.base, names), base)
    }
    outputs, declared = inferred_outputs(comparison.head, names), declared_outputs(head)
    wanted = head.governed | _new_derived_tables(comparison)
    lacking = [output for output in undeclared_outputs(outputs, head) if output.table in wanted]
    whole = _completed(declared, ((output.key.lower(), output.table) for output in lacking))
    for output in lacking:
        is_new, is_governed = (output.key, output.table) not in old_outputs, output.table in head.governed
        if is_new or output.table in scope:
            entry = {output.key: {"tables": whole[output.key.lower()]}}
            fact = f"{output.folder.name} writes {output.table}{'' if is_governed else ', which is not governed'}."
            yield _finding(
                comparison, output.table, outputs[output], is_new and is_governed, fact, output.section, entry
            )


def _new_derived_tables(comparison: CodeComparison) -> set[str]:
    """Returns the tables that this change starts to derive from governed ones."""
    base, head, names = comparison.base, comparison.head, comparison.names
    return {
        names[table]
        for table in comparison.rewritten
        if table not in base.writers
        and not table.is_folder
        and any(names[parent] in comparison.governed for parent in head.parents.get(table, ()))
    }


def _completed(declared: Mapping[str, Iterable[str]], lacking: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    whole = {key: list(tables) for key, tables in declared.items()}
    for key, table in lacking:
        whole.setdefault(key, []).append(table)
    return whole


def _finding(
    comparison: CodeComparison, table: str, at: SourceLine, may_block: bool, fact: str, kind: str, entry: dict[str, Any]
) -> Undeclared:
    head = comparison.revisions.head
    lines = on_one_line(entry)[1:-1]
    is_strict = head.settings.gate.completeness is Completeness.STRICT and not comparison.revisions.is_draft(table)
    return Undeclared(
        code="lineage-missing",
        severity=Severity.ERROR if may_block and is_strict else Severity.WARNING,
        table=table,
        file=at.file,
        line=at.line,
        message=f"{fact} Put `{lines}` in {kind}.yml, or run `lakegate init`.",
        add_to=f"{head.payload.folder}/{kind}.yml",
        lines=lines,
    )
