"""The calls of OneLake's Blob API that deltalake makes: List Blobs, Get Blob, Put Blob and Blob Batch."""

import re
from email.utils import formatdate
from xml.sax.saxutils import escape

from tests.fabric.stand_in.server import Response


class Blobs:
    def __init__(self, root):
        self._root = root

    def respond(self, request):
        match request.query.get("comp"), request.method:
            case "list", _:
                return self._list(request)
            case "batch", _:
                message = "Either WorkspaceId or ArtifactId are missing in the request"
                return Response(400, {"error": {"code": "BadRequest", "message": message}})
            case None, "PUT":
                return self._put(request, self._file(request))
        return self._get(request, self._file(request))

    def _file(self, request):
        return self._root / request.path.split("/", 2)[2]

    def _list(self, request):
        prefix = request.query["prefix"]
        files = {path.relative_to(self._root).as_posix(): path.stat() for path in (self._root / prefix).glob("*")}
        blobs = "".join(
            f"<Blob><Name>{escape(name)}</Name><Properties><Content-Length>{file.st_size}</Content-Length>"
            f"<Last-Modified>{formatdate(file.st_mtime, usegmt=True)}</Last-Modified><Etag>0x1</Etag>"
            "<Content-Type>application/octet-stream</Content-Type></Properties></Blob>"
            for name, file in sorted(files.items())
            if name >= request.query.get("startFrom", "")
        )
        listing = f"<Prefix>{escape(prefix)}</Prefix><Blobs>{blobs}</Blobs><NextMarker/>"
        return Response(body=f"<EnumerationResults>{listing}</EnumerationResults>".encode())

    def _get(self, request, file):
        if not file.is_file():
            return Response(404, headers={"x-ms-error-code": "BlobNotFound"})
        content = file.read_bytes()
        headers = {"ETag": '"0x1"', "Last-Modified": formatdate(file.stat().st_mtime, usegmt=True)}
        if not (asked := re.fullmatch(r"bytes=(\d+)-(\d+)", request.headers.get("Range", ""))):
            return Response(200, content, headers)
        first, last = int(asked[1]), min(int(asked[2]), len(content) - 1)
        headers["Content-Range"] = f"bytes {first}-{last}/{len(content)}"
        return Response(206, content[first : last + 1], headers)

    def _put(self, request, file):
        if file.exists() and request.headers.get("If-None-Match") == "*":
            return Response(409, headers={"x-ms-error-code": "BlobAlreadyExists"})
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(request.body)
        return Response(201, headers={"ETag": '"0x1"'})
