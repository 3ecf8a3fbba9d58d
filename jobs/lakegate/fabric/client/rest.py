"""The conventions of Fabric's REST API: typed replies, pages and long-running operations."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar
from urllib.parse import quote

import msgspec
import requests
from msgspec import Struct

from lakegate.fabric.client.deadline import Deadline, duration
from lakegate.fabric.client.errors import FabricError, OperationFailed
from lakegate.fabric.client.hosts import fabric_api_url
from lakegate.fabric.client.http import NEEDS_ROLE, Service, retry_after
from lakegate.fabric.client.tokens import FABRIC, Tokens

Model = TypeVar("Model")
_OPERATION_SECONDS = 15 * 60
_REMEDIES = {
    401: 'A service principal needs the tenant setting "Service principals can call Fabric public APIs".',
    403: NEEDS_ROLE,
}


class Reply(Struct, frozen=True, kw_only=True, rename="camel"):
    """The fields that we use of something that Fabric sends. Enums stay text, since any of them may grow."""


class Failure(Reply, frozen=True, kw_only=True):
    error_code: str | None = None
    message: str | None = None
    more_details: tuple["Failure", ...] | None = None


class _Operation(Reply, frozen=True, kw_only=True):
    status: str
    error: Failure | None = None


class _FabricPage(Reply, frozen=True, kw_only=True):
    value: list[Any] | None = None
    libraries: list[Any] | None = None
    continuation_token: str | None = None


class FabricApi(Service):
    def __init__(self, tokens: Tokens) -> None:
        super().__init__("Fabric", fabric_api_url(), FABRIC, tokens, _REMEDIES)

    def get(self, path: str, model: type[Model]) -> Model:
        return parse(self.request("GET", path), model)

    def pages(self, path: str, model: type[Model]) -> Iterator[Model]:
        """Every entry of a list, through all its pages."""
        seen: set[str] = set()
        query = ""
        while True:
            page = self.get(path + query, _FabricPage)
            yield from (_convert(entry, model) for entry in page.value or page.libraries or ())
            token = page.continuation_token
            if not token or token == "null":  # Microsoft's own examples end a list with that word.
                return
            if token in seen:
                raise FabricError(f"Fabric keeps sending the same page of {path}.")
            seen.add(token)
            # A token may come percent-encoded already.
            query = f"{'&' if '?' in path else '?'}continuationToken={quote(token, safe='%')}"

    def operate(
        self,
        path: str,
        body: dict[str, Any],
        *,
        has_result: bool = False,
        seconds: float = _OPERATION_SECONDS,
        still_running: Callable[[], None] = lambda: None,
    ) -> requests.Response:
        """POST, and if Fabric answers with a long-running operation, wait for it."""
        response = self.request("POST", path, json=body or None)
        if response.status_code != 202:
            return response
        # The Location header can name another host, which must not get the token.
        operation = f"operations/{quote(response.headers.get('x-ms-operation-id', ''), safe='')}"
        deadline = Deadline(seconds)
        while not deadline.passed:
            deadline.pause(retry_after(response, 5))
            response = self.request("GET", operation)
            state = parse(response, _Operation)
            if state.status == "Succeeded":
                return self.request("GET", f"{operation}/result") if has_result else response
            if state.status == "Failed":
                reason = f"{state.error.error_code}: {state.error.message}" if state.error else "It gave no reason."
                raise OperationFailed(f"Fabric could not finish POST {path}. {reason}")
            still_running()
        raise FabricError(f"Fabric had not finished POST {path} after {duration(seconds)}.")


def parse(response: requests.Response, model: type[Model]) -> Model:
    try:
        return _convert(response.json(), model)
    except requests.JSONDecodeError:
        raise FabricError(f"The reply to {response.request.path_url} is not JSON.") from None


def _convert(fields: Any, model: type[Model]) -> Model:
    try:
        return msgspec.convert(fields, model)
    except msgspec.ValidationError as error:
        raise FabricError(f"A reply from Fabric is not as its API describes: {error}.") from None
