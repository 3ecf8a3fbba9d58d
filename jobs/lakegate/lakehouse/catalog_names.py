"""Names in Fabric's Spark catalog, which minds letter case and has names of its own for schemas."""

import re
from base64 import b32hexdecode
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from lakegate.contracts import Payload
from lakegate.contracts.files import file_kind
from lakegate.contracts.names import join_parts, name_parts
from lakegate.contracts.yaml_tree import YamlNode, parse_yaml


class QualifiedName(NamedTuple):
    workspace: str
    lakehouse: str
    schema: str
    table: str

    def spellings(self, in_default_lakehouse: bool) -> list[str]:
        """The names by which a notebook can mean this table, the most usual first."""
        qualifiers = [[], [self.lakehouse], [self.workspace, self.lakehouse]][not in_default_lakehouse :]
        endings = [[self.schema, self.table], *([[self.table]] if self.schema == "dbo" else [])]
        return [join_parts([*qualifier, *ending]) for qualifier in qualifiers for ending in endings]


def decode_name(catalogued: str) -> QualifiedName | None:
    """A query plan calls a schema by the base32hex of `default%workspace%lakehouse%schema`, without padding."""
    with suppress(ValueError):
        database, table = name_parts(catalogued)
        decoded = b32hexdecode(database + "=" * (-len(database) % 8), casefold=True).decode()
        if found := re.fullmatch(r"default%(.+)%([^%]+)%([^%]+)", decoded.lower()):
            return QualifiedName(found[1], found[2], found[3], table)
    return None


def as_written(name: str, texts: Iterable[str]) -> tuple[str, ...]:
    """The parts of a canonical name, in the letter case of the first text that has it."""
    parts = name_parts(name)
    dotted = r" *\. *".join(f"`?({re.escape(part)})`?" for part in parts)
    pattern = re.compile(rf"(?<![\w.`]){dotted}(?![\w`])", re.IGNORECASE)
    return next((found.groups() for found in map(pattern.search, texts) if found), tuple(parts))


def contract_texts(payload: Payload) -> list[str]:
    """The registry's table names, and then the values in their contracts, which may name other tables."""
    files = (text for path, text in payload.files.items() if file_kind(path) == "table_registry")
    roots = filter(None, (parse_yaml(text, lambda *_: None) for text in files))
    sections = [root.child("tables") or root for root in roots]
    names = (name for section in sections if isinstance(section.value, dict) for name in section.value)
    return ["\n".join(names), "\n".join(text for section in sections for text in _values(section))]


def _values(node: YamlNode) -> Iterator[str]:
    if isinstance(node.value, str):
        yield node.value
    elif node.value:
        for child in node.value.values() if isinstance(node.value, dict) else node.value:
            yield from _values(child)
