"""How row rules apply to a batch of changes, in which keys repeat and some rows are deletes."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from msgspec import structs

from lakegate.checks.plan import CheckContext, Plan, row_plan
from lakegate.checks.planner import PlannedCheck, plan_rules, tables_consulted
from lakegate.contracts.delivery import WriteMode, is_among
from lakegate.contracts.rule_columns import columns_of
from lakegate.contracts.rules import ReferenceRule, RowRule, Rule, UniqueRule
from lakegate.lakehouse.quoting import all_of
from lakegate.publishing.batch_columns import IS_BEFORE_PURGE, IS_CURRENT, IS_DELETE, IS_TIED
from lakegate.publishing.constraints import Constraint
from lakegate.publishing.policy import Policy
from lakegate.wording import listed

BEFORE_PURGE = Constraint(
    "before_purge",
    f"NOT {IS_BEFORE_PURGE}",
    "are newer than what was purged",
    "are older than a purged change, which may have outdated them; a replay with force applies them",
    always_rejects=True,
)


@dataclass(frozen=True)
class ChangeRules:
    policy: Policy

    def plan(self, rule: Rule, context: CheckContext) -> PlannedCheck:
        [planned] = plan_rules([rule], context)
        if not (isinstance(rule, RowRule) and isinstance(planned.plan, Plan)):
            return planned
        if isinstance(rule, UniqueRule) and self._is_tie_rule(rule):
            shared = listed((*self.policy.write.key, *self.policy.write.sequence_by))
            demand, breach = f"have their own {shared}", f"share their {shared} with a different change"
            return PlannedCheck(rule, row_plan(rule, context.condition(rule.where), IS_TIED, demand, breach))
        if (scope := self.scope(rule)) is None:
            return planned
        [narrowed] = plan_rules(
            [structs.replace(rule, where=all_of([rule.where and f"{rule.where}\n", scope]))], context
        )
        # The wording stays that of the rule as it was written.
        plan = replace(narrowed.plan, judge=planned.plan.judge) if isinstance(narrowed.plan, Plan) else narrowed.plan
        return PlannedCheck(rule, plan)

    def scope(self, rule: Rule) -> str | None:
        """The condition on the changes that a rule applies to, unless it applies to all."""
        write = self.policy.write
        if isinstance(rule, UniqueRule) and self._covers_key(rule):
            return None
        if (isinstance(rule, UniqueRule) and write.sequence_by) or (
            isinstance(rule, ReferenceRule) and write.mode == WriteMode.SCD2
        ):
            return IS_CURRENT
        # A delete must go through even when the row that it refers to has gone before it.
        is_about_row = isinstance(rule, UniqueRule) or tables_consulted([rule])
        return self._unless_delete(() if is_about_row else columns_of(rule))

    def constraints(self, constraints: Sequence[Constraint]) -> list[Constraint]:
        return [
            each._replace(condition=f"{IS_DELETE} OR ({each.condition})")
            if self._unless_delete([each.column] if each.column else ())
            else each
            for each in constraints
        ]

    def _unless_delete(self, columns: Collection[str]) -> str | None:
        """A delete needs only its key and its sequence, so only what concerns them or control columns applies to it."""
        write, delivery = self.policy.write, self.policy.contract.delivery
        needed = (*write.key, *write.sequence_by, *delivery.control_columns)
        applies = bool(columns) and all(is_among(name, needed) for name in columns)
        return None if applies or delivery.delete_when is None else f"NOT {IS_DELETE}"

    def _covers_key(self, rule: UniqueRule) -> bool:
        return all(is_among(name, rule.columns) for name in self.policy.write.key)

    def _is_tie_rule(self, rule: UniqueRule) -> bool:
        """With a sequence, a key may have several changes, as long as their order is clear."""
        return bool(self.policy.write.sequence_by) and self._covers_key(rule)
