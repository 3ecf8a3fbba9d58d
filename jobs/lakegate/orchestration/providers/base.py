"""The interface that each orchestrator implements: parsing its webhook events, and polling its API."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Generic, TypeVar

import msgspec

from lakegate.config.orchestration import ConnectionSettings
from lakegate.fabric.client.secrets import Secrets
from lakegate.fabric.client.tokens import Tokens
from lakegate.orchestration.errors import InvalidEvent, NotJson
from lakegate.orchestration.model import RunUpdate, TruncatedHistory, WebhookEvent

Settings = TypeVar("Settings", bound=ConnectionSettings)
Model = TypeVar("Model")


@dataclass(frozen=True)
class Credentials:
    secrets: Secrets
    sign_in: Callable[[], Tokens]
    """Signs in to Azure. It is called on first use, so a server that does not use Azure never signs in."""


class OrchestrationProvider(ABC, Generic[Settings]):
    """An instance reads one connection, and retries as its service asks. Events need no connection."""

    def __init__(self, connection: Settings, credentials: Credentials) -> None:
        self.connection = connection
        self.credentials = credentials

    @staticmethod
    @abstractmethod
    def is_authentic(payload: bytes, headers: Mapping[str, str], query: Mapping[str, str], secret: str) -> bool:
        """Whether the sender knew `secret`. Headers are in lower case."""

    @staticmethod
    @abstractmethod
    def parse_event(payload: bytes, headers: Mapping[str, str]) -> WebhookEvent:
        """Raises `NotJson` or `InvalidEvent`."""

    @abstractmethod
    def fetch_run_detail(self, pipeline: str, run_id: str) -> RunUpdate | None:
        """None while the orchestrator has no information on the run."""

    @abstractmethod
    def list_recent_runs(self, since: datetime) -> Iterator[RunUpdate | TruncatedHistory]:
        """Every run that has changed since then, through all pages. Others may come too, and some twice.

        If some may be lost, that comes before the runs of their pipeline.
        """

    def missing_pipelines(self, names: Collection[str]) -> list[str]:
        """Those that do not exist, if the orchestrator can tell."""
        return []

    @property
    def name(self) -> str | None:
        """What this orchestrator's events give as their `sender`."""
        return None


def decode_event(payload: bytes, model: type[Model]) -> Model:
    try:
        fields = json.loads(payload)
    except (ValueError, RecursionError):
        raise NotJson("The body is not JSON.") from None
    try:
        return msgspec.convert(fields, model)
    except msgspec.ValidationError as error:
        raise InvalidEvent(f"{error}.") from None
    except UnicodeError:
        raise InvalidEvent("The body holds text that is not Unicode.") from None
