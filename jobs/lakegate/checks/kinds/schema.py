from lakegate.checks.kinds import file_format
from lakegate.checks.plan import CheckContext, Plan, Verdict, constant_plan
from lakegate.contracts.rules import SchemaRule, TypeRule
from lakegate.wording import counted, did_you_mean, listed

_MOST_PROBLEMS = 5


def plan_columns(rule: SchemaRule, context: CheckContext) -> Plan:
    fields = {name: context.schema.find(name) for name in rule.required}
    missing = [name for name, field in fields.items() if field is None]
    named = {field.path[0] for field in (*fields.values(), *map(context.schema.find, rule.optional)) if field}
    others = [name for name in context.schema.columns if name not in named]
    problems = []
    if missing:
        problems.append(f"has no {listed(missing, 'or')}")
    if others and rule.forbids_extra:
        problems.append(f"has {listed(others)}, which the contract does not name")
    advice = did_you_mean(missing[0], others) if missing else ""
    if context.folder and context.folder.problems:
        problems, advice = [*context.folder.problems[:_MOST_PROBLEMS], *problems], ""
    expected = f"{'only ' if rule.forbids_extra else ''}the columns {listed(rule.required, most=20)}"
    found: str | None = f"the columns {listed(context.schema.columns, most=20)}"
    if not rule.required and not rule.forbids_extra:
        # No name shows that the first line of these files is a header, so its words are left out.
        expected, found = "the same columns in every file", None
    if not problems:
        return constant_plan(
            Verdict(True, f"has the {counted(len(fields), 'column')} of the contract", expected, found)
        )
    return constant_plan(Verdict(False, "; ".join(problems) + (f".{advice}" if advice else ""), expected, found))


def plan_type(rule: TypeRule, context: CheckContext) -> Plan:
    field, expected = context.schema.find(rule.column), str(rule.type)
    if field is None:
        return constant_plan(
            Verdict(False, f"{rule.column} is missing; it should be {expected}", expected, "no such column")
        )
    if folder := context.folder:
        if flag := folder.type_errors.get(field.name.lower()):
            return file_format.plan_type(rule, folder, flag)
        for schema, files in folder.files_by_schema:
            if (own := schema.find(rule.column)) and not own.type.same_as(rule.type):
                message = f"{rule.column} is {own.type} in {listed(files, most=3)}, not {expected}"
                return constant_plan(Verdict(False, message, expected, str(own.type)))
    if field.type.same_as(rule.type):
        return constant_plan(Verdict(True, f"{rule.column} is {expected}", expected, expected))
    return constant_plan(Verdict(False, f"{rule.column} is {field.type}, not {expected}", expected, str(field.type)))
