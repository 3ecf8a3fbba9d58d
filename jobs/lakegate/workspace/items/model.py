"""An item, and what reading it yields."""

from enum import StrEnum

from msgspec import Struct

from lakegate.workspace.model import Arguments, Code, Place, TableName, Unresolved


class Kind(StrEnum):
    NOTEBOOK = "notebook"
    PIPELINE = "pipeline"
    SPARK_JOB = "spark-job"
    LAKE_VIEW = "lake-view"
    WAREHOUSE = "warehouse"
    SHORTCUTS = "shortcuts"
    SEMANTIC_MODEL = "semantic-model"
    COPY_JOB = "copy-job"
    DATAFLOW = "dataflow"
    EVENTSTREAM = "eventstream"


class Folder(Struct, frozen=True):
    """A Fabric item's folder, as its `.platform` file or else its name describes it."""

    path: str
    type: str
    """Fabric's name for it, in lower case."""
    name: str
    logical_id: str | None = None

    def file(self, name: str) -> str:
        return f"{self.path}/{name}" if self.path else name


class Item(Struct, frozen=True):
    """One file that says what is read and written. A warehouse or a semantic model has many."""

    path: str
    kind: Kind
    folder: Folder | None = None
    """None for a loose `.ipynb` file."""

    @property
    def name(self) -> str:
        return self.folder.name if self.folder else self.path.rpartition("/")[2].rpartition(".")[0]


class Script(Struct, frozen=True, eq=False):
    """Code, with what its short names are relative to."""

    code: Code
    store: str | None = None
    """The lakehouse or warehouse that it runs in, by name, or by id where the repository does not know the name."""
    is_tsql: bool = False
    """In T-SQL, the first of two parts is always a schema. In Spark it may be a lakehouse."""
    uses_endpoint: bool = False
    """An id in it may be that of a SQL endpoint, which git does not record."""


class Absent(Unresolved, frozen=True):
    """The start of an item that the repository does not have."""


class Launch(Struct, frozen=True):
    """The start of another item."""

    item: Item
    at: Place
    arguments: Arguments = {}
    more_arguments: bool = False


class SchemaShortcut(Struct, frozen=True):
    """Every table of one schema, shown in another lakehouse. Each name's `table` is the schema."""

    name: TableName
    target: TableName


class Reading(Struct, frozen=True, eq=False):
    """What an item does with one set of arguments. Two revisions share it if nothing that it rests on differs."""

    item: Item
    scripts: tuple[Script, ...] = ()
    launches: tuple[Launch, ...] = ()
    schema_shortcuts: tuple[SchemaShortcut, ...] = ()

    @property
    def unresolved(self) -> list[Unresolved]:
        return [gap for script in self.scripts for gap in script.code.unresolved]

    @property
    def foreign_calls(self) -> list[Unresolved]:
        return [call for script in self.scripts for call in script.code.foreign_calls]
