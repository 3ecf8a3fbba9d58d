"""Files in OneLake, through its DFS API. They are named by abfss URL, as Spark names them."""

import re
from collections.abc import Iterator
from datetime import datetime
from email.utils import parsedate_to_datetime
from typing import NamedTuple
from urllib.parse import quote

from lakegate.errors import UsageError
from lakegate.fabric.client.errors import NotFound
from lakegate.fabric.client.hosts import onelake_api_url
from lakegate.fabric.client.http import NEEDS_ROLE, Service
from lakegate.fabric.client.rest import Reply, parse
from lakegate.fabric.client.tokens import STORAGE, Tokens

_URL = re.compile(r"abfss://([^@/]+)@[\w.-]*onelake\.dfs\.fabric\.microsoft\.com/(.+?)/*")
_REMEDY = f'{NEEDS_ROLE} The tenant must allow "Users can access data stored in OneLake with apps external to Fabric".'
_CHUNK_BYTES = 4 * 1024 * 1024


class FileEntry(NamedTuple):
    name: str
    is_folder: bool
    modified: datetime


class _Path(Reply, frozen=True, kw_only=True):
    name: str
    last_modified: str
    is_directory: str | bool = False


class _PathList(Reply, frozen=True, kw_only=True):
    paths: list[_Path]


class OneLake:
    def __init__(self, tokens: Tokens) -> None:
        self._service = Service("OneLake", onelake_api_url(), STORAGE, tokens, {401: _REMEDY, 403: _REMEDY})

    def read(self, url: str) -> bytes | None:
        try:
            return self._service.request("GET", _api_path(url)).content
        except NotFound:
            return None

    def write(self, url: str, data: bytes) -> None:
        """Creates or replaces the file. It is there, and empty, until the last call."""
        path = _api_path(url)
        self._service.request("PUT", f"{path}?resource=file")
        for position in range(0, len(data), _CHUNK_BYTES):
            chunk = data[position : position + _CHUNK_BYTES]
            self._service.request("PATCH", f"{path}?action=append&position={position}", data=chunk)
        self._service.request("PATCH", f"{path}?action=flush&position={len(data)}")

    def delete(self, url: str) -> None:
        self._service.request("DELETE", _api_path(url))

    def entries(self, url: str) -> Iterator[FileEntry]:
        """What is directly in a folder. A missing folder has nothing."""
        workspace, folder = _split(url)
        query = {"resource": "filesystem", "recursive": "false", "directory": folder}
        while True:
            try:
                response = self._service.request("GET", quote(workspace), params=query)
            except NotFound:
                return
            for path in parse(response, _PathList).paths:
                is_folder = path.is_directory in (True, "true")
                yield FileEntry(path.name.rpartition("/")[2], is_folder, parsedate_to_datetime(path.last_modified))
            if not (continuation := response.headers.get("x-ms-continuation")):
                return
            query["continuation"] = continuation


def _split(url: str) -> tuple[str, str]:
    if not (match := _URL.fullmatch(url)):
        raise UsageError(f"{url} is not in OneLake: abfss://WORKSPACE@onelake.dfs.fabric.microsoft.com/ITEM/...")
    return match[1], match[2]


def _api_path(url: str) -> str:
    return quote("/".join(_split(url)))
