"""Emits the events of each run to the environment's sinks. No failure here reaches the run's caller."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from itertools import chain

from lakegate.config.events import Events
from lakegate.contracts import Metadata
from lakegate.events.activity import Activity
from lakegate.events.alert_rules import alerts
from lakegate.events.audit import audit_end, audit_start
from lakegate.events.delivery_log import DeliveryLog
from lakegate.events.dispatcher import Dispatcher, DispatchInProgress
from lakegate.events.killed_runs import events_of_killed_run
from lakegate.events.lineage.datasets import Datasets
from lakegate.events.lineage.locations import DatasetLocations
from lakegate.events.lineage.runs import lineage_end, lineage_start, namespace_of
from lakegate.events.message import Event, EventKind, Message, addressed
from lakegate.events.missed_schedule import schedule_alerts
from lakegate.events.notices import notices
from lakegate.events.open_runs import OpenRuns
from lakegate.events.outbox import Outbox
from lakegate.evidence.store import EvidenceStore
from lakegate.lakehouse.lakehouse import Lakehouse
from lakegate.reports.escaping import one_line
from lakegate.results.run import PULL_REQUEST

_log = logging.getLogger("lakegate")


class RunEventEmitter:
    def __init__(self, metadata: Metadata, settings: Events, env: str | None, lakehouse: Lakehouse) -> None:
        self._metadata = metadata
        self._settings = settings
        self._env = env
        self._lakehouse = lakehouse
        self._audit = settings.sinks_among(settings.audit)
        self._lineage = settings.sinks_among(settings.lineage)
        self._dispatcher = Dispatcher(settings, metadata.project)

    @contextmanager
    def around(self, activity: Activity, dry_run: bool = False) -> Iterator[Activity]:
        """Emit the start event while the block runs, and the rest after it. The block sets the activity's result."""
        # A pull request controls its sinks and the secrets that are sent to them, so it sends no event at all.
        if dry_run or activity.run.trigger == PULL_REQUEST or not self._settings.is_in_use:
            yield activity
            return
        started = open_run = None
        with ExitStack() as stack:
            with _errors_as_warnings():
                started = self._dispatcher.start(self._at_start(activity))
            if self._audit:
                with _errors_as_warnings("The start of this run could not be noted for its audit events"):
                    open_run = stack.enter_context(self._open_runs().keep_open(activity))
            try:
                yield activity
            except BaseException as error:
                activity.end_with(error)
                raise
            finally:
                with _errors_as_warnings():
                    self._end(activity, started, open_run)

    def audit(self, event: Event) -> None:
        """Send an audit event that belongs to no run."""
        if self._audit:
            with _errors_as_warnings():
                self._outbox(self._evidence()).deliver(addressed([event], self._audit))

    def _at_start(self, activity: Activity) -> list[Message]:
        lineage = lineage_start(activity, self._settings) if self._lineage else []
        return addressed(audit_start(activity), self._audit) + addressed(lineage, self._lineage)

    def _end(self, activity: Activity, started: DispatchInProgress | None, open_run: str | None) -> None:
        settings, evidence = self._settings, self._evidence()
        outbox = self._outbox(evidence)
        state = outbox.read_state()
        fingerprints = state.fingerprints if state else {}
        messages = list(alerts(activity, settings, fingerprints))
        if state:
            messages += notices(activity.contracts, self._env, settings, fingerprints, datetime.now(UTC).date())
            with _errors_as_warnings("Whether the schedule has stopped could not be told"):
                now = datetime.now(UTC)
                messages += schedule_alerts(self._metadata, self._env, settings, evidence, fingerprints, now)
        killed = self._killed_runs(evidence) if open_run else {}
        messages += addressed([*chain(*killed.values()), *audit_end(activity)], self._audit)
        if self._lineage:
            messages += addressed(lineage_end(activity, settings, self._datasets(evidence)), self._lineage)
        deliveries = outbox.deliver(messages, state, after=started)
        if open_run and not any(
            outbox.is_lost(each) for each in deliveries if each.message.event.kind is EventKind.AUDIT
        ):
            for name in (open_run, *killed):
                self._open_runs().close(name)

    def _killed_runs(self, evidence: EvidenceStore) -> dict[str, list[Event]]:
        found = {}
        with _errors_as_warnings("The audit events of a run that was killed could not be rebuilt"):
            for name, activity in self._open_runs().abandoned():
                if events := events_of_killed_run(activity, evidence):
                    found[name] = events
        return found

    def _open_runs(self) -> OpenRuns:
        return OpenRuns(self._lakehouse, self._env)

    def _datasets(self, evidence: EvidenceStore) -> Datasets:
        contracts = self._metadata.contracts
        locations = DatasetLocations(self._lakehouse, evidence.session, frozenset(contracts))
        return Datasets(namespace_of(self._settings, self._env), contracts, locations.locate)

    def _evidence(self) -> EvidenceStore:
        return EvidenceStore(self._lakehouse, self._metadata.payload)

    def _outbox(self, evidence: EvidenceStore) -> Outbox:
        return Outbox(self._dispatcher, DeliveryLog(evidence, self._env), warn)


def warn(message: str) -> None:
    _log.warning("Lakegate: %s", one_line(message))


@contextmanager
def _errors_as_warnings(what: str = "The events of this run could not be sent") -> Iterator[None]:
    try:
        yield
    except Exception as error:
        warn(f"{what} ({type(error).__name__}).")
