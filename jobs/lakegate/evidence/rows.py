"""Converts a run to rows of the evidence tables."""

import json

from lakegate.evidence.tables import LineageRow, ResultRow, RunRow
from lakegate.results import Run


def run_row(run: Run) -> RunRow:
    parent = run.parent
    return RunRow(
        run_id=run.run_id,
        kind=run.kind,
        status=run.status,
        trigger=run.trigger,
        environment=run.environment,
        parameters=json.dumps(run.parameters, sort_keys=True),
        started_at=run.started_at,
        finished_at=run.finished_at,
        lakegate_version=run.lakegate_version,
        spark_version=run.spark_version,
        code_version=run.code_version,
        payload_hash=run.payload_hash,
        tables=len(run.tables),
        errors="\n".join(run.errors) or None,
        parent_provider=parent.provider if parent else None,
        parent_pipeline=parent.pipeline if parent else None,
        parent_run_id=parent.run_id if parent else None,
    )


def result_rows(run: Run) -> list[ResultRow]:
    return [
        ResultRow(
            run_id=run.run_id,
            kind=run.kind,
            started_at=run.started_at,
            table_name=table.table,
            table_status=table_status,
            table_rows=table.rows,
            delta_version=table.delta_version,
            contract_version=table.contract_version,
            contract_hash=table.contract_hash,
            owner=table.owner,
            check_name=check.name,
            check_kind=check.kind,
            column_name=check.column,
            status=check.status,
            on_fail=check.on_fail,
            bad_rows=check.bad_rows,
            rows_looked_at=check.rows_looked_at,
            value=check.value,
            expected=check.expected,
            found=check.found,
            message=check.message,
            reused=check.reused,
            trigger=run.trigger,
            batch_id=table.batch_id,
        )
        for table, table_status in ((table, table.status) for table in run.tables)
        for check in table.checks
    ]


def lineage_rows(run: Run) -> list[LineageRow]:
    return [
        LineageRow(
            run_id=run.run_id,
            kind=run.kind,
            started_at=run.started_at,
            source=edge.source,
            source_version=edge.version,
            target=table.table,
            target_version=table.delta_version,
            how=edge.how,
            role=edge.role,
        )
        for table in run.tables
        for edge in table.inputs
    ]
