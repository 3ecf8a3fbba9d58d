"""Findings as the logging commands of GitHub Actions and Azure Pipelines, which show them at their file and line."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from lakegate.reports.escaping import one_line
from lakegate.results import Severity
from lakegate.results.gate import GateReport

MOST_ANNOTATIONS = 50
"""Both systems show fewer still. The report holds them all."""

_GITHUB_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.NOTE: "notice"}
_GITHUB_DATA = str.maketrans({"%": "%25"})
_GITHUB_PROPERTY = str.maketrans({"%": "%25", ":": "%3A", ",": "%2C"})
_AZURE_DATA = str.maketrans({"%": "%AZP25"})
_AZURE_PROPERTY = str.maketrans({"%": "%AZP25", ";": "%3B", "]": "%5D"})


def github_commands(report: GateReport) -> Iterator[str]:
    for finding in report.findings[:MOST_ANNOTATIONS]:
        properties = {"file": finding.file, "line": finding.line, "title": finding.code}
        written = ",".join(_assignments(properties, _GITHUB_PROPERTY))
        yield f"::{_GITHUB_LEVELS[finding.severity]} {written}::{one_line(finding.message).translate(_GITHUB_DATA)}"


def azure_commands(report: GateReport, summary: Path) -> Iterator[str]:
    for finding in report.findings[:MOST_ANNOTATIONS]:
        if finding.severity is not Severity.NOTE:
            place = {"sourcepath": finding.file, "linenumber": finding.line}
            yield _azure("task.logissue", {"type": finding.severity, **place, "code": finding.code}, finding.message)
    for variable, tables in (("auto_detected_tables", report.detected), ("pr_declared_tables", report.declared)):
        # Later steps paste a variable into their scripts, so a name that a shell would act on is left out.
        yield _azure("task.setvariable", {"variable": variable}, ",".join(filter(_is_plain_word, tables)))
    yield _azure("task.uploadsummary", {}, str(summary))


def _azure(command: str, properties: Mapping[str, object], data: str) -> str:
    written = "".join(f"{assignment};" for assignment in _assignments(properties, _AZURE_PROPERTY))
    return f"##vso[{f'{command} {written}'.strip()}]{one_line(data).translate(_AZURE_DATA)}"


def _assignments(properties: Mapping[str, object], escapes: dict[int, str]) -> Iterator[str]:
    return (f"{key}={one_line(str(value)).translate(escapes)}" for key, value in properties.items() if value)


def _is_plain_word(table: str) -> bool:
    return not table.startswith("-") and all(letter.isalnum() or letter in "_./-" for letter in table)
