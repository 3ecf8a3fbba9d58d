"""An alert or a change notice, in a form that every sink can show."""

from collections.abc import Iterable
from datetime import UTC, datetime
from uuid import uuid4

from msgspec import Struct, field, json
from msgspec.structs import replace

from lakegate.config.events import Events
from lakegate.events.message import Event, EventKind, Message, as_json

_MAX_LINES = 20
_MAX_FACTS = 8
_TITLE_LENGTH = 150
_LINE_LENGTH = 300


class Alert(Struct, frozen=True, kw_only=True):
    """Every field is plain text, and contains no cell value."""

    format: int = 1
    id: str = field(default_factory=lambda: str(uuid4()))
    type: str = "failed"
    """What happened, in a word: `failed`, `recovered`, `contract_changed`..."""
    occurred_at: datetime = field(default_factory=lambda: datetime.now(UTC))
    title: str
    lines: tuple[str, ...] = ()
    facts: dict[str, str] = {}
    recipients: tuple[str, ...] = ()
    """The owners or consumers whom it is for. With none, it takes the default route."""
    table: str | None = None
    run_id: str | None = None

    @classmethod
    def from_message(cls, message: Message) -> "Alert":
        return json.decode(message.event.body, type=cls)

    @property
    def details(self) -> list[str]:
        return [f"{name}: {value}" for name, value in self.facts.items()]

    def to_sink(
        self, sink: str, kind: EventKind = EventKind.ALERT, subject: str | None = None, fingerprint: str | None = None
    ) -> Message:
        short = self._shortened()
        event = Event(
            event_id=self.id,
            kind=kind,
            event_type=self.type,
            occurred_at=self.occurred_at,
            run_id=self.run_id,
            table_name=self.table,
            recipients=", ".join(self.recipients) or None,
            summary=short.title,
            subject=subject,
            fingerprint=fingerprint,
            body=as_json(short),
        )
        return Message(sink, event)

    def routed(self, settings: Events) -> dict[str, "Alert"]:
        """The alert for each sink, with only the recipients whose route leads there."""
        reached: dict[str, list[str]] = {}
        for recipient in dict.fromkeys(self.recipients or ("",)):
            for sink in settings.route(recipient):
                reached.setdefault(sink, []).append(recipient)
        return {sink: replace(self, recipients=tuple(filter(None, names))) for sink, names in reached.items()}

    def _shortened(self) -> "Alert":
        lines = [truncate(line, _LINE_LENGTH) for line in self.lines[:_MAX_LINES]]
        lines += [f"And {len(self.lines) - _MAX_LINES:,} more."] if len(self.lines) > _MAX_LINES else []
        facts = {
            truncate(name, 40): truncate(value, _LINE_LENGTH) for name, value in list(self.facts.items())[:_MAX_FACTS]
        }
        return replace(self, title=truncate(self.title, _TITLE_LENGTH), lines=tuple(lines), facts=facts)


def truncate(text: str, limit: int) -> str:
    """One line of printable text, of at most so many characters."""
    line = " ".join("".join(each if each.isprintable() else " " for each in text[: limit * 2]).split())
    return line if len(line) <= limit else f"{line[: limit - 1]}…"


def facts(pairs: Iterable[tuple[str, object]]) -> dict[str, str]:
    return {name: str(value) for name, value in pairs if value not in (None, "")}
