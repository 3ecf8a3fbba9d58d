"""Data pipelines and copy jobs: what their activities copy, query and start."""

from collections import Counter
from collections.abc import Iterator

from lakegate.scanner import HOLE
from lakegate.scanner.columns.relations import UNKNOWN_ROWS
from lakegate.scanner.items.catalog import ItemCatalog
from lakegate.scanner.items.code_items import COMMAND_LINE, DEFAULT_LAKEHOUSE, with_invocations
from lakegate.scanner.items.column_mappings import copied_columns
from lakegate.scanner.items.copies import (
    ALL_COLUMNS,
    CopiedColumns,
    CopyDestination,
    foreign_query,
    not_in_repository,
    query_into,
    transfer,
    unresolved,
)
from lakegate.scanner.items.datasets import Dataset, dataset_in, store_of, warehouse_sink, write_kind
from lakegate.scanner.items.expressions import PipelineScope
from lakegate.scanner.items.located_json import Json, UnreadableItem, parse_object
from lakegate.scanner.items.model import Invocation, ItemFile, ItemScan, Script
from lakegate.scanner.items.tracked_catalog import TrackedCatalog
from lakegate.scanner.items.variable_libraries import Sites, variable_at
from lakegate.scanner.model import UNKNOWN, CodeSummary, SourceLine, TableRead

MAX_ACTIVITIES = 10_000
"""Each iteration of a loop counts."""

_NESTED = ("activities", "ifTrueActivities", "ifFalseActivities", "defaultActivities")
_QUERY_KEYS = ("sqlReaderQuery", "oracleReaderQuery", "query", "sqlReaderStoredProcedureName")
_STARTS = {
    "notebookId": "notebook",
    "pipelineId": "pipeline",
    "sparkJobDefinitionId": "Spark job",
    "dataflowId": "dataflow",
    "copyJobId": "copy job",
}


def read_pipeline(invocation: Invocation, tracked: TrackedCatalog) -> ItemScan:
    definition = tracked.parse(parse_object, tracked.text(invocation.item.path))
    properties = definition.at("properties") or definition
    defaults = {} if invocation.more_arguments else _defaults(properties.at("parameters"))
    parameters = {name.lower(): value for name, value in (*defaults.items(), *invocation.arguments.items())}
    activities = _Activities(invocation.item, tracked)
    scope = PipelineScope(parameters, library_variables=activities.library_variables(properties))
    try:
        activities.run_all(properties, _with_variables(properties, scope))
    except UnreadableItem as error:
        activities.scripts.append(unresolved(SourceLine(invocation.item.path, error.line), error.reason))
    return ItemScan(invocation.item, tuple(activities.scripts), tuple(activities.invocations))


def read_copy_job(invocation: Invocation, tracked: TrackedCatalog) -> ItemScan:
    definition = tracked.parse(parse_object, tracked.text(invocation.item.path))
    activities = _Activities(invocation.item, tracked)
    scope = PipelineScope({}, library_variables=activities.library_variables(definition.at("properties")))
    for activity in definition.each("activities"):
        settings = activity.at("properties")
        source, sink = (
            dataset_in(store, settings.at(side, "datasetSettings"), scope)
            if (store := store_of(definition.at("properties", side), scope, tracked))
            else None
            for side in ("source", "destination")
        )
        activities.copy(source, sink, settings.at("destination"), settings, scope)
    return ItemScan(invocation.item, tuple(activities.scripts))


def _defaults(declarations: Json) -> dict[str, object]:
    """An empty default stands for a value that the caller must give."""
    values = {name: declarations.at(name).get("defaultValue") for name in declarations}
    return {name: UNKNOWN if value in (None, "", []) else value for name, value in values.items()}


def _with_variables(properties: Json, scope: PipelineScope) -> PipelineScope:
    """A variable is known if nothing sets it, or if it has no default and one activity does."""
    setters = [each.at("typeProperties") for each in _all_activities(properties) if "Variable" in each.text("type")]
    times_set = Counter(setter.text("variableName") for setter in setters)
    defaults = _defaults(properties.at("variables"))
    variables = {name: value for name, value in defaults.items() if not times_set[name]}
    for activity in _active(properties):
        setter = activity.at("typeProperties")
        name = setter.text("variableName")
        if activity.text("type") == "SetVariable" and times_set[name] == 1 and defaults.get(name) is UNKNOWN:
            variables[name] = scope._replace(variables=variables).value(setter.get("value"))
    return scope._replace(variables=variables)


def _active(holder: Json) -> Iterator[Json]:
    for owner in (*holder.each("cases"), holder):
        for key in _NESTED:
            yield from (each for each in owner.each(key) if each.text("state").lower() != "inactive")


def _all_activities(holder: Json) -> list[Json]:
    activities = list(_active(holder))
    for activity in activities:
        activities += _active(activity.at("typeProperties"))
    return activities


class _Activities:
    """Collects what the activities of one item do."""

    def __init__(self, item: ItemFile, tracked: TrackedCatalog) -> None:
        self._item, self._tracked = item, tracked
        self._activities_run = 0
        self.scripts: list[Script] = []
        self.invocations: list[Invocation] = []

    def library_variables(self, properties: Json) -> dict[str, object]:
        values, sites = {}, Sites()
        for name in properties.at("libraryVariables"):
            declared = properties.at("libraryVariables", name)
            reference = f"$(/**/{declared.text('libraryName')}/{declared.text('variableName')})"
            values[name] = variable_at(self._tracked, reference, self._item.path, sites)
        self.scripts += (unresolved(each.at, each.reason, each.may_write) for each in sites)
        return values

    def run_all(self, holder: Json, scope: PipelineScope) -> None:
        for activity in _active(holder):
            self._activities_run += 1
            if self._activities_run > MAX_ACTIVITIES:
                raise UnreadableItem(f"the pipeline runs more than {MAX_ACTIVITIES:,} activities", activity.line)
            self._run(activity, activity.at("typeProperties"), scope)

    def copy(
        self, source: Dataset | None, sink: Dataset | None, writer: Json, settings: Json, scope: PipelineScope
    ) -> None:
        target = None
        if sink and sink.name:
            target = CopyDestination(sink.name, self._at(sink.line), write_kind(writer, sink))
        elif sink:
            reason = "could not resolve the table that this copy writes"
            self.scripts.append(unresolved(self._at(sink.line), reason, partial_target=sink.outline))
        reader, columns = settings.at("source"), copied_columns(settings, scope, self._item.path)
        key = next((key for key in _QUERY_KEYS if reader.get(key)), "")
        sql, line = f"{'EXEC ' if 'Procedure' in key else ''}{scope.text(reader.get(key))}", reader.line_of(key)
        if source and key:
            self._run_sql(sql, line, source.store, target, columns)
            return
        if source and not source.name:
            reason = "could not resolve the table that this activity reads"
            self.scripts.append(unresolved(self._at(source.line), reason, may_write=False))
        read = TableRead(source.name, self._at(source.line)) if source and source.name else None
        outside = foreign_query(sql, self._at(line)) if key and target else UNKNOWN_ROWS
        self.scripts.append(transfer(read, target, columns, outside))

    def _run(self, activity: Json, settings: Json, scope: PipelineScope) -> None:
        match activity.text("type"):
            case "ForEach":
                items = scope.value(settings.get("items"))
                for item in items if isinstance(items, list) and any(_active(settings)) else [UNKNOWN]:
                    self.run_all(settings, scope._replace(item=item))
            case "Copy":
                source, sink = (self._dataset(settings.at(side), scope) for side in ("source", "sink"))
                sink = sink or warehouse_sink(settings.at("sink", "datasetSettings"), scope, self._tracked, self._item)
                if sink and (before := scope.text(settings.at("sink").get("preCopyScript"))):
                    self._run_sql(before, settings.at("sink").line_of("preCopyScript"), sink.store)
                self.copy(source, sink, settings.at("sink"), settings, scope)
            case "Lookup":
                self.copy(self._dataset(settings, scope), None, Json(), settings, scope)
            case "Script" if store := store_of(activity, scope, self._tracked):
                for script in settings.each("scripts"):
                    self._run_sql(scope.text(script.get("text")), script.line_of("text"), store)
            case "SqlServerStoredProcedure" if store := store_of(activity, scope, self._tracked):
                name = scope.text(settings.get("storedProcedureName"))
                self._run_sql(f"EXEC {name}", settings.line_of("storedProcedureName"), store)
            case "ExecutePipeline":
                self._start(
                    settings.at("pipeline"), "referenceName", "pipeline", self._parameters(settings, scope), scope
                )
            case _ if key := next((key for key in _STARTS if key in settings), None):
                self._start(settings, key, _STARTS[key], self._parameters(settings, scope), scope)
            case _:
                self.run_all(settings, scope)

    def _dataset(self, holder: Json, scope: PipelineScope) -> Dataset | None:
        settings = holder.at("datasetSettings")
        store = store_of(settings, scope, self._tracked)
        return dataset_in(store, settings.at("typeProperties"), scope) if store else None

    def _run_sql(
        self,
        sql: str,
        line: int,
        store: str,
        target: CopyDestination | None = None,
        columns: CopiedColumns = ALL_COLUMNS,
    ) -> None:
        code = query_into(target, sql, self._at(line), columns)
        item_scan = with_invocations(self._item, Script(code, store, is_tsql=True), self._tracked)
        self.scripts += item_scan.scripts
        self.invocations += item_scan.invocations

    def _parameters(self, settings: Json, scope: PipelineScope) -> dict[str, object]:
        if "sparkJobDefinitionId" in settings:
            lakehouse = settings.at("defaultLakehouse").get("artifactId")
            given = {COMMAND_LINE: settings.get(COMMAND_LINE), DEFAULT_LAKEHOUSE: lakehouse}
            return {key: scope.argument(value) for key, value in given.items() if value}
        parameters = settings.at("parameters")
        if "notebookId" in settings or "dataflowId" in settings:
            return {name: scope.argument(parameters.at(name).get("value", UNKNOWN)) for name in parameters}
        return {name: scope.argument(value) for name, value in parameters.items()}

    def _start(self, holder: Json, key: str, noun: str, arguments: dict[str, object], scope: PipelineScope) -> None:
        guid, at = scope.text(holder.get(key)), self._at(holder.line_of(key))
        if HOLE in guid:
            self.scripts.append(unresolved(at, f"could not resolve the {noun} that this activity starts"))
        elif item := self._tracked.ask(ItemCatalog.item_with_id, guid, self._item.path):
            self.invocations.append(Invocation(item, at, arguments))
        else:
            self.scripts.append(Script(CodeSummary(unresolved=(not_in_repository(at, f"{noun} {guid[:80]}"),))))

    def _at(self, line: int) -> SourceLine:
        return SourceLine(self._item.path, line)
