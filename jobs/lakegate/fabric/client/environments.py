"""A Fabric Environment: libraries and Spark settings, which are staged and then published."""

from collections.abc import Callable
from functools import partial
from typing import Any
from urllib.parse import quote

import yaml

from lakegate.fabric.client.deadline import Deadline, duration
from lakegate.fabric.client.errors import FabricError, NotFound, OperationFailed
from lakegate.fabric.client.items import Item
from lakegate.fabric.client.rest import FabricApi, Reply

MAX_LIBRARY_BYTES = 100 * 1024 * 1024
_PUBLISH_SECONDS = 45 * 60
_POLL_SECONDS = 20
_BINARY = {"Content-Type": "application/octet-stream"}


class Library(Reply, frozen=True, kw_only=True):
    name: str
    """An uploaded library's file name, or a package's name on the index."""
    library_type: str
    version: str | None = None


class _Property(Reply, frozen=True, kw_only=True):
    key: str
    value: str | None = None


class Compute(Reply, frozen=True, kw_only=True):
    runtime_version: str | None = None
    spark_properties: tuple[_Property, ...] | None = None

    @property
    def properties(self) -> dict[str, str]:
        return {each.key: each.value for each in self.spark_properties or () if each.value is not None}


class SparkEnvironment:
    def __init__(self, api: FabricApi, item: Item) -> None:
        self._api = api
        self._name = item.display_name
        self._path = item.typed_path
        self._still_publishing = f"The Environment {self._name} is still publishing"

    def publish_state(self) -> str | None:
        match self._api.get(self._path, dict):
            case {"properties": {"publishDetails": {"state": str(state)}}}:
                return state
        return None

    def libraries(self, *, staged: bool = False) -> list[Library]:
        try:
            return list(self._api.pages(f"{self._stage(staged)}/libraries?beta=false", Library))
        except NotFound:  # Fabric answers 404 when there are none.
            return []

    def compute(self, *, staged: bool = False) -> Compute:
        return self._api.get(f"{self._stage(staged)}/sparkcompute?beta=false", Compute)

    def upload(self, file_name: str, content: bytes) -> None:
        self._api.request("POST", self._library_path(file_name), data=content, headers=_BINARY)

    def remove(self, library: Library) -> None:
        if library.library_type == "Custom":
            self._api.request("DELETE", self._library_path(library.name))
        else:
            body = {"name": library.name, "version": library.version or ""}
            self._api.request("POST", self._library_path("removeExternalLibrary"), json=body)

    def add_packages(self, requirements: list[str]) -> None:
        """An import replaces the whole environment.yml, so it is read first, to keep what others put there."""
        try:
            exported = yaml.safe_load(self._api.request("GET", self._library_path("exportExternalLibraries")).content)
        except NotFound:
            exported = None
        document: dict[str, Any] = exported or {}
        dependencies = document["dependencies"] = document.get("dependencies") or []
        pip = next((entry for entry in dependencies if isinstance(entry, dict) and "pip" in entry), None)
        if pip is None:
            dependencies.append({"pip": requirements})
        else:
            pip["pip"] = [*(pip["pip"] or ()), *requirements]
        content = yaml.safe_dump(document).encode()
        self._api.request("POST", self._library_path("importExternalLibraries"), data=content, headers=_BINARY)

    def configure(self, runtime: str, properties: dict[str, str]) -> None:
        merged = self.compute(staged=True).properties | properties
        body = {"runtimeVersion": runtime, "sparkProperties": [{"key": key, "value": merged[key]} for key in merged]}
        self._api.request("PATCH", f"{self._path}/staging/sparkcompute?beta=false", json=body)

    def publish(self, progress: Callable[[str], None]) -> None:
        advice = (
            f"The page of the Environment {self._name} has the log. "
            "If the workspace cannot reach a package index, deploy with --upload-dependencies."
        )
        path, still_running = f"{self._path}/staging/publish?beta=false", partial(progress, self._still_publishing)
        try:
            self._api.operate(path, {}, seconds=_PUBLISH_SECONDS, still_running=still_running)
        except OperationFailed as error:
            raise OperationFailed(f"{error}\n{advice}") from None
        # The call may also return at once, and leave the publish running.
        self.wait_while_publishing(progress)
        if (state := self.publish_state()) != "Success":
            raise OperationFailed(f"Publishing ended as {state}.\n{advice}")

    def wait_while_publishing(self, progress: Callable[[str], None]) -> None:
        deadline = Deadline(_PUBLISH_SECONDS)
        while self.publish_state() in ("Waiting", "Running", "Cancelling"):
            if deadline.passed:
                raise FabricError(f"{self._still_publishing} after {duration(deadline.seconds)}.")
            progress(self._still_publishing)
            deadline.pause(_POLL_SECONDS)

    def _stage(self, staged: bool) -> str:
        return f"{self._path}/staging" if staged else self._path

    def _library_path(self, name: str) -> str:
        return f"{self._path}/staging/libraries/{quote(name, safe='')}"
