"""Airflow's REST API. Version 2 has it at /api/v1, behind a password; version 3 at /api/v2, behind a token."""

from base64 import b64encode
from typing import Any, TypeVar

import msgspec
import requests
from msgspec import Struct
from requests.adapters import HTTPAdapter
from urllib3.exceptions import ReadTimeoutError

from lakegate.config.orchestration import AirflowConnection
from lakegate.fabric.client.errors import NoReply, Refused
from lakegate.fabric.client.http import retrying_session
from lakegate.fabric.client.secrets import Secrets
from lakegate.orchestration.errors import ProviderError

Model = TypeVar("Model")
_VERSION_3, _VERSION_2 = "api/v2", "api/v1"
TIMEOUT_SECONDS = 20
"""Short, and tried twice, since nothing shows that Airflow hangs until the poll has failed."""


class _Login(Struct, frozen=True):
    access_token: str


class AirflowApi:
    def __init__(self, connection: AirflowConnection, secrets: Secrets) -> None:
        self._connection = connection
        self._secrets = secrets
        self._url = connection.url.rstrip("/")
        self._session = retrying_session()
        for adapter in self._session.adapters.values():
            assert isinstance(adapter, HTTPAdapter)
            adapter.max_retries = adapter.max_retries.new(connect=1, read=1)
        self._session.auth = lambda request: request  # Or a .netrc file would replace our header.
        self._prefix: str | None = None
        self._login: str | None = None

    def get(self, path: str, model: type[Model]) -> Model:
        prefix = self._prefix or self._find_prefix()
        response = self._send("GET", f"{prefix}/{path}", self._authorization(prefix))
        if response.status_code in (401, 403) and self._login:  # An expired token is 401, and an invalid one 403.
            self._login = None
            response = self._send("GET", f"{prefix}/{path}", self._authorization(prefix))
        self._prefix = prefix if response.ok else None  # Airflow may have been upgraded.
        return _parse(response, model)

    def _find_prefix(self) -> str:
        for prefix in (_VERSION_3, _VERSION_2):
            token = self._authorization(prefix) if self._connection.token else None
            if self._send("GET", f"{prefix}/version", token).status_code != 404:
                return prefix
        raise ProviderError("No Airflow answers at this url (404). It may be stopped, or the url may be wrong.")

    def _authorization(self, prefix: str) -> str:
        if self._connection.token:
            return f"Bearer {self._secrets.reveal(self._connection.token)}"
        username, password = self._connection.username, self._secrets.reveal(self._connection.password)
        if prefix == _VERSION_2:
            return f"Basic {b64encode(f'{username}:{password}'.encode()).decode()}"
        if self._login is None:
            response = self._send("POST", "auth/token", None, json={"username": username, "password": password})
            self._login = _parse(response, _Login).access_token
        return f"Bearer {self._login}"

    def _send(self, method: str, path: str, authorization: str | None, **body: Any) -> requests.Response:
        headers = {"Authorization": authorization} if authorization else {}
        try:
            return self._session.request(
                method, f"{self._url}/{path}", headers=headers, timeout=TIMEOUT_SECONDS, allow_redirects=False, **body
            )
        except requests.RequestException as error:
            cause = getattr(error.__context__, "reason", error)
            if isinstance(error, requests.Timeout) or isinstance(cause, ReadTimeoutError):
                raise NoReply(f"Airflow did not answer: the request timed out after {TIMEOUT_SECONDS} s.") from None
            raise NoReply(f"Airflow did not answer ({type(error).__name__}).") from None


def _parse(response: requests.Response, model: type[Model]) -> Model:
    if response.status_code >= 300:
        raise Refused(f"Airflow answered with {response.status_code}.", response.status_code, "")
    try:
        return msgspec.json.decode(response.content, type=model)
    except msgspec.DecodeError:
        raise ProviderError("The answer is not that of Airflow's API. Check the url.") from None
