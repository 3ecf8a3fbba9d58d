"""The items that are code: notebooks, Spark job definitions, lake views and a warehouse's SQL files."""

import shlex
from contextlib import suppress

from msgspec.structs import replace

from lakegate.workspace import Notebook, parse_notebook, read_notebook, read_python, read_sql
from lakegate.workspace.items.catalog import Catalog
from lakegate.workspace.items.files import file_name
from lakegate.workspace.items.located_json import Json, Unreadable, parse_object
from lakegate.workspace.items.lookups import Lookups
from lakegate.workspace.items.model import Item, Launch, Reading, Script
from lakegate.workspace.items.transfers import not_in_repository
from lakegate.workspace.model import UNKNOWN, Code, WriteKind

COMMAND_LINE = "commandLineArguments"
DEFAULT_LAKEHOUSE = "defaultLakehouseArtifactId"


def read_notebook_item(launch: Launch, lookups: Lookups) -> Reading:
    item = launch.item
    if item.path.lower().endswith((".scala", ".r")):
        raise Unreadable("only Python and SQL are read")

    def parsed(path: str) -> Notebook:
        return lookups.parse(parse_notebook, path, lookups.text(path))

    def find_notebook(name: str) -> Notebook | None:
        with suppress(Unreadable):
            return parsed(found.path) if (found := lookups.ask(Catalog.notebook_named, name, item.path)) else None
        return None

    notebook = parsed(item.path)
    code = read_notebook(notebook, launch.arguments, find_notebook=find_notebook, more_arguments=launch.more_arguments)
    return with_launches(item, Script(code, _default_store(code, lookups), notebook.is_tsql), lookups)


def read_spark_job(launch: Launch, lookups: Lookups) -> Reading:
    """A pipeline's arguments are the settings of the definition that it overrides."""
    item = launch.item
    paths = lookups.ask(Catalog.contents, item.folder) if item.folder else []
    definition = next((path for path in paths if file_name(path) == "sparkjobdefinitionv1.json"), None)
    settings = {**(lookups.parse(parse_object, lookups.text(definition)) if definition else Json()), **launch.arguments}
    if not item.path.lower().endswith(".py"):
        raise Unreadable("the job's main file is not Python, or is not in the repository")

    def find_module(name: str) -> tuple[str, str] | None:
        endings = tuple(f"/{name.replace('.', '/')}{ending}" for ending in (".py", "/__init__.py"))
        return next(((path, lookups.text(path)) for path in paths if path.endswith(endings)), None)

    argv = _words(settings.get(COMMAND_LINE))
    code = read_python(item.path, lookups.text(item.path), argv=argv, find_module=find_module)
    return with_launches(item, Script(code, lookups.store(str(settings.get(DEFAULT_LAKEHOUSE)))), lookups)


def read_lake_view(launch: Launch, lookups: Lookups) -> Reading:
    item = launch.item
    store = item.name if item.folder and item.folder.type == "lakehouse" else None
    return Reading(item, (Script(read_sql(item.path, lookups.text(item.path), "spark"), store),))


def read_warehouse_file(launch: Launch, lookups: Lookups) -> Reading:
    item = launch.item
    code = read_sql(item.path, lookups.text(item.path), "tsql")
    # A table's file is its definition, which Fabric applies to the table that exists.
    writes = tuple(
        replace(each, kind=WriteKind.REPLACE) if each.kind is WriteKind.CREATE else each for each in code.writes
    )
    return with_launches(item, Script(replace(code, writes=writes), item.name, is_tsql=True), lookups)


def with_launches(item: Item, script: Script, lookups: Lookups) -> Reading:
    """Finds the notebooks and stored procedures that it starts. One that the repository lacks is unresolved."""
    code, launches, absent = script.code, [], []
    for start in code.starts:
        if started := lookups.ask(Catalog.notebook_named, start.notebook, item.path):
            launches.append(Launch(started, start.at, start.arguments, start.more_arguments))
        else:
            absent.append(not_in_repository(start.at, f"notebook {start.notebook}"))
    for execution in code.executions:
        if procedure := lookups.ask(Catalog.procedure, script.store, execution.procedure, item.path):
            launches.append(Launch(procedure, execution.at))
        else:
            absent.append(not_in_repository(execution.at, f"stored procedure {execution.procedure}"))
    code = replace(code, unresolved=(*code.unresolved, *absent))
    return Reading(item, (replace(script, code=code),), tuple(launches))


def _default_store(code: Code, lookups: Lookups) -> str | None:
    return (code.lakehouse.name or lookups.store(code.lakehouse.id)) if code.lakehouse else None


def _words(command_line: object) -> list[str] | None:
    if command_line is UNKNOWN:
        return None
    try:
        return shlex.split(str(command_line or ""))
    except ValueError:
        return None
