"""What the stand-in's workspaces hold, and the shapes that all of its routes share."""

from base64 import b64decode, b64encode
from dataclasses import dataclass, field
from urllib.parse import quote
from uuid import uuid4

from tests.fabric.stand_in.server import Response

PAGE_SIZE = 2
ID = "([0-9a-f-]{36})"
WORKSPACE = f"/v1/workspaces/{ID}"


def new_id():
    return str(uuid4())


def api_error(status, code, **headers):
    body = {"requestId": new_id(), "errorCode": code, "message": f"{code}."}
    return Response(status, body, {name.replace("_", "-"): value for name, value in headers.items()})


def page(request, entries, key="value"):
    """As in Microsoft's example, the token is percent-encoded already. Encoded twice, it is not understood."""
    start = int(b64decode(request.query.get("continuationToken", "MCww"), validate=True).split(b",")[0])
    body = {key: entries[start : start + PAGE_SIZE]}
    if entries[start + PAGE_SIZE :]:
        token = quote(b64encode(f"{start + PAGE_SIZE},10000".encode()))
        body |= {"continuationToken": token, "continuationUri": f"http://127.0.0.1:9/?continuationToken={token}"}
    return Response(body=body)


@dataclass
class Stage:
    """An Environment's staged or published contents."""

    files: dict = field(default_factory=dict)
    environment_yml: bytes = b""
    runtime: str = "2.0"
    properties: dict = field(default_factory=dict)


@dataclass
class Item:
    workspace_id: str
    type: str
    name: str
    source: str = ""
    id: str = field(default_factory=new_id)
    has_schemas: bool = False
    schedules: dict = field(default_factory=dict)
    staged: Stage = field(default_factory=Stage)
    published: Stage = field(default_factory=Stage)
    publish_states: list = field(default_factory=lambda: ["Success"])
    """Each read of the Environment takes the first, until only one is left."""

    @property
    def json(self):
        return {"id": self.id, "type": self.type, "displayName": self.name, "workspaceId": self.workspace_id}

    @property
    def url(self):
        return f"abfss://{self.workspace_id}@onelake.dfs.fabric.microsoft.com/{self.id}"
