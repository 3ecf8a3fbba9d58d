"""Locates the example project that ships with Lakegate."""

from pathlib import Path


def bundled_root() -> Path:
    """Returns the folder that holds the example's `contracts/` and `notebooks/`, in the wheel or in a checkout."""
    package = Path(__file__).parent
    return package / "example" if (package / "example").is_dir() else package.parents[1]
