"""`profile --write`: merges drafts into the registry. It only adds, so all that a person wrote stays as it is."""

import re
from collections import defaultdict
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from msgspec.structs import replace

from lakegate.contracts import Contract, Metadata, Payload, read_metadata
from lakegate.contracts.contract import Column
from lakegate.contracts.delivery import is_among
from lakegate.contracts.file_format import FileFormat
from lakegate.contracts.files import file_kind
from lakegate.contracts.loading import decode_metadata
from lakegate.contracts.names import table_name
from lakegate.contracts.writing import as_written
from lakegate.contracts.yaml_edits import edit_file, with_additions
from lakegate.contracts.yaml_text import number_text
from lakegate.contracts.yaml_tree import parse_yaml
from lakegate.errors import UsageError
from lakegate.results import InvalidMetadata, Severity
from lakegate.wording import counted, listed

Section = TypeVar("Section", Contract, Column)
_REGISTRY = "table_registry.yml"


class MergeReport(NamedTuple):
    lines: list[str]
    errors: list[str]
    """What lint finds afterwards, such as a new table's missing lineage."""


def read_registry(folder: Path) -> Metadata:
    """The folder may be missing. A file that cannot be decoded cannot be edited safely either."""
    payload = Payload.from_folder(folder) if folder.exists() else Payload(files={}, folder=folder.as_posix())
    metadata, findings = decode_metadata(payload)
    if errors := [each for each in findings if each.severity is Severity.ERROR and each.code != "missing-file"]:
        raise InvalidMetadata(errors)
    return metadata


def write_drafts(folder: Path, drafts: str) -> MergeReport:
    """`drafts` is what `profile` returns. Nothing is written unless every file can be."""
    metadata = read_registry(folder)
    drafted = decode_metadata(Payload(files={_REGISTRY: drafts}))[0].contracts
    old = {table: metadata.contracts.get(table) for table in drafted}
    new = {table: merged(old[table], draft) for table, draft in drafted.items()}
    by_file = defaultdict[str, dict[str, Any]](dict)
    for table in (table for table in drafted if new[table] != old[table]):
        file, key = _place_of(table, metadata)
        by_file[file][key] = _added(as_written(old[table] or Contract()), as_written(new[table]))

    payload = metadata.payload
    edited = {file: _edited(folder / file, payload.files.get(file), tables) for file, tables in by_file.items()}
    after, findings = read_metadata(replace(payload, files=payload.files | Payload.from_bytes(edited, "").files))
    if after.contracts != metadata.contracts | new:
        raise UsageError(
            f"The drafts cannot be added to {listed(f'{payload.folder}/{file}' for file in edited)} without changing "
            "what it says, so nothing was written. Write out in full what it shares through YAML anchors."
        )
    for file, content in edited.items():
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / file).write_bytes(content)

    lines = []
    for table, remarks in zip(drafted, re.findall(r"(?:^  # .*\n)+", drafts, re.MULTILINE), strict=True):
        lines.append(f"{table}: {_described(old[table], new[table], after.locate('tables', table)[0])}.")
        lines += [f"  {remark[4:]}" for remark in remarks.splitlines()]
        lines += [f"  {note}. That stays as it is." for note in _disagreements(new[table], drafted[table])]
    return MergeReport(lines, [str(each) for each in findings if each.severity is Severity.ERROR])


def merged(contract: Contract | None, draft: Contract) -> Contract:
    """A rule that a contract lacks may have been taken out on purpose, so only its new columns come with rules."""
    if contract is None:
        return draft
    is_unreviewed = contract.draft or not contract.columns
    own = {name.lower(): name for name in contract.columns}
    columns, left_out = dict(contract.columns), (*contract.renames, *contract.delivery.history_columns)
    for name, drafted in draft.columns.items():
        if (key := own.get(name.lower())) is None:
            columns |= {} if is_among(name, left_out) else {name: drafted}
        else:
            columns[key] = _filled(columns[key], drafted, Column.__struct_fields__ if is_unreviewed else ("type",))
    contract = replace(
        contract, columns=columns, format=draft.format if contract.format == FileFormat() else contract.format
    )
    if not is_unreviewed or contract.renames:
        return contract
    # These keys give one another their meaning, so they are taken together or not at all.
    timing = ("min_rows", "max_rows", "row_count_mode", "min_rows_date_check", "freshness_column", "freshness_hours")
    has_timing = any(getattr(contract, key) != getattr(Contract(), key) for key in timing)
    return _filled(contract, draft, ("primary_key", "monitor", *(() if has_timing else timing)))


def _filled(section: Section, draft: Section, keys: tuple[str, ...]) -> Section:
    blank = type(section)()
    return replace(
        section, **{key: getattr(draft, key) for key in keys if getattr(section, key) == getattr(blank, key)}
    )


def _added(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    """The keys that only the new one has, at any depth."""
    changed = {key: value for key, value in new.items() if old.get(key) != value}
    return {key: _added(old[key], value) if key in old else _plain(value) for key, value in changed.items()}


def _plain(value: Any) -> Any:
    """Inside `{...}`, the editor writes only what plain YAML has."""
    if isinstance(value, Decimal):
        text = number_text(value)
        return int(text) if re.fullmatch(r"-?[1-9]\d*|0", text) else float(text) if str(float(text)) == text else text
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    return list(map(_plain, value)) if isinstance(value, list) else value


def _place_of(table: str, metadata: Metadata) -> tuple[str, str]:
    """The file that has the table or should get it, and how the table is spelt there."""
    payload = metadata.payload
    if origin := metadata.origins.get(("tables", table)):
        file = origin[0].removeprefix(f"{payload.folder}/")
        return file, next(key for key in _entries(payload.files[file])[0] if table_name(key) == table)
    files = [name for name in payload.files if file_kind(name) == "table_registry"]
    in_folder = f"{files[0].partition('/')[0]}/new.yml" if files else _REGISTRY
    return next((name for name in files if "/" not in name), in_folder), table


def _entries(text: str) -> tuple[list[str], bool]:
    """The tables of a registry as they are spelt, and whether it leaves out its `tables:` key."""
    root = parse_yaml(text, lambda *_: None)
    section = root and (root.child("tables") or root)
    names = list(section.value) if section and isinstance(section.value, dict) else []
    return names, bool(names) and section is root


def _edited(path: Path, text: str | None, tables: dict[str, Any]) -> bytes:
    additions = tables if _entries(text or "")[1] else {"tables": tables}
    edit = partial(with_additions, additions=additions)
    return edit("").encode() if text is None else edit_file(path, edit)


def _described(old: Contract | None, new: Contract, file: str | None) -> str:
    if old is None:
        return f"added to {file}, with {counted(len(new.columns), 'column')}"
    added = _added(as_written(old), as_written(new))
    columns = added.pop("columns", {})
    names = [f"{name}.{key}" for name, keys in columns.items() if name in old.columns for key in keys]
    names = [*added, *(f"the column {name}" for name in columns if name not in old.columns), *names]
    return f"added {listed(names)} in {file}" if names else "nothing to add"


def _disagreements(contract: Contract, draft: Contract) -> list[str]:
    found = {name.lower(): column.type for name, column in draft.columns.items()}
    return [
        f"{name} is {stored} in the data, and {column.type} in the contract"
        for name, column in contract.columns.items()
        if column.type and (stored := found.get(name.lower())) and not stored.same_as(column.type)
    ]
