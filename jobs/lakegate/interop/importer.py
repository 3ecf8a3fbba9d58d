"""Imports ODCS contracts and Great Expectations suites into one registry, and lists everything that is left out."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from msgspec import to_builtins

from lakegate.contracts.contract import Contract
from lakegate.contracts.names import named_table
from lakegate.contracts.payload import MAX_BYTES
from lakegate.contracts.writing import registry_yaml
from lakegate.contracts.yaml_tree import parse_yaml
from lakegate.errors import UsageError
from lakegate.interop.draft import ContractDraft
from lakegate.interop.element import Element
from lakegate.interop.great_expectations import suites as suites
from lakegate.interop.odcs import importer as odcs
from lakegate.results import Finding, Severity
from lakegate.wording import listed

_SURROGATE_PAIR = re.compile(r"(?<!\\)((?:\\\\)*)(\\ud[89ab]\w\w\\ud[c-f]\w\w)", re.IGNORECASE)


@dataclass(frozen=True)
class ImportResult:
    contracts: dict[str, Contract]
    findings: list[Finding]

    @property
    def registry(self) -> str:
        """The registry as YAML, with the findings as its first comments so that they stay with it."""
        return registry_yaml(self.contracts, map(str, self.findings))

    def to_dict(self) -> dict[str, Any]:
        findings = to_builtins(self.findings)
        return {"format": 1, "tables": list(self.contracts), "registry": self.registry, "findings": findings}


def import_files(paths: Iterable[Path], table: str | None = None) -> ImportResult:
    """`table` replaces the name that the files give their one table. Suites for one table add up."""
    table = named_table(table) if table is not None else None
    contracts: dict[str, Contract] = {}
    drafts: dict[str, ContractDraft] = {}
    findings: list[Finding] = []
    for path in paths:
        document = _document(path)
        if "expectations" in document or "expectation_suite_name" in document:
            found = [table or suites.table_of(document, path.stem)]
            _refuse_repeats(path, set(found) & contracts.keys())
            suites.read_suite(document, drafts.setdefault(found[0], ContractDraft()))
            findings += _left_out(path, document, suites.DESCRIPTIVE_KEYS)
        elif not document or any(key in document for key in ("kind", "apiVersion", "schema")):
            read = odcs.read_contracts(document, table)
            _refuse_repeats(path, read.keys() & {*contracts, *drafts})
            contracts |= read
            findings += _left_out(path, document, odcs.DESCRIPTIVE_KEYS)
            if not read:
                findings.append(_finding(path, "no-tables", "It describes no table, so it gives no contract."))
        else:
            raise UsageError(
                f"{path} is neither an ODCS 3 contract, which has `kind: DataContract` and `schema`, "
                "nor a Great Expectations suite, which has `expectations`."
            )
    return ImportResult(contracts | {name: draft.contract() for name, draft in drafts.items()}, findings)


def _document(path: Path) -> Element:
    def refuse(code: str, line: int, message: str) -> None:
        raise UsageError(f"{path}:{line}: {message}")

    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise UsageError(f"{path} is too large: a file may have at most {MAX_BYTES // 2**20} MB.")
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8. Save it as UTF-8.") from None
    if text.lstrip().startswith("{"):
        # JSON is YAML, but for tabs around it and for how it escapes a character such as an emoji.
        text = _SURROGATE_PAIR.sub(lambda pair: pair[1] + json.loads(f'"{pair[2]}"'), text.strip(" \t"))
    root = parse_yaml(text, refuse)
    if root is None or not isinstance(root.value, dict | None):
        raise UsageError(f"{path} should hold keys and values, as an ODCS contract or an expectation suite does.")
    return Element(root)


def _refuse_repeats(path: Path, tables: set[str]) -> None:
    if tables:
        raise UsageError(f"{path} and an earlier file both describe {listed(sorted(tables))}. Import them one by one.")


def _left_out(path: Path, document: Element, descriptive: frozenset[str]) -> Iterator[Finding]:
    prose = {}
    for element, key, node in document.unread():
        if key.lower() in descriptive:
            prose[key.lower()] = key
        else:
            element.omit(f"{key} is not enforced: Lakegate has no rule for it here", node.line)
    for line, message in sorted(set(document.omissions)):
        yield _finding(path, "not-enforced", message, line)
    if prose:
        keys = listed(sorted(prose.values()), most=len(prose))
        yield _finding(path, "not-kept", f"These keys hold no rule, and are not kept: {keys}.", severity=Severity.NOTE)


def _finding(
    path: Path, code: str, message: str, line: int | None = None, severity: Severity = Severity.WARNING
) -> Finding:
    return Finding(code=code, severity=severity, file=path.as_posix(), line=line, message=message)
