"""The errors of webhooks, polls, bindings and suites."""

from lakegate.errors import LakegateError, UsageError


class Unauthenticated(LakegateError):
    """An event does not prove that it comes from the orchestrator."""


class NotJson(LakegateError):
    """An event's body cannot be read at all."""


class InvalidEvent(LakegateError):
    """An event is JSON, but not what its provider sends."""


class ProviderError(LakegateError):
    """An orchestrator could not be read. The message repeats nothing that the orchestrator said."""


class InvalidBinding(UsageError):
    def __init__(self, field: str, message: str) -> None:
        super().__init__(message)
        self.field = field


class NoVerdict(LakegateError):
    """A suite was started but gave no result. It is not started again."""
