from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass
class Changes:
    """What a deployment changes or, in a dry run, would change."""

    dry_run: bool
    announce: Callable[[str], None]
    progress: Callable[[str], None]
    made: list[str] = field(default_factory=list)

    def make(self, description: str) -> bool:
        """Record a change, and return whether to carry it out."""
        self.made.append(description)
        self.announce(description)
        return not self.dry_run
