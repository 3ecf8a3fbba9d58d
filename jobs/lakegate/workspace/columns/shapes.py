"""The columns of a relation once its inputs' are known, and finding a name among them."""

from msgspec import Struct
from msgspec.structs import replace

from lakegate.workspace.model import Place, Read
from lakegate.workspace.schemas import Column, Removal, Schema

Qualifiers = frozenset[str]


class Field(Struct, frozen=True):
    key: str
    """The name in lower case."""
    column: Column
    qualifiers: Qualifiers = frozenset()
    sure: bool = True
    """False if it may not be there, as after a branch."""
    sides: "tuple[Field, ...]" = ()
    """Of a join's key, the columns that were merged into it."""

    def as_spelled_by(self, qualifier: str) -> "Field":
        own = next((side for side in self.sides if qualifier in side.qualifiers), None)
        return replace(self, column=replace(self.column, name=own.column.name), sides=()) if own else self


class Rest(Struct, frozen=True):
    """Whatever else an input has. If the input is closed that is nothing, but a missing column is still its fault."""

    read: Read | None = None
    closed: bool = False
    qualifiers: Qualifiers = frozenset()
    without: frozenset[str] = frozenset()
    """Dropped since, so not to be expected from it."""
    renamed: tuple[tuple[str, str], ...] = ()
    """New and old names, where the old one was not there to rename."""

    def name_in_input(self, name: str) -> str:
        for new, old in reversed(self.renamed):
            name = old if new == name.lower() else name
        return name


class Match(Struct, frozen=True):
    """Where a name leads: to `fields` if any has it, and otherwise perhaps to `rests`."""

    name: str
    fields: tuple[Field, ...]
    rests: tuple[Rest, ...]
    is_whole: bool
    """A column, and not a path into one."""


class Shape(Struct, frozen=True, eq=False):
    fields: tuple[Field, ...] = ()
    rests: tuple[Rest, ...] = ()
    at: Place | None = None
    removed: tuple[Removal, ...] = ()
    behind: "Shape | None" = None
    """The step before, for a filter or sort that looks back."""

    @property
    def closed(self) -> bool:
        return all(rest.closed for rest in self.rests) and all(field.sure for field in self.fields)

    def under(self, qualifier: str) -> "Shape":
        fields = tuple(field for field in self.fields if qualifier in field.qualifiers)
        return Shape(fields, tuple(rest for rest in self.rests if qualifier in rest.qualifiers), self.at)

    def find(self, parts: tuple[str, ...]) -> Match:
        for index in range(len(parts) - 1):
            qualified = self.under(parts[index].lower())
            if qualified.fields or qualified.rests:
                match = qualified._find(parts[index + 1], index + 2 == len(parts))
                struct = self._find(parts[0], False)
                return struct if struct.fields and not match.fields else match
        return self._find(parts[0], len(parts) == 1)

    def _find(self, name: str, is_whole: bool) -> Match:
        key = name.lower()
        fields = tuple([field for field in self.fields if field.key == key])
        return Match(name, fields, () if fields else tuple(r for r in self.rests if key not in r.without), is_whole)

    def schema(self) -> Schema:
        present = {field.key for field in self.fields}
        return Schema(
            tuple(field.column for field in self.fields if field.sure),
            self.closed,
            self.at,
            tuple(removal for removal in self.removed if removal.name.lower() not in present),
        )


UNKNOWN_SHAPE = Shape(rests=(Rest(),))


def field_of(column: Column, qualifiers: Qualifiers = frozenset(), sure: bool = True) -> Field:
    return Field(column.name.lower(), column, qualifiers, sure)
