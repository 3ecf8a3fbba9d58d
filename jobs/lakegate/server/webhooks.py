"""The routes that orchestrators and load balancers call."""

from collections.abc import Callable
from typing import Any

from fastapi import FastAPI, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse
from msgspec import structs
from starlette.requests import ClientDisconnect

from lakegate.config.orchestration import Provider
from lakegate.errors import LakegateError
from lakegate.orchestration.errors import InvalidEvent, NotJson, Unauthenticated
from lakegate.orchestration.watcher import Watcher

EVENTS = "/api/v1/orchestration/events"
MAX_BODY_BYTES = 1024 * 1024


class TooLarge(LakegateError):
    def __init__(self) -> None:
        super().__init__(f"An event may have at most {MAX_BODY_BYTES:,} bytes.")


_REFUSALS = {NotJson: 400, Unauthenticated: 401, TooLarge: 413, InvalidEvent: 422}


def mount(app: FastAPI, watcher: Watcher, log: Callable[[str], None]) -> None:
    @app.post(f"{EVENTS}/{{name}}")
    async def receive(name: str, request: Request) -> JSONResponse:
        if name not in tuple(Provider):
            return _answer(404, error="There is no such provider.")
        try:
            payload = await _body(request)
            outcome = await run_in_threadpool(
                watcher.receiver.receive, Provider(name), payload, request.headers, request.query_params
            )
        except LakegateError as error:
            log(f"An event from {name} was not taken. {error}")
            if status := _REFUSALS.get(type(error)):
                return _answer(status, error=str(error))
            # Azure tries again after a 503, but not after a 500.
            return _answer(503, error="The event cannot be taken now. The server's log says why.")
        return _answer(200, **structs.asdict(outcome))

    @app.api_route("/health", methods=["GET", "HEAD"])
    def health() -> JSONResponse:
        found = watcher.health()
        return _answer(503 if found.status == "down" else 200, status=found.status, **structs.asdict(found))


async def _body(request: Request) -> bytes:
    declared = request.headers.get("content-length", "")
    if declared.isdecimal() and int(declared) > MAX_BODY_BYTES:
        raise TooLarge
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_BODY_BYTES:
                raise TooLarge
    except ClientDisconnect:
        raise NotJson("The body was cut short.") from None
    return bytes(body)


def _answer(code: int, /, **fields: Any) -> JSONResponse:
    return JSONResponse({"format": 1, **fields}, code)
