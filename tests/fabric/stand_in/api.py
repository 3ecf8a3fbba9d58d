"""Fabric's REST API: workspaces, items, their definitions and schedules, and long-running operations."""

from base64 import b64decode, b64encode

from tests.fabric.stand_in import swagger
from tests.fabric.stand_in.environments import Environments
from tests.fabric.stand_in.jobs import Jobs
from tests.fabric.stand_in.model import ID, WORKSPACE, Item, api_error, new_id, page
from tests.fabric.stand_in.server import Response, Server

_ITEM = f"{WORKSPACE}/items/{ID}"
_SCHEDULES = f"{_ITEM}/jobs/RunNotebook/schedules"
_TIMES = {"createdTimeUtc": "2026-04-27T06:42:22.37", "lastUpdatedTimeUtc": "2026-04-27T06:42:23.1234567"}


class Api(Server):
    def __init__(self, clock, entra):
        super().__init__()
        self.workspaces = {}
        self.items = {}
        self.new_enum_values = []
        self.environments = Environments(self)
        self.jobs = Jobs(self, clock)
        self._entra = entra
        self._operations = {}
        self.routes = (
            ("GET /v1/workspaces", lambda request: page(request, list(self.workspaces.values()))),
            (f"GET {WORKSPACE}", lambda _, workspace: Response(body=self._workspace(workspace))),
            (f"GET {WORKSPACE}/items", self._list_items),
            (f"POST {WORKSPACE}/items", self._create_item),
            (f"GET {WORKSPACE}/lakehouses/{ID}", self._get_lakehouse),
            (f"POST {_ITEM}/getDefinition", self._get_definition),
            (f"POST {_ITEM}/updateDefinition", self._update_definition),
            (f"GET {_SCHEDULES}", lambda request, *where: page(request, list(self.item(*where).schedules.values()))),
            (f"POST {_SCHEDULES}", lambda request, *where: self._save_schedule(request, *where, new_id(), 201)),
            (f"PATCH {_SCHEDULES}/{ID}", self._save_schedule),
            (f"DELETE {_SCHEDULES}/{ID}", self._delete_schedule),
            (f"GET /v1/operations/{ID}", self._operation_state),
            (f"GET /v1/operations/{ID}/result", self._operation_result),
            *self.environments.routes,
            *self.jobs.routes,
        )

    def add_workspace(self, name):
        workspace = {"id": new_id(), "displayName": name, "description": "", "capacityId": new_id()}
        self.workspaces[workspace["id"]] = workspace
        return workspace["id"]

    def add_item(self, workspace_id, item_type, name, source=""):
        if item_type == "Lakehouse":
            self.add_item(workspace_id, "SQLEndpoint", name)
        item = Item(workspace_id, item_type, name, source)
        self.items[item.id] = item
        return item

    def named(self, item_type, name):
        [item] = (item for item in self.items.values() if (item.type, item.name) == (item_type, name))
        return item

    def item(self, workspace_id, item_id):
        if item_id not in self.items or self.items[item_id].workspace_id != workspace_id:
            raise api_error(404, "ItemNotFound")
        return self.items[item_id]

    def operation(self, result=None, error=None):
        """It is running when it is first asked about. Its Location is on another host, as Fabric's can be."""
        operation_id = new_id()
        self._operations[operation_id] = ["Running", "Failed" if error else "Succeeded"], result, error
        elsewhere = f"http://127.0.0.1:9/v1/operations/{operation_id}"
        return Response(202, None, {"Location": elsewhere, "x-ms-operation-id": operation_id, "Retry-After": 20})

    def admit(self, request):
        if not self._entra.accepts(request.bearer, "https://api.fabric.microsoft.com"):
            raise api_error(401, "TokenExpired")
        if request.method == "POST" and "Content-Length" not in request.headers:
            raise api_error(411, "LengthRequired")

    def audit(self, request, response):
        if folder := swagger.specs_folder():
            self.violations += swagger.violations(folder, request, response, self.new_enum_values)

    def _workspace(self, workspace_id):
        if workspace_id not in self.workspaces:
            raise api_error(404, "WorkspaceNotFound")
        return self.workspaces[workspace_id]

    def _list_items(self, request, workspace_id):
        self._workspace(workspace_id)
        items = [item for item in self.items.values() if item.workspace_id == workspace_id]
        return page(request, [item.json for item in items if request.query.get("type") in (None, item.type)])

    def _create_item(self, request, workspace_id):
        body = request.json
        identity = workspace_id, body["type"], body["displayName"]
        if any((item.workspace_id, item.type, item.name) == identity for item in self.items.values()):
            return api_error(400, "ItemDisplayNameAlreadyInUse")
        if "definition" not in body:
            return Response(201, self.add_item(*identity).json)
        return self.operation(self.add_item(*identity, _source_in(body)).json)

    def _get_lakehouse(self, _, *where):
        item = self.item(*where)
        root = f"https://onelake.dfs.fabric.microsoft.com/{item.workspace_id}/{item.id}"
        properties = {"oneLakeFilesPath": f"{root}/Files", "oneLakeTablesPath": f"{root}/Tables"}
        return Response(
            body=item.json | {"properties": properties | ({"defaultSchema": "dbo"} if item.has_schemas else {})}
        )

    def _get_definition(self, _, *where):
        # Fabric does not hand back the bytes that it was given.
        source = self.item(*where).source.replace("\n\n# CELL", "\n\n\n# CELL")
        source += '\n# METADATA ********************\n\n# META {\n# META   "language": "python"\n# META }\n'
        part = {
            "path": "notebook-content.py",
            "payload": b64encode(source.encode()).decode(),
            "payloadType": "InlineBase64",
        }
        return self.operation({"definition": {"parts": [part]}})

    def _update_definition(self, request, *where):
        self.item(*where).source = _source_in(request.json)
        return self.operation()

    def _save_schedule(self, request, workspace_id, item_id, schedule_id, status=200):
        schedules = self.item(workspace_id, item_id).schedules
        if status == 200 and schedule_id not in schedules:
            return api_error(404, "ScheduleNotFound")
        schedules[schedule_id] = {"id": schedule_id, **request.json}
        return Response(status, schedules[schedule_id])

    def _delete_schedule(self, _, workspace_id, item_id, schedule_id):
        del self.item(workspace_id, item_id).schedules[schedule_id]
        return Response()

    def _operation_state(self, _, operation_id):
        statuses, _, error = self._operations[operation_id]
        status = statuses.pop(0) if len(statuses) > 1 else statuses[0]
        body = {"status": status, **_TIMES, "percentComplete": None, "error": error if status == "Failed" else None}
        return Response(body=body, headers={"Retry-After": 20})

    def _operation_result(self, _, operation_id):
        result = self._operations[operation_id][1]
        return Response(body=result) if result else api_error(400, "OperationHasNoResult")


def _source_in(body):
    [part] = body["definition"]["parts"]
    source = b64decode(part["payload"]).decode()
    if part["path"] != "notebook-content.py" or not source.startswith("# Fabric notebook source\n"):
        raise api_error(400, "CorruptedPayload")
    return source
