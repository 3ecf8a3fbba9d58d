"""Checks that each sink in `lakegate.yml` is complete, and that each event goes to a sink that can take it."""

import re
from collections.abc import Iterator

from lakegate.config.events import Events, Sink
from lakegate.contracts.metadata import KeyPath, Metadata
from lakegate.results import Finding, Severity
from lakegate.wording import did_you_mean, listed

_LONGEST_WAIT = 600

_Problems = Iterator[tuple[KeyPath, str]]


def lint_events(metadata: Metadata) -> Iterator[Finding]:
    for name, environment in metadata.settings.environments.items():
        events, at = environment.events, ("environments", name, "events")
        for key, sink in events.sinks.items():
            for problem in sink.problems():
                yield metadata.finding("invalid-sink", f"The sink {key} {problem}.", (*at, "sinks", key))
        for path, problem in (*_use_problems(events), *_setting_problems(events)):
            yield metadata.finding("invalid-events", problem, (*at, *path))
        used = events.sinks_among(sum((sinks for _, sinks in _uses(events)), ()))
        for key in (key for key in events.sinks if key not in used):
            message = f"Nothing is sent to {key}. Name it under routes, audit or lineage."
            yield metadata.finding("unused-sink", message, (*at, "sinks", key), Severity.WARNING)
        if events.routes and (unrouted := [who for who in _recipients(metadata) if not events.routes_of(*who)]):
            message = f"In {name}, no route matches {listed(who[0] for who in unrouted)}. Add one, or a default."
            yield metadata.finding("no-route", message, (*at, "routes"), Severity.WARNING)


def _uses(events: Events) -> list[tuple[KeyPath, tuple[str, ...]]]:
    routes = [(("routes", who), sinks) for who, sinks in events.routes.items()]
    return [*routes, (("audit",), events.audit), (("lineage",), events.lineage)]


def _use_problems(events: Events) -> _Problems:
    for path, names in _uses(events):
        for name in names:
            if (known := events.sink_named(name)) is None:
                # What stands here in place of a name may be a webhook's URL.
                shown = name if re.fullmatch(r"[\w .@#-]{1,60}", name) else "that"
                advice = did_you_mean(name, events.sinks) or " Define it under sinks, and name it here."
                yield path, f"There is no sink called {shown}.{advice}"
                continue
            for kind in events.sinks[known].given:
                if (key := Sink.only_under(kind)) not in (None, path[0]):
                    yield path, f"{known} is a sink of the kind {kind}, which goes under {key} only."


def _setting_problems(events: Events) -> _Problems:
    if not 1 <= events.wait_seconds <= _LONGEST_WAIT:
        yield ("wait_seconds",), f"wait_seconds must be from 1 to {_LONGEST_WAIT}."
    if events.repository and not re.match(r"(https?|ssh)://[^/\s]+/", events.repository):
        yield ("repository",), "repository must be a URL, such as https://github.com/example/lakehouse."


def _recipients(metadata: Metadata) -> list[tuple[str, ...]]:
    contracts = metadata.contracts.values()
    owners = [(contract.owner or "tables with no owner",) for contract in contracts]
    consumers = [(each.name, each.contact or each.name) for contract in contracts for each in contract.consumers]
    return list(dict.fromkeys([*owners, *consumers]))
