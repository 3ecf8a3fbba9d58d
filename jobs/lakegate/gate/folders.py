"""The notebook and pipeline folders that the metadata names."""

from pathlib import PurePosixPath

from lakegate.contracts import Metadata


def governed_folders(metadata: Metadata) -> dict[str, tuple[str, str, str]]:
    """Returns the key path at which each folder is listed, by the folder's path in lower case."""
    return {
        str(folder_path(written)).lower(): ("subset", key, written)
        for key in ("notebooks", "pipelines")
        for written in getattr(metadata.subset, key, ())
    }


def folder_path(written: str) -> PurePosixPath:
    return PurePosixPath(written.replace("\\", "/").strip("/"))
