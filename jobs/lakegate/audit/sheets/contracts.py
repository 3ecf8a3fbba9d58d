"""What was agreed: the contracts, their approved changes and the exceptions that the period's runs ran with."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from msgspec.structs import asdict

from lakegate.audit.period import Period
from lakegate.audit.stored_contracts import StoredContracts
from lakegate.contracts import Contract, Metadata
from lakegate.contracts.contract import Change
from lakegate.contracts.waivers import Waiver
from lakegate.contracts.writing import registry_yaml
from lakegate.evidence.history import production_results
from lakegate.evidence.records import Records, equal
from lakegate.evidence.tables import NOT_PULL_REQUEST, ResultRow, RunRow
from lakegate.results import Status
from lakegate.results.evidence_folder import Sheet
from lakegate.wording import counted

_Usage = dict[str, Any]
"""When something was in force: `first_used`, `last_used`, and the `code_version` of the first run with it."""


class ContractSheets:
    def __init__(self, records: Records, stored: StoredContracts, period: Period) -> None:
        self._records = records
        self._stored = stored
        self._results = production_results(records, *period)
        self._payloads = records.query(
            RunRow,
            "SELECT payload_hash, min(started_at) AS first_used, max(started_at) AS last_used, "
            "first_value(code_version ORDER BY started_at) AS code_version "
            f"FROM records WHERE {period.of()} AND {NOT_PULL_REQUEST} AND payload_hash IS NOT NULL "
            "GROUP BY 1 ORDER BY 2",
        )
        self.missing_payloads = stored.load([row["payload_hash"] for row in self._payloads])
        self._contracts: dict[tuple[str, str], tuple[Contract, _Usage]] = {}
        for file, use in self._files("table_registry"):
            for table, contract in file.contracts.items():
                _, earlier = self._contracts.get(key := (table, contract.hash), (contract, use))
                self._contracts[key] = contract, _merged(earlier, use)

    @property
    def tables(self) -> set[str]:
        return {table for table, _ in self._contracts}

    def contract_files(self) -> dict[str, str]:
        """The YAML files to write, by path. Tables with identical contracts share a file."""
        tables: dict[str, dict[str, Contract]] = {}
        for (table, contract_hash), (contract, _) in sorted(self._contracts.items()):
            tables.setdefault(_file(contract_hash), {})[table] = contract
        return {path: registry_yaml(contracts) for path, contracts in tables.items()}

    def contracts(self) -> Sheet:
        applied = self._records.query(
            ResultRow,
            "SELECT table_name, contract_hash, count(DISTINCT run_id) AS runs "
            f"FROM records WHERE {self._results} GROUP BY 1, 2",
        )
        runs = {(row["table_name"], row["contract_hash"]): row["runs"] for row in applied}
        rows = [
            {
                "table": table,
                "version": contract.version,
                "owner": contract.owner,
                "compatibility": contract.compatibility,
                "consumers": [consumer.name for consumer in contract.consumers],
                "approved_by": [each.approved_by for each in contract.changes if each.version == contract.version],
                "runs": runs.get((table, contract_hash), 0),
                "contract_hash": contract_hash,
                "contract_file": _file(contract_hash),
                **use,
            }
            for (table, contract_hash), (contract, use) in self._contracts.items()
        ]
        unchecked = self.tables - {table for table, _ in runs}
        shown = ("table", "version", "owner", "consumers", "approved_by", "first_used", "last_used", "runs")
        return Sheet(
            name="contracts",
            title="Contracts",
            about="Each revision of each contract that the period's runs loaded, and how many runs applied it.",
            summary=f"{counted(len(rows), 'contract')} for {counted(len(self.tables), 'table')}"
            + (f"; {counted(len(unchecked), 'table')} never checked" if unchecked else ""),
            needs_attention=bool(unchecked),
            columns=(*shown, "compatibility", "code_version", "contract_hash", "contract_file"),
            shown=(*shown, "contract_file"),
            rows=sorted(rows, key=lambda row: (row["table"], row["first_used"])),
        )

    def changes(self) -> Sheet:
        changes = {
            (table, change): {"table": table, **asdict(change)}
            for (table, _), (contract, _) in sorted(self._contracts.items())
            for change in contract.changes
        }
        unapproved = sum(not change.approved_by for _, change in changes)
        columns = ("table", *Change.__struct_fields__)
        return Sheet(
            name="changes",
            title="Changes and approvals",
            about="The breaking changes that those contracts record, with who approved each and who was notified.",
            summary=counted(len(changes), "change") + (f", {unapproved:,} with no approver" if unapproved else ""),
            needs_attention=bool(unapproved),
            columns=columns,
            shown=columns,
            rows=changes.values(),
        )

    def exceptions(self) -> Sheet:
        in_force: dict[Waiver, _Usage] = {}
        for file, use in self._files("exceptions"):
            for waiver in (each for each in file.waivers if use["first_used"].date() <= each.expires):
                in_force[waiver] = _merged(in_force.get(waiver, use), use)
        wanted = f"{self._results} AND {equal(status=Status.WAIVED)}"
        waived = self._records.query(
            ResultRow, f"SELECT table_name, check_name, started_at FROM records WHERE {wanted}"
        )
        rows = [
            {**asdict(waiver), **use, "times_used": sum(_is_waived_by(waiver, use, **each) for each in waived)}
            for waiver, use in in_force.items()
        ]
        return Sheet(
            name="exceptions",
            title="Exceptions in force",
            about="The approved exceptions that had not expired, and how many failures each one waived.",
            summary=f"{counted(len(rows), 'exception')}; {counted(len(waived), 'failure')} waived",
            columns=(*Waiver.__struct_fields__, "first_used", "last_used", "times_used"),
            shown=("tables", "checks", "residual_risk", "owner", "approved_by", "expires", "times_used"),
            rows=rows,
        )

    def _files(self, kind: str) -> Iterator[tuple[Metadata, _Usage]]:
        """Each distinct file of this kind, with the time during which it was in use."""
        files: dict[int, tuple[Metadata, _Usage]] = {}
        for use in self._payloads:
            for file in self._stored.files(use["payload_hash"], kind):
                files[id(file)] = file, _merged(files.get(id(file), (file, use))[1], use)
        return iter(files.values())


def _merged(earlier: _Usage, later: _Usage) -> _Usage:
    return earlier | {"last_used": max(earlier["last_used"], later["last_used"])}


def _is_waived_by(waiver: Waiver, use: _Usage, table_name: str, check_name: str, started_at: datetime) -> bool:
    return use["first_used"] <= started_at <= use["last_used"] and waiver.covers(
        table_name, check_name, started_at.date()
    )


def _file(contract_hash: str) -> str:
    return f"contracts/{contract_hash[:16]}.yml"
