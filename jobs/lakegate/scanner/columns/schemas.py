"""The inferred schema of a relation, and how a column name is resolved in it."""

from msgspec import Struct
from msgspec.structs import replace

from lakegate.scanner.model import SourceLine, TableRead
from lakegate.scanner.schemas import ColumnRemoval, KnownColumn, KnownSchema

Qualifiers = frozenset[str]


class OutputField(Struct, frozen=True):
    key: str
    """The name in lower case."""
    column: KnownColumn
    qualifiers: Qualifiers = frozenset()
    certain: bool = True
    """False if it may not be there, as after a branch."""
    sides: "tuple[OutputField, ...]" = ()
    """For a join key, the columns that were merged into it."""

    def as_spelled_by(self, qualifier: str) -> "OutputField":
        own = next((side for side in self.sides if qualifier in side.qualifiers), None)
        return replace(self, column=replace(self.column, name=own.column.name), sides=()) if own else self


class Wildcard(Struct, frozen=True):
    """The columns of an input beyond the known ones. A closed input has none, but a missing column is traced to it."""

    read: TableRead | None = None
    closed: bool = False
    qualifiers: Qualifiers = frozenset()
    without: frozenset[str] = frozenset()
    """Names that were dropped downstream, and so cannot come from this input."""
    renamed: tuple[tuple[str, str], ...] = ()
    """New and old names, where the old one was not there to rename."""
    is_unlikely: bool = False
    """Whether it only stands for a remote chance, such as partition folders that a file's schema does not list."""

    def name_in_input(self, name: str) -> str:
        for new, old in reversed(self.renamed):
            name = old if new == name.lower() else name
        return name


class Resolution(Struct, frozen=True):
    """What a name resolves to: the `fields` that have it, or else the `wildcards` that may supply it."""

    name: str
    fields: tuple[OutputField, ...]
    wildcards: tuple[Wildcard, ...]
    is_whole: bool
    """Whether the name is a whole column, and not a path into a struct."""


class RelationSchema(Struct, frozen=True, eq=False):
    fields: tuple[OutputField, ...] = ()
    wildcards: tuple[Wildcard, ...] = ()
    at: SourceLine | None = None
    removed: tuple[ColumnRemoval, ...] = ()
    behind: "RelationSchema | None" = None
    """The schema before this operation, since a filter or sort may refer to a column that it left out."""

    @property
    def closed(self) -> bool:
        return all(each.closed for each in self.wildcards) and all(field.certain for field in self.fields)

    def leaves_out(self, name: str) -> bool:
        """Whether it lacks the column, but for a remote chance."""
        match = self.find((name,))
        return not match.fields and all(each.closed or each.is_unlikely for each in match.wildcards)

    def under(self, qualifier: str) -> "RelationSchema":
        fields = tuple(field for field in self.fields if qualifier in field.qualifiers)
        return RelationSchema(fields, tuple(each for each in self.wildcards if qualifier in each.qualifiers), self.at)

    def find(self, parts: tuple[str, ...]) -> Resolution:
        for index in range(len(parts) - 1):
            qualified = self.under(parts[index].lower())
            if qualified.fields or qualified.wildcards:
                match = qualified._find(parts[index + 1], index + 2 == len(parts))
                struct = self._find(parts[0], False)
                return struct if struct.fields and not match.fields else match
        return self._find(parts[0], len(parts) == 1)

    def _find(self, name: str, is_whole: bool) -> Resolution:
        key = name.lower()
        fields = tuple([field for field in self.fields if field.key == key])
        return Resolution(
            name, fields, () if fields else tuple(r for r in self.wildcards if key not in r.without), is_whole
        )

    def schema(self) -> KnownSchema:
        present = {field.key for field in self.fields}
        return KnownSchema(
            tuple(field.column for field in self.fields if field.certain),
            self.closed,
            self.at,
            tuple(removal for removal in self.removed if removal.name.lower() not in present),
        )


UNKNOWN_SCHEMA = RelationSchema(wildcards=(Wildcard(),))


def field_of(column: KnownColumn, qualifiers: Qualifiers = frozenset(), certain: bool = True) -> OutputField:
    return OutputField(column.name.lower(), column, qualifiers, certain)
