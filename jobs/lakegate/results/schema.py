"""The steps that take tables to their contracts, and which of them have been made."""

from typing import Any

from msgspec import Struct, json

from lakegate.errors import LakegateError
from lakegate.results.status import Status, worst
from lakegate.wording import counted, listed


class SchemaStep(Struct, frozen=True, kw_only=True):
    action: str
    """create, enable, drop, rename, retype, add, comment or fill."""
    description: str
    column: str | None = None
    sql: str | None = None
    """None for a step that Delta has no statement for."""
    feature: str | None = None
    """The Delta feature that it turns on, which some readers lack."""
    rewrites: bool = False
    applied: bool = False

    @property
    def needs(self) -> str | None:
        """The option without which `apply` does not make this step."""
        if self.action == "drop":
            return "--allow-drop"
        return "--allow-upgrade" if self.feature or self.rewrites else None


class TablePlan(Struct, frozen=True, kw_only=True):
    table: str
    delta_version: int | None = None
    """After the steps that have been applied. None if there is no table."""
    steps: tuple[SchemaStep, ...] = ()
    refusals: tuple[str, ...] = ()
    """Why none of the steps can be applied."""
    error: str | None = None
    notes: tuple[str, ...] = ()

    @property
    def status(self) -> Status:
        return Status.ERROR if self.error else Status.FAILED if self.refusals else Status.PASSED

    def lines(self) -> list[str]:
        lines = [f"-- {self.table}"]
        for step in self.steps:
            remark = " Done." if step.applied else f" Needs {step.needs}." if step.needs else ""
            lines += [f"--   {step.description}.{remark}", *([f"{step.sql};"] if step.sql else ())]
        lines += [f"--   Refused: {refusal}." for refusal in self.refusals]
        lines += [f"--   Error: {self.error}"] if self.error else []
        return lines + [f"--   {note}." for note in self.notes]


class SchemaPlan(Struct, frozen=True, kw_only=True):
    tables: tuple[TablePlan, ...]
    run_id: str | None = None
    """Of the run that `apply` recorded. None in a plan, and if there was nothing to do."""

    @property
    def steps(self) -> list[SchemaStep]:
        return [step for table in self.tables for step in table.steps]

    @property
    def status(self) -> Status:
        return worst(table.status for table in self.tables)

    @property
    def summary(self) -> str:
        stopped = sum(table.status.blocks for table in self.tables)
        changing = [table.steps for table in self.tables if table.steps and not table.status.blocks]
        parts = [f"{counted(stopped, 'table')} cannot be taken to {'its' if stopped == 1 else 'their'} contract."]
        parts = parts if stopped else []
        if changing:
            steps = [step for each in changing for step in each]
            done = f"{counted(len(steps), 'step')} for {counted(len(changing), 'table')}"
            options = sorted({step.needs for step in steps if step.needs})
            remark = f", with {listed(options)}" if options else ""
            parts.insert(0, f"Applied {done}." if self.run_id else f"To apply: {done}{remark}.")
        return " ".join(parts) or "There is nothing to change."

    def lines(self) -> list[str]:
        """A SQL script, with everything else as comments."""
        shown = (table.lines() for table in self.tables)
        return [*(line for lines in shown if len(lines) > 1 for line in (*lines, "")), f"-- {self.summary}"]

    def __str__(self) -> str:
        return "\n".join(self.lines())

    __repr__ = __str__

    def to_dict(self) -> dict[str, Any]:
        return {"format": 1, "status": self.status.value, **json.decode(json.encode(self))}


class SchemaNotApplied(LakegateError):
    """Some tables were refused, or a step failed. `plan` is the whole result."""

    def __init__(self, plan: SchemaPlan) -> None:
        self.plan = plan
        self.exit_code = plan.status.exit_code
        problems = (
            f"\n  {table.table}: {problem}"
            for table in plan.tables
            for problem in (*(f"{refusal}." for refusal in table.refusals), *filter(None, [table.error]))
        )
        super().__init__(plan.summary + "".join(problems))
