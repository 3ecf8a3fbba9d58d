"""A Fabric item, and the result of scanning it."""

from enum import Enum, StrEnum, auto

from msgspec import Struct

from lakegate.scanner.model import Arguments, CodeSummary, SourceLine, TableRef, Unresolved


class ItemKind(StrEnum):
    NOTEBOOK = "notebook"
    PIPELINE = "pipeline"
    SPARK_JOB = "spark-job"
    LAKE_VIEW = "lake-view"
    WAREHOUSE = "warehouse"
    SHORTCUTS = "shortcuts"
    SEMANTIC_MODEL = "semantic-model"
    REPORT = "report"
    COPY_JOB = "copy-job"
    DATAFLOW = "dataflow"
    EVENTSTREAM = "eventstream"


class ItemFolder(Struct, frozen=True):
    """A Fabric item's folder, as its `.platform` file or else its name describes it."""

    path: str
    type: str
    """Fabric's name for it, in lower case."""
    name: str
    logical_id: str | None = None

    def file(self, name: str) -> str:
        return f"{self.path}/{name}" if self.path else name


class ItemFile(Struct, frozen=True):
    """One file that defines reads and writes. A warehouse or a semantic model has many."""

    path: str
    kind: ItemKind
    folder: ItemFolder | None = None
    """None for a loose `.ipynb` file."""

    @property
    def name(self) -> str:
        return self.folder.name if self.folder else self.path.rpartition("/")[2].rpartition(".")[0]


class Script(Struct, frozen=True, eq=False):
    """A piece of code, with the context that its unqualified table names are resolved in."""

    code: CodeSummary
    store: str | None = None
    """The lakehouse or warehouse that it runs in, by name, or by id where the repository does not know the name."""
    is_tsql: bool = False
    """In T-SQL, the first of two parts is always a schema. In Spark it may be a lakehouse."""
    uses_endpoint: bool = False
    """An id in it may be that of a SQL endpoint, which git does not record."""


class MissingItem(Unresolved, frozen=True):
    """An invocation of an item that is not in the repository."""


class Invocation(Struct, frozen=True):
    """An invocation of another item, with its arguments."""

    item: ItemFile
    at: SourceLine
    arguments: Arguments = {}
    more_arguments: bool = False


class SchemaShortcut(Struct, frozen=True):
    """Every table of one schema, shown in another lakehouse. Each name's `table` is the schema."""

    name: TableRef
    target: TableRef


class Presence(Enum):
    DEFINED = auto()
    ASSUMED = auto()
    """A column that a query's source may have."""
    ABSENT = auto()

    @classmethod
    def of(cls, is_defined: bool) -> "Presence":
        return cls.DEFINED if is_defined else cls.ABSENT


class Reference(Struct, frozen=True):
    """A use, by name, of something other than a stored table or column. The item fails without it."""

    name: str
    """What it is, as a message says it, such as `the field Revenue`."""
    at: SourceLine
    presence: Presence
    detail: str = ""
    """The measure, role or visual that uses it."""


class ItemScan(Struct, frozen=True, eq=False):
    """What an item does with one set of arguments. Two revisions share it if nothing that it depends on differs."""

    item: ItemFile
    scripts: tuple[Script, ...] = ()
    invocations: tuple[Invocation, ...] = ()
    schema_shortcuts: tuple[SchemaShortcut, ...] = ()
    references: tuple[Reference, ...] = ()

    @property
    def unresolved(self) -> list[Unresolved]:
        return [site for script in self.scripts for site in script.code.unresolved]

    @property
    def foreign_calls(self) -> list[Unresolved]:
        return [call for script in self.scripts for call in script.code.foreign_calls]
