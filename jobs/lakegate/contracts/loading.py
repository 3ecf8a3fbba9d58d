"""Loads the text of a contracts folder into `Metadata`."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any

from msgspec.structs import asdict, replace

from lakegate.config.settings import Settings
from lakegate.contracts.decoding import decode
from lakegate.contracts.files import FILE_MODELS, file_kind
from lakegate.contracts.lineage import Lineage
from lakegate.contracts.lint import lint
from lakegate.contracts.metadata import KeyPath, Metadata
from lakegate.contracts.names import table_name
from lakegate.contracts.payload import Payload
from lakegate.contracts.yaml_tree import YamlNode, parse_yaml
from lakegate.results import Finding, InvalidMetadata, Severity
from lakegate.wording import did_you_mean


def load_metadata(source: str | Path | Payload) -> Metadata:
    """Returns valid metadata, or raises `InvalidMetadata` with every error in it."""
    payload = source if isinstance(source, Payload) else Payload.from_folder(Path(source))
    metadata, findings = read_metadata(payload)
    if errors := [finding for finding in findings if finding.severity is Severity.ERROR]:
        raise InvalidMetadata(errors)
    return metadata


def load_settings(folder: Path) -> Metadata:
    """Loads for work that needs no contracts: the folder may be missing, and only `lakegate.yml` must be valid."""
    payload = Payload.from_folder(folder) if folder.exists() else Payload(files={}, folder=folder.as_posix())
    settings = {path: text for path, text in payload.files.items() if file_kind(path) == "lakegate"}
    load_metadata(replace(payload, files={"table_registry.yml": "", **settings}))
    return decode_metadata(payload)[0]


def read_metadata(payload: Payload, today: date | None = None) -> tuple[Metadata, list[Finding]]:
    """Returns as much of the metadata as is valid, and every finding about it, in the order of the files."""
    metadata, findings = decode_metadata(payload)
    # With a file unread, what it defines would be reported as missing everywhere else.
    is_complete = not any(finding.code in ("invalid-yaml", "past-limit", "missing-file") for finding in findings)
    findings += lint(metadata, today or datetime.now(UTC).date(), across_files=is_complete)
    return metadata, sorted(findings, key=lambda finding: (finding.file or "", finding.line or 0))


def decode_metadata(payload: Payload) -> tuple[Metadata, list[Finding]]:
    """Does what `read_metadata` does without linting, so it finds only problems of YAML, keys and values."""
    folder = _FolderDecoder(payload)
    for path, text in payload.files.items():
        folder.read(path, text)
    if "table_registry" not in folder.kinds:
        message = "There is no table_registry.yml, nor a table_registry/ folder of such files."
        folder.findings.append(Finding(code="missing-file", file=payload.folder, message=message))
    return folder.metadata(), folder.findings


class _FolderDecoder:
    """Collects the files of a contracts folder as they are decoded."""

    def __init__(self, payload: Payload) -> None:
        self.payload = payload
        self.findings: list[Finding] = []
        self.kinds: dict[str, str] = {}
        self.origins: dict[KeyPath, tuple[str, YamlNode]] = {}
        self.settings = Settings()
        self.sections = {key: value for model in FILE_MODELS.values() for key, value in asdict(model()).items()}

    def read(self, path: str, text: str) -> None:
        file = f"{self.payload.folder}/{path}"

        def report(code: str, line: int, message: str, severity: Severity = Severity.ERROR) -> None:
            self.findings.append(Finding(code=code, severity=severity, file=file, line=line, message=message))

        kind = file_kind(path)
        if kind is None:
            advice = did_you_mean(path, [f"{known}.yml" for known in FILE_MODELS])
            report("unknown-file", 1, f"Lakegate does not read this file.{advice}", Severity.WARNING)
        elif self.kinds.setdefault(kind, file) != file and kind != "table_registry":
            report("duplicate-file", 1, f"This file and {self.kinds[kind]} are the same kind. Keep one.")
        elif root := parse_yaml(text, report):
            root = _with_section_key(root, kind)
            if (decoded := decode(FILE_MODELS[kind], root, report)) is not None:
                self._keep(decoded, root, file)

    def _keep(self, decoded: Any, root: YamlNode, file: str) -> None:
        for path, node in _origins(root):
            earlier_file, earlier = self.origins.setdefault(path, (file, node))
            if len(path) == 2 and earlier_file != file:
                message = f"{path[1]} is given twice; also in {earlier_file}, line {earlier.line}."
                self.findings.append(Finding(code="duplicate-key", file=file, line=node.line, message=message))
        if isinstance(decoded, Settings):
            self.settings = decoded
        elif hasattr(decoded, "tables"):
            for table, contract in decoded.tables.items():
                self.sections["tables"].setdefault(table, contract)
        else:
            self.sections |= asdict(decoded)

    def metadata(self) -> Metadata:
        sections = self.sections
        return Metadata(
            payload=self.payload,
            contracts=sections["tables"],
            subset=sections["subset"],
            lineage=Lineage({table: entry.downstream for table, entry in sections["lineage"].items()}),
            requires_lineage=bool(sections["subset"] or sections["lineage"]),
            notebook_outputs=sections["notebook_outputs"],
            pipeline_outputs=sections["pipeline_outputs"],
            freshness_gating=sections["freshness_gating"],
            check_notebooks=sections["advanced_checks"],
            waivers=sections["exceptions"],
            settings=self.settings,
            origins=self.origins,
        )


def _with_section_key(root: YamlNode, kind: str) -> YamlNode:
    """Adds the top-level key, which people often leave out when they paste contracts or exceptions."""
    if kind == "exceptions" and isinstance(root.value, list):
        return YamlNode({"exceptions": root}, 1)
    if kind == "table_registry" and isinstance(root.value, dict) and not root.child("tables"):
        # A misspelt `tables:` is left as it is, to be reported as such.
        holds_contracts = any(did_you_mean(key, ["tables"]) and _holds_tables(node) for key, node in root.value.items())
        return root if holds_contracts else YamlNode({"tables": root}, 1)
    return root


def _holds_tables(node: YamlNode) -> bool:
    return isinstance(node.value, dict) and any("." in key or "/" in key for key in node.value)


def _origins(root: YamlNode) -> Iterator[tuple[KeyPath, YamlNode]]:
    for key, section in root.value.items() if isinstance(root.value, dict) else ():
        yield (key.lower(),), section
        if key.lower() in ("tables", "lineage") and isinstance(section.value, dict):
            for name, entry in section.value.items():
                with suppress(ValueError):
                    yield (key.lower(), table_name(name)), entry
