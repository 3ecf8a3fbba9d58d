import hashlib

from msgspec import json


def digest(*facts: object) -> str:
    """Returns a short hash of the arguments, which is safe to use in SQL and as a file name."""
    return hashlib.sha256(json.encode(facts, order="sorted")).hexdigest()[:24]
