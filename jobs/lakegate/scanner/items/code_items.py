"""The items that are code: notebooks, Spark job definitions, lake views and a warehouse's SQL files."""

import shlex
from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from lakegate.scanner import Notebook, parse_notebook, read_notebook, read_python, read_sql
from lakegate.scanner.items.catalog import ItemCatalog
from lakegate.scanner.items.copies import not_in_repository
from lakegate.scanner.items.files import file_name
from lakegate.scanner.items.located_json import Json, UnreadableItem, parse_object
from lakegate.scanner.items.model import Invocation, ItemFile, ItemScan, Script
from lakegate.scanner.items.tracked_catalog import TrackedCatalog
from lakegate.scanner.items.variable_libraries import library_values
from lakegate.scanner.model import UNKNOWN, CodeSummary, WriteKind

COMMAND_LINE = "commandLineArguments"
DEFAULT_LAKEHOUSE = "defaultLakehouseArtifactId"


def read_notebook_item(invocation: Invocation, tracked: TrackedCatalog) -> ItemScan:
    item = invocation.item
    if item.path.lower().endswith((".scala", ".r")):
        raise UnreadableItem("only Python and SQL are read")

    def parsed(path: str) -> Notebook:
        return tracked.parse(parse_notebook, path, tracked.text(path))

    def find_notebook(name: str) -> Notebook | None:
        with suppress(UnreadableItem):
            return parsed(found.path) if (found := tracked.ask(ItemCatalog.notebook_named, name, item.path)) else None
        return None

    notebook = parsed(item.path)
    code = read_notebook(
        notebook,
        invocation.arguments,
        find_notebook=find_notebook,
        find_file=partial(_configuration, tracked, item),
        find_variables=partial(library_values, tracked, near=item.path),
        more_arguments=invocation.more_arguments,
    )
    return with_invocations(item, Script(code, _default_store(code, tracked), notebook.is_tsql), tracked)


def read_spark_job(invocation: Invocation, tracked: TrackedCatalog) -> ItemScan:
    """A pipeline's arguments override the settings of the job's definition."""
    item = invocation.item
    paths = tracked.ask(ItemCatalog.contents, item.folder) if item.folder else []
    definition = next((path for path in paths if file_name(path) == "sparkjobdefinitionv1.json"), None)
    settings = {
        **(tracked.parse(parse_object, tracked.text(definition)) if definition else Json()),
        **invocation.arguments,
    }
    if not item.path.lower().endswith(".py"):
        raise UnreadableItem("the job's main file is not Python, or is not in the repository")

    def find_module(name: str) -> tuple[str, str] | None:
        endings = tuple(f"/{name.replace('.', '/')}{ending}" for ending in (".py", "/__init__.py"))
        return next(((path, tracked.text(path)) for path in paths if path.endswith(endings)), None)

    argv = _words(settings.get(COMMAND_LINE))
    find_file = partial(_configuration, tracked, item)
    code = read_python(item.path, tracked.text(item.path), argv=argv, find_module=find_module, find_file=find_file)
    return with_invocations(item, Script(code, tracked.store(str(settings.get(DEFAULT_LAKEHOUSE)))), tracked)


def read_lake_view(invocation: Invocation, tracked: TrackedCatalog) -> ItemScan:
    item = invocation.item
    store = item.name if item.folder and item.folder.type == "lakehouse" else None
    return ItemScan(item, (Script(read_sql(item.path, tracked.text(item.path), "spark"), store),))


def read_warehouse_file(invocation: Invocation, tracked: TrackedCatalog) -> ItemScan:
    item = invocation.item
    code = read_sql(item.path, tracked.text(item.path), "tsql")
    # A table's file is its definition, which Fabric applies to the table that exists.
    writes = tuple(
        replace(each, kind=WriteKind.REPLACE) if each.kind is WriteKind.CREATE else each for each in code.writes
    )
    return with_invocations(item, Script(replace(code, writes=writes), item.name, is_tsql=True), tracked)


def with_invocations(item: ItemFile, script: Script, tracked: TrackedCatalog) -> ItemScan:
    """Finds the notebooks and stored procedures that it starts. One that the repository lacks is unresolved."""
    code, invocations, absent = script.code, [], []
    for start in code.starts:
        if started := tracked.ask(ItemCatalog.notebook_named, start.notebook, item.path):
            invocations.append(Invocation(started, start.at, start.arguments, start.more_arguments))
        else:
            absent.append(not_in_repository(start.at, f"notebook {start.notebook}"))
    for execution in code.executions:
        if procedure := tracked.ask(ItemCatalog.procedure, script.store, execution.procedure, item.path):
            invocations.append(Invocation(procedure, execution.at))
        else:
            absent.append(not_in_repository(execution.at, f"stored procedure {execution.procedure}"))
    code = replace(code, unresolved=(*code.unresolved, *absent))
    return ItemScan(item, (replace(script, code=code),), tuple(invocations))


def _configuration(tracked: TrackedCatalog, item: ItemFile, path: str) -> str | None:
    return tracked.ask(ItemCatalog.configuration, path, item.path)


def _default_store(code: CodeSummary, tracked: TrackedCatalog) -> str | None:
    return (code.lakehouse.name or tracked.store(code.lakehouse.id)) if code.lakehouse else None


def _words(command_line: object) -> list[str] | None:
    if command_line is UNKNOWN:
        return None
    try:
        return shlex.split(str(command_line or ""))
    except ValueError:
        return None
