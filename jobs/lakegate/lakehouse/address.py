from dataclasses import dataclass, field

from lakegate.errors import LakegateError
from lakegate.lakehouse.quoting import identifier


@dataclass(frozen=True)
class Address:
    """Where a table is, or will be: at a path, or under a name in Spark's catalog."""

    path: str | None = None
    parts: tuple[str, ...] = ()
    written: tuple[str, ...] = field(default=(), compare=False)
    """`parts` in the letter case that they were written in, which Fabric's catalog minds."""
    is_read_only: bool = field(default=False, compare=False)

    @property
    def sql(self) -> str:
        return f"delta.{identifier(self.path)}" if self.path else ".".join(map(identifier, self.written or self.parts))

    def require_writable(self) -> None:
        if self.is_read_only:
            raise LakegateError(f"{self} is in a warehouse or a mirrored database, which Spark can only read.")

    def __str__(self) -> str:
        return self.path or ".".join(self.parts)
