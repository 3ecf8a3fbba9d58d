"""A notebook's source in Fabric's git format, and reading and replacing it in a workspace."""

import json
import re
from base64 import b64decode, b64encode
from dataclasses import dataclass
from typing import Any

from lakegate.fabric.client.items import Item
from lakegate.fabric.client.rest import FabricApi, Reply, parse

CONTENT_FILE = "notebook-content.py"
_META_BLOCK = re.compile(r"(^# META .*\n)+", re.MULTILINE)


@dataclass(frozen=True)
class NotebookSource:
    text: str

    @property
    def metadata(self) -> dict[str, Any]:
        """The first block of metadata, which describes the whole notebook."""
        block = _META_BLOCK.search(self.text)
        return dict(json.loads(block[0].replace("# META ", ""))) if block else {}

    @property
    def code(self) -> list[str]:
        """The lines of code, without the metadata and blank lines, which Fabric rewrites whenever it saves."""
        return [line.rstrip() for line in self.text.splitlines() if line.strip() and not line.startswith("# META")]

    @property
    def attached_ids(self) -> tuple[str | None, str | None]:
        """The ids of the attached Environment and of the default lakehouse."""
        attached = self.metadata.get("dependencies") or {}
        environment, lakehouse = attached.get("environment") or {}, attached.get("lakehouse") or {}
        return environment.get("environmentId"), lakehouse.get("default_lakehouse")

    def attached_to(self, environment: Item, lakehouse: Item) -> "NotebookSource":
        dependencies = {
            "environment": {"environmentId": environment.id, "workspaceId": environment.workspace_id},
            "lakehouse": {
                "default_lakehouse": lakehouse.id,
                "default_lakehouse_name": lakehouse.display_name,
                "default_lakehouse_workspace_id": lakehouse.workspace_id,
            },
        }
        lines = json.dumps(self.metadata | {"dependencies": dependencies}, indent=2).splitlines()
        block = "".join(f"# META {line}\n" for line in lines)
        return NotebookSource(_META_BLOCK.sub(lambda _: block, self.text, count=1))

    def definition(self) -> dict[str, Any]:
        part = {"path": CONTENT_FILE, "payload": b64encode(self.text.encode()).decode(), "payloadType": "InlineBase64"}
        return {"format": "fabricGitSource", "parts": [part]}


class _Part(Reply, frozen=True, kw_only=True):
    path: str
    payload: str


class _Parts(Reply, frozen=True, kw_only=True):
    parts: tuple[_Part, ...]


class _Definition(Reply, frozen=True, kw_only=True):
    definition: _Parts


def read_notebook(api: FabricApi, notebook: Item) -> NotebookSource:
    """The source is empty if the notebook is not in Python."""
    parts = parse(api.operate(f"{notebook.path}/getDefinition", {}, has_result=True), _Definition).definition.parts
    payload = next((part.payload for part in parts if part.path == CONTENT_FILE), "")
    return NotebookSource(b64decode(payload).decode("utf-8-sig").replace("\r\n", "\n"))


def replace_notebook(api: FabricApi, notebook: Item, source: NotebookSource) -> None:
    api.operate(f"{notebook.path}/updateDefinition", {"definition": source.definition()})
