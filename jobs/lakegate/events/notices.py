"""Change notices: each consumer is notified once of a contract change, or of a deprecated column that it reads."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date, timedelta
from typing import NamedTuple

from msgspec import json
from msgspec.structs import replace

from lakegate.config.events import Events
from lakegate.contracts import Contract
from lakegate.contracts.compatibility.change_record import version_numbers
from lakegate.contracts.contract import Change, Consumer
from lakegate.events.alert import Alert, facts
from lakegate.events.dedup_key import LastFingerprints, dedup_key
from lakegate.events.message import EventKind, Message, as_json, derived_id

_MAX_AGE = timedelta(days=30)
"""Older changes are skipped, so that a team which adds its first sink does not send out its whole history."""


class _Notice(NamedTuple):
    key: str
    alert: Alert
    consumers: Sequence[Consumer]


def notices(
    contracts: Mapping[str, Contract], env: str | None, settings: Events, fingerprints: LastFingerprints, today: date
) -> Iterator[Message]:
    """A notice's fingerprint lists everyone who has received it from that sink, so only new consumers get it."""
    for table, contract in contracts.items():
        details = facts((("Environment", env), ("Owner", contract.owner), ("Contract", contract.version)))
        for notice in (*_changes(table, contract, today), *_deprecations(table, contract, today)):
            key = dedup_key(env, "notice", table, notice.key)
            for sink, contacts in _contacts_by_sink(notice.consumers, settings).items():
                known = json.decode(fingerprints.get((key, sink)) or "[]", type=list[str])
                if new := tuple(contact for contact in contacts if contact not in known):
                    alert = replace(notice.alert, id=derived_id(key, *new), recipients=new, facts=details, table=table)
                    yield alert.to_sink(sink, EventKind.NOTICE, key, as_json([*known, *new]))


def _changes(table: str, contract: Contract, today: date) -> Iterator[_Notice]:
    for change in contract.changes:
        is_current = version_numbers(change.version)[0] >= version_numbers(contract.version)[0]
        if today - change.effective <= _MAX_AGE if change.effective else is_current:
            when = f" on {change.effective}" if change.effective else ""
            lines = (change.summary, change.approved_by and f"Approved by {change.approved_by}.", _advice(contract))
            alert = Alert(
                type="contract_changed",
                title=f"{table}: version {change.version} of its contract takes effect{when}",
                lines=tuple(filter(None, lines)),
            )
            yield _Notice(f"{change.version}{when}", alert, _audience(contract, change))


def _deprecations(table: str, contract: Contract, today: date) -> Iterator[_Notice]:
    for name, column in contract.columns.items():
        if column.deprecated and today <= (last_day := column.deprecated.remove_after):
            alert = Alert(
                type="column_deprecated",
                title=f"{table}: the column {name} may be removed after {last_day}",
                lines=tuple(filter(None, (column.deprecated.reason, _advice(contract)))),
            )
            readers = [each for each in contract.consumers if each.reads(name)]
            yield _Notice(f"{name.lower()} until {last_day}", alert, readers)


def _audience(contract: Contract, change: Change) -> list[Consumer]:
    """`notified` can also name former consumers, whom the change removed from the list."""
    listed = {name.lower() for each in contract.consumers for name in (each.name, each.contact) if name}
    return [*contract.consumers, *(Consumer(name=name) for name in change.notified if name.lower() not in listed)]


def _contacts_by_sink(consumers: Sequence[Consumer], settings: Events) -> dict[str, dict[str, None]]:
    contacts: dict[str, dict[str, None]] = {}
    for consumer in consumers:
        for sink in settings.route(consumer.name, consumer.contact or consumer.name):
            contacts.setdefault(sink, {})[consumer.contact or consumer.name] = None
    return contacts


def _advice(contract: Contract) -> str:
    return f"Please check what you read from it, and tell {contract.owner or 'its owner'} if you need time."
