from lakegate.errors import LakegateError


class FabricError(LakegateError):
    """Something could not be done in Fabric or OneLake."""


class SignInFailed(FabricError):
    """No access token could be obtained."""


class SecretUnavailable(FabricError):
    """A secret that the settings name is not set, or could not be read."""


class NoReply(FabricError):
    """A request went unanswered. It may have been carried out all the same."""


class OperationFailed(FabricError):
    """A long-running operation in Fabric failed."""


class Refused(FabricError):
    """A request was answered with an error. Branch on `status` and `code`, never on the message."""

    def __init__(self, message: str, status: int, code: str) -> None:
        super().__init__(message)
        self.status = status
        self.code = code


class NotFound(Refused):
    """There is no such workspace, item or file, or this identity may not see it."""

    def __init__(self, message: str, code: str = "NotFound") -> None:
        super().__init__(message, 404, code)
