from lakegate.checks.metrics import Orphans, rows_where
from lakegate.checks.plan import CheckContext, Plan, row_plan
from lakegate.contracts.file_format import FileFormat
from lakegate.contracts.rules import ReferenceRule
from lakegate.lakehouse.folders.text_values import parsed
from lakegate.lakehouse.quoting import all_of
from lakegate.lakehouse.schema import SchemaField


def plan(rule: ReferenceRule, context: CheckContext) -> Plan:
    """As with a foreign key in SQL, a row with a null in any of its columns refers to nothing."""
    parent_table, where = context.source(rule.parent), context.condition(rule.where)
    children = [context.schema.field(column) for column in rule.columns]
    parents = [parent_table.schema.field(column, rule.parent) for column in rule.parent_columns]
    pairs = list(enumerate(zip(children, parents, strict=True)))
    written = ", ".join(f"written_{n}" for n, _ in pairs)
    own = ", ".join(f"{one.sql} AS written_{n}, {_comparable(one, other)} AS child_{n}" for n, (one, other) in pairs)
    theirs = ", ".join(f"{_comparable(other, one)} AS parent_{n}" for n, (one, other) in pairs)
    is_current = parent_table.schema.find(rule.parent_is_current) if rule.parent_is_current else None
    referring = rows_where(where, *(f"{child.sql} IS NOT NULL" for child in children))

    def parent_keys(view: str) -> str:
        return f"SELECT {theirs} FROM {view}" + (f" WHERE {is_current.sql} IS NOT FALSE" if is_current else "")

    def query(also: str = "") -> str:
        return (
            f"SELECT {also}{written}, count(*) FROM (SELECT {also}{own} {referring}) "
            f"LEFT ANTI JOIN ({parent_keys(parent_table.view)}) "
            f"ON {all_of(f'child_{n} = parent_{n}' for n, _ in pairs)} GROUP BY {also}{written}"
        )

    orphans = Orphans(
        query(),
        tuple(child.sql for child in children),
        parent_view=parent_table.view,
        pairs=tuple(pair for _, pair in pairs),
        parent_keys=parent_keys,
        by=lambda column: query(f"{column}, "),
    )
    key = rule.column or f"({', '.join(rule.columns)})"
    target = f"the current rows of {rule.target}" if is_current else rule.target
    demand, breach = f"have {key} that is in {target}", f"have {key} that is not in {target}"
    return row_plan(rule, where, orphans, demand, breach)


def _comparable(field: SchemaField, other: SchemaField) -> str:
    """Left to itself, Spark compares text with a number as doubles, and its casts would find 7.4 in the key 7."""
    return parsed(field.sql, other.type, FileFormat()) if field.type.name == "string" != other.type.name else field.sql
