"""OneLake's DFS and Blob APIs over a folder, in which each item has a folder named for its id."""

from email.utils import formatdate

from tests.fabric.stand_in.blobs import Blobs
from tests.fabric.stand_in.server import Response, Server

_FILE = r"/([^/]+)/([^/]+)/(.+)"
PAGE_SIZE = 2


def storage_error(status, code):
    return Response(status, {"error": {"code": code, "message": f"{code}."}}, {"x-ms-error-code": code})


class OneLake(Server):
    def __init__(self, entra, api, root):
        super().__init__()
        self.root = root
        self._entra = entra
        self._api = api
        self._unflushed = {}
        self._blobs = Blobs(root)
        self.routes = (
            (f"PUT {_FILE}", self._create),
            (f"PATCH {_FILE}", self._append_or_flush),
            (f"GET {_FILE}", lambda _, *where: Response(body=self._existing(*where).read_bytes())),
            (f"DELETE {_FILE}", self._delete),
            (r"GET /([^/]+)", self._list),
        )

    def local(self, url):
        """The file that an abfss URL means."""
        return self.root / url.split("/", 3)[3]

    def put(self, url, content):
        self.local(url).parent.mkdir(parents=True, exist_ok=True)
        self.local(url).write_bytes(content)

    def admit(self, request):
        if not self._entra.accepts(request.bearer, "https://storage.azure.com"):
            raise storage_error(401, "Unauthorized")

    def _route(self, request):
        """deltalake speaks the Blob API, and is told apart by its user agent."""
        if "object_store" not in request.headers.get("User-Agent", ""):
            return super()._route(request)
        try:
            self.admit(request)
        except Response as refusal:
            return refusal
        return self._blobs.respond(request)

    def _path(self, workspace, item, path):
        if item not in self._api.items or self._api.items[item].workspace_id != workspace:
            raise storage_error(404, "ArtifactNotFound")
        return self.root / item / path

    def _existing(self, *where):
        if not self._path(*where).exists():
            raise storage_error(404, "PathNotFound")
        return self._path(*where)

    def _create(self, request, workspace, item, path):
        file = self._path(workspace, item, path)
        if request.query != {"resource": "file"} or not path.startswith("Files/"):
            return storage_error(400, "OperationNotAllowedOnThePath")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(b"")
        self._unflushed[file] = {}
        return Response(201)

    def _append_or_flush(self, request, *where):
        file, position = self._existing(*where), int(request.query["position"])
        chunks = self._unflushed[file]
        if request.query["action"] == "append":
            chunks[position] = request.body
            return Response(202)
        content = b""
        while chunks.get(len(content)):
            content += chunks[len(content)]
        if len(content) != position:
            return storage_error(400, "InvalidFlushPosition")
        file.write_bytes(content)
        return Response()

    def _delete(self, _, *where):
        self._existing(*where).unlink()
        return Response()

    def _list(self, request, workspace):
        assert (request.query["resource"], request.query["recursive"]) == ("filesystem", "false")
        children = sorted(self._existing(workspace, *request.query["directory"].split("/", 1)).iterdir())
        start = int(request.query.get("continuation", 0))
        paths = [
            {
                "name": child.relative_to(self.root).as_posix(),
                "contentLength": str(child.stat().st_size),
                "lastModified": formatdate(child.stat().st_mtime, usegmt=True),
                **({"isDirectory": "true"} if child.is_dir() else {}),
            }
            for child in children[start : start + PAGE_SIZE]
        ]
        more = {"x-ms-continuation": start + PAGE_SIZE} if children[start + PAGE_SIZE :] else {}
        return Response(body={"paths": paths}, headers=more)
