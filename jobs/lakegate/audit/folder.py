"""Writes the evidence of a period into one folder."""

import csv
import hashlib
import json
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from msgspec.structs import replace

from lakegate.audit.csv_cells import csv_cell
from lakegate.audit.folder_index import ROWS_SHOWN, IndexSection, index_page
from lakegate.audit.health import health_by_table, stale_after
from lakegate.audit.history import missing_evidence, nothing_recorded
from lakegate.audit.period import Period
from lakegate.audit.sheets import lineage, publications, verdicts
from lakegate.audit.sheets.contracts import ContractSheets
from lakegate.audit.sheets.failures import failures
from lakegate.audit.sheets.health import health
from lakegate.audit.versions import Versions
from lakegate.contracts import Metadata
from lakegate.errors import LakegateError, UsageError
from lakegate.evidence.environment import EnvironmentRecords
from lakegate.evidence.history import removed_before
from lakegate.evidence.tables import TABLES
from lakegate.results.evidence_folder import Manifest, Sheet, StoredFile
from lakegate.version import __version__


class WrittenFolder(NamedTuple):
    manifest: Manifest
    manifest_sha256: str
    sections: list[IndexSection]


def write_evidence(
    records: EnvironmentRecords, metadata: Metadata, period: Period, folder: Path, *, samples: int
) -> WrittenFolder:
    """Write the folder atomically: it is built under a temporary name, and then renamed."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{folder} is already there. Name a new or empty folder with --output.")
    # The runs are opened first: a run's own row is written last, so the other tables then have all of it.
    if message := nothing_recorded(records):
        raise UsageError(message)
    evidence_versions = {table.TABLE: version for table in TABLES if (version := records.version(table)) is not None}
    versions = Versions(records, metadata)
    contract_sheets = ContractSheets(records, versions.contracts, period)
    written_in_period = versions.between(period.start, period.end)
    traces = lineage.sampled_traces(versions, written_in_period, samples)
    omissions = [f"The contracts with the hash {each} are not on record." for each in contract_sheets.missing_payloads]
    if (cutoff := removed_before(records)) and period.start < cutoff:
        omissions.append(f"Retention has removed runs, results and alerts from before {cutoff:%Y-%m-%d %H:%M}.")
    if missing := missing_evidence(records):
        omissions.append(missing)
    tables = contract_sheets.tables | metadata.contracts.keys()
    health_at_end = health_by_table(records, metadata, period.end)
    health_at_end = {table: each for table, each in health_at_end.items() if table in tables}
    now, environment = datetime.now(UTC), metadata.settings.environments.get(records.environment or "")
    stale_before = min(now, period.end) - stale_after(environment.schedule if environment else None)
    sheets = {
        "What did the checks find?": [
            health({table: each.stale_if_before(stale_before) for table, each in health_at_end.items()}),
            verdicts.days(records, period),
            failures(records, period, health_at_end),
            verdicts.alerts(records, period),
            *verdicts.thresholds_and_results(records, period),
        ],
        "What was agreed?": [
            contract_sheets.contracts(),
            contract_sheets.changes(),
            verdicts.notices(records, period),
            contract_sheets.exceptions(),
        ],
        "What became of the rows?": [
            publications.publications(records, period),
            *_if_readable("quarantine", partial(publications.quarantine, records.shared, period, tables), omissions),
            publications.dispositions(records, period),
            *_if_readable("reconciliation", partial(publications.reconciliation, records.shared, metadata), omissions),
        ],
        "What ran, and on what?": [
            verdicts.runs(records, period),
            *_if_readable("inputs", partial(lineage.inputs, versions, written_in_period, tables, period), omissions),
            lineage.lineage(traces),
        ],
    }
    manifest = Manifest(
        start=period.start,
        end=period.end,
        generated_at=now,
        lakegate_version=__version__,
        environment=records.environment,
        other_environments=dict(records.other_environments()),
        evidence_versions=evidence_versions,
        omissions=tuple(omissions),
    )

    folder = folder.resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".lakegate-", dir=folder.parent) as temporary:
        draft = Path(temporary, "evidence")
        (draft / "contracts").mkdir(parents=True)
        sections = [_write_sheet(draft, question, sheet) for question, own in sheets.items() for sheet in own]
        for path, text in (
            contract_sheets.contract_files() | {"index.html": index_page(manifest, sections, traces)}
        ).items():
            (draft / path).write_bytes(text.encode())
        written = _write_manifest(draft, manifest, sections)
        if folder.exists():
            folder.rmdir()
        draft.rename(folder)
    return written


def _if_readable(name: str, sheet: Callable[[], Sheet], omissions: list[str]) -> Iterator[Sheet]:
    """Whoever may read the evidence is often not allowed into the quarantine or the tables."""
    try:
        yield sheet()
    except LakegateError as error:
        omissions.append(f"{name}.csv is left out. {error}")


def _write_sheet(folder: Path, question: str, sheet: Sheet) -> IndexSection:
    first_rows, count = [], 0
    # Excel takes a file for UTF-8 only if it starts with a byte order mark.
    with (folder / f"{sheet.name}.csv").open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(sheet.columns)
        for count, row in enumerate(sheet.rows, 1):
            writer.writerow([csv_cell(row[name]) for name in sheet.columns])
            if count <= ROWS_SHOWN:
                first_rows.append(row)
    return IndexSection(question, sheet, first_rows, count)


def _write_manifest(folder: Path, manifest: Manifest, sections: list[IndexSection]) -> WrittenFolder:
    rows = {f"{section.sheet.name}.csv": section.rows for section in sections}

    def stored(path: str) -> StoredFile:
        with (folder / path).open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        return StoredFile(path=path, sha256=digest, bytes=(folder / path).stat().st_size, rows=rows.get(path))

    paths = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    manifest = replace(manifest, files=tuple(map(stored, paths)))
    (folder / "manifest.json").write_bytes(json.dumps(manifest.to_dict(), indent=2).encode() + b"\n")
    own = stored("manifest.json")
    sums = "".join(f"{file.sha256}  {file.path}\n" for file in (*manifest.files, own))
    (folder / "manifest.sha256").write_bytes(sums.encode())
    return WrittenFolder(manifest, own.sha256, sections)
