from lakegate.checks.metrics import BadKeys, rows_where
from lakegate.checks.plan import CheckContext, Plan, row_plan
from lakegate.contracts.file_format import FileFormat
from lakegate.contracts.rules import ReferenceRule
from lakegate.lakehouse.folders.text_values import parsed
from lakegate.lakehouse.schema import SchemaField


def plan(rule: ReferenceRule, context: CheckContext) -> Plan:
    parent_table = context.source(rule.parent.table)
    child, parent = context.schema.field(rule.column), parent_table.schema.field(rule.parent.column, rule.parent.table)
    where = context.condition(rule.where)
    orphans = BadKeys(
        f"SELECT written, count(*) "
        f"FROM (SELECT {child.sql} AS written, {_comparable(child, parent)} AS child "
        f"{rows_where(where, f'{child.sql} IS NOT NULL')}) "
        f"LEFT ANTI JOIN (SELECT {_comparable(parent, child)} AS parent FROM {parent_table.view}) ON child = parent "
        "GROUP BY written",
        (child.sql,),
    )
    target = f"{rule.parent.table}.{rule.parent.column}"
    demand, breach = f"have {rule.column} that is in {target}", f"have {rule.column} that is not in {target}"
    return row_plan(rule, where, orphans, demand, breach)


def _comparable(field: SchemaField, other: SchemaField) -> str:
    """Left to itself, Spark compares text with a number as doubles, and its casts would find 7.4 in the key 7."""
    return parsed(field.sql, other.type, FileFormat()) if field.type.name == "string" != other.type.name else field.sql
