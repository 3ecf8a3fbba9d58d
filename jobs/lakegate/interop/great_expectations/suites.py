"""Converts a suite to a contract: Lakegate's own rules where they mean the same, and `expectation:` for the rest."""

import re
from contextlib import suppress
from typing import Any

from lakegate.contracts.contract import CheckEntry
from lakegate.contracts.names import table_name
from lakegate.contracts.yaml_tree import YamlNode
from lakegate.interop.draft import ContractDraft
from lakegate.interop.element import Element, decoded, tree_of
from lakegate.interop.great_expectations.catalogue import ARGUMENTS, SPARK_TYPE_FAMILIES, SPARK_TYPES
from lakegate.interop.great_expectations.native import Keys, row_rule, set_table_settings
from lakegate.interop.great_expectations.row_conditions import where_of
from lakegate.interop.regex import from_python, from_python_list
from lakegate.wording import did_you_mean, listed

DESCRIPTIVE_KEYS = frozenset({"meta", "notes", "rendered_content", "expectation_context"})

_BOOKKEEPING = ("id", "ge_cloud_id", "data_asset_type", "execution_engine_type", "success_on_last_run")
# These shape a result or a report, and never a verdict.
_NEUTRAL = {"result_format", "catch_exceptions", "include_config", "batch_id", "meta", "output_strftime_format"}
_NOT_TEXT = {"mostly", "min_value", "max_value", "value", "strict_min", "strict_max", "exact_match", "or_equal"}
_SUITE_SUFFIX = re.compile(
    r"([._ -](suite|expectations|basic|warning|critical|error|\d+\.\d+\.\d+)){1,4}$", re.IGNORECASE
)


def table_of(suite: Element, file_stem: str) -> str:
    """A suite names no table, so the table's name is derived from the suite's."""
    name = _SUITE_SUFFIX.sub("", suite.text("expectation_suite_name") or suite.text("name") or file_stem)
    with suppress(ValueError):
        return table_name(name)
    return re.sub(r"\W+", "_", name.lower())[:100] or "table"


def read_suite(suite: Element, draft: ContractDraft) -> None:
    for key in ("name", "expectation_suite_name", *_BOOKKEEPING):
        suite.node(key)
    # Whether a compound key is one of ours depends on which columns are never null.
    for entry in sorted(suite.each("expectations"), key=lambda entry: "compound" in _name_of(entry)):
        with entry.enforcing(_name_of(entry) or "An expectation", whole=True):
            is_warning = (entry.text("severity") or "").lower() in ("warning", "info")
            settings = {"description": entry.text("description"), "on_fail": "warn" if is_warning else None}
            if check := read_expectation(entry, draft, settings):
                draft.merge_check(check)


def read_expectation(
    entry: Element, draft: ContractDraft, settings: Keys, column: str | None = None
) -> CheckEntry | None:
    """Returns the check to add, or None if contract keys were set instead. Raises ValueError."""
    for key in _BOOKKEEPING:
        entry.node(key)
    name, kwargs = _name_of(entry), _arguments(entry)
    if column and "column" in ARGUMENTS.get(name, ()):
        kwargs.setdefault("column", column)
    if isinstance(kwargs.get("column"), str) and not entry.subject:
        entry.subject = kwargs["column"]
    if name == "unexpected_rows_expectation":
        query = str(kwargs.get("unexpected_rows_query", "")).replace("{batch}", "{table}").strip().rstrip(";")
        return draft.check(sql=f"SELECT COUNT(*) FROM (\n{query}\n)", expect_eq=0, **settings)

    condition, parser = kwargs.pop("row_condition", None), kwargs.pop("condition_parser", None)
    where = where_of(condition, parser) if condition else None
    _refuse_unrunnable(name, kwargs)
    kwargs |= _java_patterns(name, kwargs)
    if not where and not settings["on_fail"] and set_table_settings(name, kwargs, draft):
        return None
    if rule := row_rule(name, kwargs, where, draft):
        return draft.check(**rule | {key: value for key, value in settings.items() if value})
    if where:
        kwargs |= {"row_condition": where, "condition_parser": "spark"}
    return draft.check(expectation=name, kwargs=kwargs, **settings)


def _name_of(entry: Element) -> str:
    return (entry.text("expectation_type") or entry.text("type") or "").lower()


def _arguments(entry: Element) -> Keys:
    given: Keys = decoded(CheckEntry, tree_of({"kwargs": entry.node("kwargs")})).kwargs
    if _holds_parameter(given):
        raise ValueError("it takes a $PARAMETER, which has a value only when Great Expectations runs the suite")
    # ODCS's own example spells min_value as minValue.
    renamed = {re.sub(r"(?<=[a-z])[A-Z]", lambda at: f"_{at[0].lower()}", key): value for key, value in given.items()}
    return {key: _tidied(key, each) for key, each in renamed.items() if each is not None and key not in _NEUTRAL}


def _tidied(key: str, value: Any) -> Any:
    """Quotes around a number or a switch mean nothing, and nor do spaces around a name."""
    if key.startswith("column") and isinstance(value, list):
        return [_tidied(key, each) for each in value]
    if key.startswith("column") and isinstance(value, str):
        return value.strip()
    if key in _NOT_TEXT and isinstance(value, str):
        return decoded(CheckEntry, tree_of({"kwargs": {key: YamlNode(value.strip(), 0)}})).kwargs[key]
    return value


def _java_patterns(name: str, kwargs: Keys) -> Keys:
    """Translates the regexes to Java's syntax, since Spark runs them whether or not the expectation becomes a rule."""
    match kwargs:
        case {"regex": str(regex)}:
            return {"regex": from_python(regex)}
        case {"regex_list": [*regexes]} if all(isinstance(regex, str) for regex in regexes):
            are_joined = "_not_" not in name and kwargs.get("match_on", "any") == "any"
            return {"regex_list": from_python_list(regexes, are_joined)}
    return {}


def _holds_parameter(value: Any) -> bool:
    if isinstance(value, dict):
        return "$PARAMETER" in value or any(map(_holds_parameter, value.values()))
    return isinstance(value, list) and any(map(_holds_parameter, value))


def _refuse_unrunnable(name: str, kwargs: Keys) -> None:
    """Raises ValueError if version 1 cannot run it on Spark. Obsolete arguments with no effect are dropped."""
    if name not in ARGUMENTS:
        advice = "" if "like" in name else did_you_mean(name, ARGUMENTS)
        raise ValueError(f"it is not an expectation that Great Expectations 1 runs on Spark.{advice}")
    for key in [key for key in kwargs if key not in ARGUMENTS[name]]:
        if kwargs.pop(key) is not False and key != "parse_strings_as_datetimes":
            raise ValueError(f"Great Expectations 1 has no argument {key} for it")
    if missing := [key for key, is_required in ARGUMENTS[name].items() if is_required and key not in kwargs]:
        raise ValueError(f"it has no {listed(missing)}")
    if not isinstance(mostly := kwargs.get("mostly", 1), int | float) or not 0 <= mostly <= 1:
        raise ValueError("mostly should be a number from 0 to 1")
    if name.endswith("_between") and not kwargs.keys() & {"min_value", "max_value", "quantile_ranges"}:
        raise ValueError("it has no bounds")
    if name.endswith(("_of_type", "_in_type_list")):
        named = kwargs.get("type_list") or [kwargs.get("type_")]
        in_spark = [each for each in (*SPARK_TYPES, *SPARK_TYPE_FAMILIES) if isinstance(named, list) and each in named]
        if not in_spark:
            raise ValueError("it names no Spark type. Give the column a `type`")
        if "type_list" in kwargs:
            kwargs["type_list"] = in_spark
