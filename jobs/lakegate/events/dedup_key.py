"""The keys by which an alert or a notice is sent to each sink only once."""

from collections.abc import Mapping

LastFingerprints = Mapping[tuple[str, str], str | None]
"""By subject and sink, the fingerprint of the newest alert or notice. That of a recovery is None."""


def dedup_key(env: str | None, *parts: str) -> str:
    """The key includes the environment, because environments may share their evidence."""
    return " ".join((env or "-", *parts))
