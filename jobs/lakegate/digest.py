import hashlib

from msgspec import json


def digest(*facts: object) -> str:
    """A short name that stands for some facts, and is safe in SQL and as a file's name."""
    return hashlib.sha256(json.encode(facts, order="sorted")).hexdigest()[:24]
