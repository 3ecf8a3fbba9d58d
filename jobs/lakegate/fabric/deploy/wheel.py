"""The wheel to deploy: a file that was named, or the installed Lakegate packed up again."""

import hashlib
from base64 import urlsafe_b64encode
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import distribution
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

import lakegate
from lakegate.errors import UsageError
from lakegate.fabric.client.environments import MAX_LIBRARY_BYTES
from lakegate.version import __version__

_WHEEL_FILE = "Wheel-Version: 1.0\nGenerator: lakegate\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


@dataclass(frozen=True)
class Wheel:
    file_name: str
    content: bytes = field(repr=False)

    @property
    def version(self) -> str:
        return self.file_name.split("-")[1]

    @property
    def digest(self) -> str:
        """A hash of the files inside, since the same files can be zipped to different bytes."""
        with ZipFile(BytesIO(self.content)) as archive:
            record = _record({name: archive.read(name) for name in sorted(archive.namelist())})
        return hashlib.sha256(record.encode()).hexdigest()


def read_wheel(path: Path) -> Wheel:
    if path.stat().st_size > MAX_LIBRARY_BYTES:
        raise UsageError(f"Fabric takes libraries of up to {MAX_LIBRARY_BYTES // 2**20} MB, and {path.name} is larger.")
    return Wheel(path.name, path.read_bytes())


def lakegate_wheel(path: Path | None) -> Wheel:
    if path is None:
        return _repacked()
    wheel = read_wheel(path)
    try:
        with ZipFile(BytesIO(wheel.content)) as archive:
            if path.match("lakegate-*-*.whl") and "lakegate/runner.py" in archive.namelist() and not archive.testzip():
                return wheel
    except BadZipFile:
        pass
    raise UsageError(f"{path} is not a Lakegate wheel, such as lakegate-{__version__}-py3-none-any.whl.")


@cache
def _repacked() -> Wheel:
    """pip does not keep the wheel that it installed, and a checkout has none. The example is of no use in Fabric."""
    package = Path(lakegate.__file__).parent
    paths = {path.relative_to(package).as_posix(): path for path in package.rglob("*") if path.is_file()}
    files = {
        f"lakegate/{name}": paths[name].read_bytes()
        for name in sorted(paths)
        if not name.startswith("example/") and "__pycache__" not in name and "/." not in f"/{name}"
    }
    info = f"lakegate-{__version__}.dist-info"
    files[f"{info}/METADATA"] = _core_metadata().encode()
    files[f"{info}/WHEEL"] = _WHEEL_FILE.encode()
    files[f"{info}/RECORD"] = f"{_record(files)}{info}/RECORD,,\n".encode()
    buffer = BytesIO()
    with ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            entry = ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, content, ZIP_DEFLATED)
    return Wheel(f"lakegate-{__version__}-py3-none-any.whl", buffer.getvalue())


def _core_metadata() -> str:
    """Only what an installer reads, so that a change to the README costs no publish."""
    installed = distribution("lakegate").metadata
    keys = ("Requires-Python", "Requires-Dist", "Provides-Extra")
    lines = [f"{key}: {value}\n" for key in keys for value in installed.get_all(key, [])]
    return "".join([f"Metadata-Version: 2.1\nName: lakegate\nVersion: {__version__}\n", *lines])


def _record(files: dict[str, bytes]) -> str:
    return "".join(
        f"{name},sha256={urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip('=')},{len(content)}\n"
        for name, content in files.items()
    )
