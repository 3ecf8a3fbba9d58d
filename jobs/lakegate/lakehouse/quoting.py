"""Names and text as Spark SQL. Every string that is not Lakegate's own goes through here."""

from collections.abc import Iterable
from datetime import datetime


def identifier(name: str) -> str:
    return f"`{name.replace('`', '``')}`"


def literal(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


def matches(text: str, pattern: str) -> str:
    return f"{text} RLIKE {literal(pattern)}"


def timestamp(moment: datetime) -> str:
    """Without a zone, it is in the session's."""
    return f"CAST('{moment.isoformat()}' AS TIMESTAMP)"


def identifiers(names: Iterable[str]) -> str:
    return ", ".join(map(identifier, names))


def all_of(conditions: Iterable[str | None]) -> str:
    return " AND ".join(f"({condition})" for condition in conditions if condition) or "true"


def any_of(conditions: Iterable[str | None]) -> str:
    return " OR ".join(f"({condition})" for condition in conditions if condition) or "false"
