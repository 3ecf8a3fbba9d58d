"""The OpenLineage start and end events of a check, a publication or a replay."""

from datetime import UTC, datetime
from urllib.parse import urlsplit

from lakegate.config.events import Events
from lakegate.events.activity import Activity
from lakegate.events.lineage import facets
from lakegate.events.lineage.datasets import Datasets
from lakegate.events.lineage.facets import Fields, without_nulls
from lakegate.events.message import Event, EventKind, as_json, derived_id
from lakegate.guids import is_guid
from lakegate.results import ParentRun
from lakegate.results.receipt import Receipt
from lakegate.wording import listed

_WITH_LINEAGE = ("check", "publish", "replay")


def namespace_of(settings: Events, env: str | None) -> str:
    return settings.namespace or (f"lakegate-{env}" if env else "lakegate")


def lineage_start(activity: Activity, settings: Events) -> list[Event]:
    """The start event has no datasets, which are slow to look up. Consumers merge it with the end event."""
    return [_event(activity, settings, "START", {}, {})] if activity.run.kind in _WITH_LINEAGE else []


def lineage_end(activity: Activity, settings: Events, datasets: Datasets) -> list[Event]:
    if activity.run.kind not in _WITH_LINEAGE:
        return []
    read_and_written = {"inputs": datasets.inputs(activity), "outputs": datasets.outputs(activity)}
    if not activity.status.blocks:
        return [_event(activity, settings, "COMPLETE", read_and_written, {})]
    failed = (
        f"{each.table} {check.name}" for each in activity.verdicts for check in each.checks if check.status.blocks
    )
    message = " ".join(activity.errors) or f"These checks did not pass: {listed(failed)}."
    error = facets.ERROR(message=message, programmingLanguage="python")
    return [_event(activity, settings, "ABORT" if activity.is_interrupted else "FAIL", read_and_written, error)]


def _event(activity: Activity, settings: Events, event_type: str, datasets: Fields, error: Fields) -> Event:
    run, now = activity.run, datetime.now(UTC)
    name = ".".join(filter(None, (run.kind, activity.table)))
    run_facets = {
        **_lakegate_facet(activity, has_ended=event_type != "START"),
        **facets.ENGINE(name=run.spark_version and "spark", version=run.spark_version),
        **_parent(run.parent),
        **error,
    }
    body = {
        "eventType": event_type,
        "eventTime": now,
        "producer": facets.PRODUCER,
        "schemaURL": facets.RUN_EVENT,
        "run": {"runId": _uuid(run.run_id), "facets": run_facets},
        "job": {"namespace": namespace_of(settings, run.environment), "name": name, "facets": _job(activity, settings)},
        **datasets,
    }
    return Event(
        event_id=derived_id(run.run_id, run.started_at, event_type),
        kind=EventKind.LINEAGE,
        event_type=event_type,
        occurred_at=now,
        run_id=activity.run_id,
        table_name=activity.table,
        summary=name,
        body=as_json(body),
    )


def _job(activity: Activity, settings: Events) -> Fields:
    return {
        **facets.JOB_TYPE(processingType="BATCH", integration="LAKEGATE", jobType=activity.run.kind.upper()),
        **facets.JOB_OWNERSHIP(owners=facets.owners(*(each.owner for each in activity.contracts.values()))),
        **(_code_location(settings.repository, activity.run.code_version) if settings.repository else {}),
    }


def _code_location(repository: str, version: str | None) -> Fields:
    """Credentials are removed: a URL copied from a clone dialog has a user name, and sometimes a token."""
    parts = urlsplit(repository)
    url = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl().replace(" ", "%20")
    return facets.CODE_LOCATION(type="git", url=url, repoUrl=url, version=version)


def _parent(parent: ParentRun | None) -> Fields:
    if parent is None:
        return {}
    run_id = _uuid(parent.run_id, parent.provider, parent.pipeline)
    return facets.PARENT(run={"runId": run_id}, job={"namespace": parent.provider, "name": parent.pipeline})


def _lakegate_facet(activity: Activity, has_ended: bool) -> Fields:
    run, receipt = activity.run, activity.receipt
    statuses = {each.table: each.status for each in activity.verdicts}
    return facets.LAKEGATE_RUN(
        runId=activity.run_id,
        status=activity.status if has_ended else None,
        trigger=run.trigger,
        environment=run.environment,
        codeVersion=run.code_version,
        payloadHash=run.payload_hash,
        batchId=activity.batch_id,
        alreadyPublished=activity.result.already_published if isinstance(activity.result, Receipt) else None,
        totals=_totals(receipt) if receipt else None,
        contracts=[
            without_nulls(table=table, version=contract.version, hash=contract.hash, status=statuses.get(table))
            for table, contract in activity.contracts.items()
        ],
    )


def _totals(receipt: Receipt) -> Fields:
    others = ("accepted", "rejected", "blocked", "superseded")
    return {"rowsIn": receipt.rows_in, **{name: getattr(receipt, name) for name in others}}


def _uuid(run_id: str, *scope: str) -> str:
    """OpenLineage takes no other kind of id."""
    return run_id.lower() if is_guid(run_id) else derived_id(*scope, run_id)
