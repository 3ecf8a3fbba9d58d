"""The part of `lakegate.yml` that names sinks, and says which events go to which."""

import re
from collections.abc import Iterable, Iterator
from enum import StrEnum
from fnmatch import fnmatchcase
from typing import Annotated, Any, NamedTuple, get_args

from msgspec import field, structs

from lakegate.config.secrets import Secret, SecretName
from lakegate.contracts.model_fields import MetadataModel, keys_of
from lakegate.contracts.scalars import Count
from lakegate.wording import listed

_ADDRESS = re.compile(r"(?<![\w.+'-])[\w.+'-]{1,64}@[a-z0-9-]{1,63}(?:\.[a-z0-9-]{1,63})*", re.IGNORECASE)
_WEB_ADDRESS = re.compile(r"https?://[^\s/@?#]+(/[^\s?#]*)?")


class SinkSettings(MetadataModel, frozen=True, kw_only=True):
    def problems(self) -> Iterator[str]:
        """Yields phrases that complete "The sink NAME ...". They never quote a URL, which may hold a key."""
        return iter(())


class PrincipalSettings(SinkSettings, frozen=True, kw_only=True):
    tenant_id: Annotated[str | None, "With client_id and client_secret: the service principal that sends."] = None
    client_id: str | None = None
    client_secret: Secret | None = None

    def problems(self) -> Iterator[str]:
        principal = (self.tenant_id, self.client_id, self.client_secret)
        if any(principal) and not all(principal):
            yield "needs all of tenant_id, client_id and client_secret, or none"


class Webhook(SinkSettings, frozen=True, kw_only=True):
    url: Annotated[Secret, "Names the URL, which often holds a key."]
    token: Annotated[Secret | None, "Names a bearer token."] = None


class Security(StrEnum):
    STARTTLS = "starttls"
    TLS = "tls"
    NONE = "none"


class Email(PrincipalSettings, frozen=True, kw_only=True):
    host: Annotated[str, "An SMTP server."]
    port: Annotated[Count | None, "587, 465 or 25 by default, as `security` implies."] = None
    security: Annotated[Security, "`none` is for a relay that needs no password."] = Security.STARTTLS
    username: str | None = None
    password: Secret | None = None
    sender: Annotated[str, "The address that the mail comes from."] = field(name="from")
    to: Annotated[tuple[str, ...], "By default, the owner's or the consumer's own address."] = ()

    def problems(self) -> Iterator[str]:
        yield from super().problems()
        if any(len(addresses_in([text])) != 1 for text in (self.sender, *self.to)):
            yield "needs one e-mail address in from, and one in each item of to"
        if self.password and self.client_secret:
            yield "needs either a password or a client_secret, not both"
        if (self.password or self.client_secret) and self.security is Security.NONE:
            yield f"would send its {'password' if self.password else 'token'} in the clear. Use starttls or tls"
        if self.username and not (self.password or self.client_secret):
            yield "has a username, and no password"
        if self.port is not None and not 0 < self.port < 65536:
            yield "needs a port from 1 to 65535"


class OpenLineage(SinkSettings, frozen=True, kw_only=True):
    url: Annotated[str, "The server, such as https://marquez.example.com."]
    endpoint: Annotated[str, "The path on it that takes an event."] = "api/v1/lineage"
    token: Annotated[Secret | None, "Names a bearer token."] = None

    def problems(self) -> Iterator[str]:
        return _url_problems(self.url)


class AzureMonitor(PrincipalSettings, frozen=True, kw_only=True):
    endpoint: Annotated[str, "The logs ingestion endpoint of the data collection rule."]
    rule: Annotated[str, "The rule's immutable id, which starts with dcr-."]
    stream: Annotated[str, "The rule's input stream."] = "Custom-LakegateAudit"

    def problems(self) -> Iterator[str]:
        yield from super().problems()
        yield from _url_problems(self.endpoint)


class OnlyUnder(NamedTuple):
    """Restricts a kind of sink to one key of `Events`. A kind without this annotation takes any event."""

    key: str


class Sink(MetadataModel, frozen=True, kw_only=True):
    """A sink has exactly one of these keys. The file of the same name in `events/sinks/` does the sending."""

    teams: Annotated[Secret | None, "Names the URL of a Teams Workflows webhook.", OnlyUnder("routes")] = None
    slack: Annotated[Secret | None, "Names the URL of a Slack incoming webhook.", OnlyUnder("routes")] = None
    email: Annotated[Email | None, OnlyUnder("routes")] = None
    webhook: Annotated[Webhook | None, "Each event is posted as JSON."] = None
    file: Annotated[str | None, "A .jsonl file to append to, or a folder here or in OneLake."] = None
    openlineage: Annotated[
        OpenLineage | None, "A server that takes OpenLineage events, such as Marquez.", OnlyUnder("lineage")
    ] = None
    azure_monitor: Annotated[
        AzureMonitor | None, "The Logs Ingestion API, for Log Analytics and Sentinel.", OnlyUnder("audit")
    ] = None

    @property
    def given(self) -> dict[str, Any]:
        return {key: settings for key, settings in structs.asdict(self).items() if settings}

    @property
    def secrets(self) -> list[SecretName]:
        groups = (structs.astuple(each) if isinstance(each, SinkSettings) else [each] for each in self.given.values())
        return [value for group in groups for value in group if isinstance(value, SecretName)]

    @classmethod
    def only_under(cls, kind: str) -> str | None:
        return next((note.key for note in get_args(keys_of(cls)[kind].annotation) if isinstance(note, OnlyUnder)), None)

    def problems(self) -> Iterator[str]:
        if len(self.given) != 1:
            yield f"needs exactly one of {listed(self.__struct_fields__, 'or')}"
        for settings in self.given.values():
            yield from settings.problems() if isinstance(settings, SinkSettings) else ()
        if self.file and "://" in self.file and (not self.file.startswith("abfss://") or is_single_file(self.file)):
            yield "needs a path on this machine, or the abfss URL of a folder in OneLake"


class AlertCause(StrEnum):
    ERROR = "error"
    FAILED = "failed"
    HELD = "held"
    ANOMALY = "anomaly"
    WARNED = "warned"


_DEFAULT_ALERT_CAUSES = (AlertCause.ERROR, AlertCause.FAILED, AlertCause.HELD, AlertCause.ANOMALY)
DEFAULT_ROUTE = "default"


class Events(MetadataModel, frozen=True, kw_only=True):
    sinks: Annotated[dict[str, Sink], "The sinks, each under a name of your choice."] = {}
    routes: Annotated[
        dict[str, tuple[str, ...]], "The sinks of each owner or consumer. * matches anything; `default` takes the rest."
    ] = {}
    alert_on: Annotated[tuple[AlertCause, ...], "The outcomes that an owner is alerted about."] = _DEFAULT_ALERT_CAUSES
    audit: Annotated[tuple[str, ...], "The sinks that get audit events."] = ()
    lineage: Annotated[tuple[str, ...], "The sinks that get OpenLineage events."] = ()
    namespace: Annotated[str | None, "The namespace of OpenLineage jobs. By default, lakegate-<environment>."] = None
    repository: Annotated[str | None, "The URL of this git repository, for OpenLineage's code location."] = None
    wait_seconds: Annotated[Count, "The longest that a run waits for its sinks."] = 5

    @property
    def is_in_use(self) -> bool:
        return bool(self.audit or self.lineage or any(self.routes.values()))

    @property
    def sinks_in_use(self) -> list[str]:
        return self.sinks_among(sum(self.routes.values(), (*self.audit, *self.lineage)))

    def sink_named(self, name: str) -> str | None:
        return next((known for known in self.sinks if known.lower() == name.lower()), None)

    def sinks_among(self, names: tuple[str, ...]) -> list[str]:
        return list(dict.fromkeys(filter(None, map(self.sink_named, names))))

    def routes_of(self, *names: str) -> list[tuple[str, ...]]:
        """Returns every route that matches one of a recipient's names, or else the default. A route may be empty."""
        spellings = [name.lower() for name in (*names, *addresses_in(names))]
        routes = {pattern.lower().replace("[", "[[]"): sinks for pattern, sinks in self.routes.items()}
        rest = [routes.pop(DEFAULT_ROUTE)] if DEFAULT_ROUTE in routes else []
        return [
            sinks for pattern, sinks in routes.items() if any(fnmatchcase(each, pattern) for each in spellings)
        ] or rest

    def route(self, *names: str) -> list[str]:
        return self.sinks_among(sum(self.routes_of(*names), ()))


def _url_problems(url: str) -> Iterator[str]:
    if not _WEB_ADDRESS.fullmatch(url):
        yield "needs an http or https URL, with no user name or query"


def addresses_in(texts: Iterable[str]) -> tuple[str, ...]:
    """Returns the e-mail addresses in texts such as `Sales <sales@example.com>`."""
    return tuple(dict.fromkeys(address for text in texts for address in _ADDRESS.findall(text)))


def is_single_file(place: str) -> bool:
    return place.lower().endswith((".jsonl", ".ndjson", ".json", ".log"))
