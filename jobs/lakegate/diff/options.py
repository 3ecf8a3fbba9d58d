"""What a diff is asked to compare, and how."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from lakegate.contracts import Metadata
from lakegate.errors import UsageError
from lakegate.lakehouse.lakehouse import Lakehouse
from lakegate.publishing.local_frames import require_table


class Source(NamedTuple):
    """Where one side's tables are."""

    metadata: Metadata
    lakehouse: Lakehouse
    env: str | None
    version: int | None = None


@dataclass(frozen=True, kw_only=True)
class DiffOptions:
    base: Source
    head: Source
    df: Any = None
    """If given, it is the head."""
    where: str | None = None
    key: tuple[str, ...] | None = None
    """None means the contract's."""
    ignore: tuple[str, ...] = ()
    show_values: bool = False
    changed_at: datetime | None = None
    """When the code that builds the head was last changed."""

    def __post_init__(self) -> None:
        versions = [each for each in (self.base.version, self.head.version) if each is not None]
        if not all(type(each) is int and each >= 0 for each in versions):
            raise UsageError("A Delta version is a whole number, from 0 up.")
        if self.df is not None:
            require_table(self.df)
            if self.head.version is not None:
                raise UsageError("df is the head, so head_version cannot be given with it.")
        elif not self.compares_environments and self.base.version is None:
            raise UsageError("Say what to compare: base_env=, base_version= or df=.")

    @property
    def is_for_one_table(self) -> bool:
        return any(each is not None for each in (self.df, self.base.version, self.head.version))

    @property
    def compares_environments(self) -> bool:
        return self.df is None and self.base.lakehouse is not self.head.lakehouse
