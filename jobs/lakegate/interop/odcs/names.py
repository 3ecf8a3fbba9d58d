"""Maps the names of tables and columns in an ODCS document to those in a registry."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from lakegate.contracts.contract import Reference
from lakegate.contracts.names import is_folder, name_parts, table_name

IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
"""All that ODCS 3.1 allows on either side of the dot in a reference."""


@dataclass
class OdcsNames:
    """Keys are in lower case, and are the `name`, `physicalName` or `id` of an object or a property."""

    tables: dict[str, str] = field(default_factory=dict)
    columns: dict[str, dict[str, str]] = field(default_factory=dict)
    """By table."""

    def column(self, table: str, name: str) -> str:
        physical = self.columns.get(table, {}).get(name.lower(), name)
        return name if physical.lower() == name.lower() else physical

    def split(self, element: str) -> tuple[str, str] | None:
        """Splits `orders.amount` into a table of this document and a column. Both may hold dots of their own."""
        for end in (len(element), *(dot.start() for dot in reversed(list(re.finditer(r"\.", element[:1000]))))):
            if table := self.tables.get(element[:end].lower()):
                return table, self.column(table, element[end + 1 :])
        return None

    def reference(self, text: str) -> Reference:
        """Resolves one end of a relationship. Raises ValueError."""
        if "#" in text:
            raise ValueError(f"{text} is in another file, which is never fetched. Add `references` by hand")
        steps = text.strip("/").split("/")
        if len(steps) > 1:
            table = self.tables.get(steps[1].lower())
            if steps[0] != "schema" or table is None or len(steps) < 4:
                raise ValueError(f"{text} is not a property in this file")
            return Reference(table, ".".join([self.column(table, steps[3]), *steps[5::2]]))
        if (found := self.split(text)) and found[1]:
            return Reference(*found)
        table, _, column = text.rpartition(".")
        if not table or not column:
            raise ValueError(f"{text!r} should name a table and its column")
        return Reference(table_name(table), column)


def object_names(tables: Iterable[str]) -> dict[str, str]:
    """Gives each table a unique identifier: the last part of its name, unless another table ends in the same."""
    parts = {table: table.split("/") if is_folder(table) else name_parts(table) for table in tables}
    ends = Counter(_identifier(each[-1:]) for each in parts.values())
    # A table that is called by an identifier keeps it, so that no query can mistake another table for it.
    names = {table: table for table in parts if IDENTIFIER.fullmatch(table)}
    taken = set(names)
    for table, each in parts.items():
        if table not in names:
            name = _identifier(each[-1:] if ends[_identifier(each[-1:])] == 1 else each)
            while name in taken:
                name += "_"
            names[table] = name
            taken.add(name)
    return names


def _identifier(parts: list[str]) -> str:
    return re.sub(r"[^a-z0-9_]|^(?=\d)", "_", "_".join(parts).lower())
