"""The rules that apply to a single value. To add one, add a field to `ValueRules`.

Its decoding, its entry in the JSON Schema, its count, its reason code, its wording and its export come from that field.
"""

from typing import Annotated, NamedTuple, get_type_hints

from lakegate.contracts.datatypes import DataType
from lakegate.contracts.model_fields import MetadataModel
from lakegate.contracts.scalars import Count, Verbatim


class ValueRuleSpec(NamedTuple):
    holds: str
    """Spark SQL that is false of a bad value, in terms of its `{value}`, `{text}` or `{length}`, and `{argument}`."""
    demand: str
    breach: str

    def sql(self, column: str, data_type: DataType | None, argument: str) -> str:
        """`column` and `argument` are SQL already."""
        kind = data_type.name if data_type else "string"
        text = column if kind == "string" else f"CAST({column} AS STRING)"
        length = f"length({column if kind == 'binary' else text})"
        if kind in ("array", "map"):
            length = f"if({column} IS NULL, NULL, size({column}))"
        return self.holds.format(value=column, text=text, length=length, argument=argument)


class ValueRules(MetadataModel, frozen=True, kw_only=True):
    not_null: Annotated[
        bool,
        "Every row has a value.",
        ValueRuleSpec("{value} IS NOT NULL", "have a value in {column}", "have no {column}"),
    ] = False
    not_blank: Annotated[
        bool,
        "Every row has a value that is more than white space.",
        ValueRuleSpec(
            r"{value} IS NOT NULL AND {text} RLIKE '(?U)\\S'",
            "have more than white space in {column}",
            "have a blank {column}",
        ),
    ] = False
    min: Annotated[
        str | None,
        "The least value allowed: a number, date, time or text.",
        ValueRuleSpec(
            "{value} >= {argument}", "have {column} of at least {argument}", "have {column} below {argument}"
        ),
    ] = None
    max: Annotated[
        str | None,
        "The greatest value allowed: a number, date, time or text.",
        ValueRuleSpec("{value} <= {argument}", "have {column} of at most {argument}", "have {column} above {argument}"),
    ] = None
    min_length: Annotated[
        Count | None,
        "The fewest characters, or items, allowed.",
        ValueRuleSpec(
            "{length} >= {argument}", "have {column} at least {argument} long", "have {column} shorter than {argument}"
        ),
    ] = None
    max_length: Annotated[
        Count | None,
        "The most characters, or items, allowed.",
        ValueRuleSpec(
            "{length} <= {argument}", "have {column} at most {argument} long", "have {column} longer than {argument}"
        ),
    ] = None
    values: Annotated[
        tuple[Verbatim | None, ...] | None,
        "The only values allowed.",
        ValueRuleSpec("{value} IN {argument}", "have {column} among {argument}", "have {column} other than {argument}"),
    ] = None
    pattern: Annotated[
        Verbatim | None,
        "A Java regular expression that is found in every value.",
        ValueRuleSpec(
            "{text} RLIKE {argument}",
            "have {column} that matches {argument}",
            "have {column} that does not match {argument}",
        ),
    ] = None


MEANINGS: dict[str, ValueRuleSpec] = {
    key: hint.__metadata__[-1] for key, hint in get_type_hints(ValueRules, include_extras=True).items()
}
