from lakegate.checks.plan import CheckContext, Plan, row_plan
from lakegate.contracts.rules import ConditionRule


def plan(rule: ConditionRule, context: CheckContext) -> Plan:
    shown = " ".join(rule.condition.split())
    bad = f"NOT ({context.condition(rule.condition)})"
    return row_plan(rule, context.condition(rule.where), bad, f"meet {shown}", f"break {shown}")
