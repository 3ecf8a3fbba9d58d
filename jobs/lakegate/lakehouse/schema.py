"""A table's columns, and what a column name in a contract means in it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from lakegate.contracts.datatypes import DataType, type_from_spark
from lakegate.errors import LakegateError
from lakegate.lakehouse.quoting import identifier
from lakegate.wording import did_you_mean

RESERVED_PREFIX = "_lakegate_"


class MissingColumn(LakegateError):
    pass


class SchemaField(NamedTuple):
    path: tuple[str, ...]
    type: DataType

    @property
    def name(self) -> str:
        return ".".join(self.path)

    @property
    def sql(self) -> str:
        return ".".join(map(identifier, self.path))


class TableSchema:
    def __init__(self, columns: Mapping[str, DataType]) -> None:
        self.columns = dict(columns)
        self._fields = {name.lower(): SchemaField((name,), data_type) for name, data_type in columns.items()}
        # Breadth first, so that a whole column called `a.b` wins over the field `b` of a struct `a`.
        level = list(self._fields.values())
        while level := [child for field in level for child in _struct_fields(field)]:
            for field in level:
                self._fields.setdefault(field.name.lower(), field)

    @classmethod
    def from_spark(cls, schema: Any) -> "TableSchema":
        return cls(dict(type_from_spark(schema.jsonValue()).children))

    def find(self, name: str) -> SchemaField | None:
        return self._fields.get(name.lower()) or self._fields.get(name.lower().replace("`", ""))

    def field(self, name: str, table: str = "The table") -> SchemaField:
        if (field := self.find(name)) is None:
            names = (field.name for field in self._fields.values())
            raise MissingColumn(f"{table} has no column {name}.{did_you_mean(name, names)}")
        return field

    def type_of(self, name: str) -> DataType | None:
        """The type of a whole column, in any letter case."""
        field = self._fields.get(name.lower())
        return field.type if field and len(field.path) == 1 else None

    def without_reserved(self) -> "TableSchema":
        own = {name: each for name, each in self.columns.items() if not name.lower().startswith(RESERVED_PREFIX)}
        return TableSchema(own)


class TableView(NamedTuple):
    """A view, and its columns."""

    view: str
    schema: TableSchema


def _struct_fields(field: SchemaField) -> list[SchemaField]:
    children = field.type.children if field.type.name == "struct" else ()
    return [SchemaField((*field.path, name), child) for name, child in children]
