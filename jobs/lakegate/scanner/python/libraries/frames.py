"""The methods of a Spark DataFrame."""

import ast
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from lakegate.scanner.columns.default_names import AGGREGATES, called
from lakegate.scanner.columns.expressions import UNKNOWN_EXPR, Alias, ColumnExpr, ColumnRef, Computed
from lakegate.scanner.columns.relations import (
    Converted,
    Drop,
    Either,
    Filled,
    InlineRows,
    Join,
    Opaque,
    PassThrough,
    Project,
    Relation,
    Rename,
    RenameAll,
    RowEffect,
    SubqueryAlias,
    Union,
    WithColumns,
    join_type,
    upstream_reads,
)
from lakegate.scanner.names import HOLE
from lakegate.scanner.python.calls import Call, LibraryModel
from lakegate.scanner.python.column_lists import AnyColumn, ColumnNames, IfPresent, as_star, keeps_columns
from lakegate.scanner.python.libraries.functions import column, columns_in, expression
from lakegate.scanner.python.libraries.writers import FrameWriter
from lakegate.scanner.python.operators import column_operation, elements, sequence
from lakegate.scanner.python.strings import is_known, is_known_text
from lakegate.scanner.values import UNKNOWN_VALUE, CollectedRows, UnknownValue, Value, as_relation, derived, is_partial

_KEEP_COLUMNS = "cache persist unpersist coalesce checkpoint localCheckpoint hint withWatermark observe withMetadata"
_GIVE_ROWS = "collect first head take tail toLocalIterator toJSON toArrow"
_NO_ROWS = "show display printSchema explain inputFiles approxQuantile corr cov foreach foreachPartition"
_NOT_FOLLOWED = "describe summary unpivot melt crosstab freqItems sampleBy mapInPandas mapInArrow to"
_MAKE_VIEWS = (
    "createOrReplaceTempView createTempView registerTempTable createGlobalTempView createOrReplaceGlobalTempView"
)
SPARK_ONLY = frozenset(
    f"select selectExpr withColumn withColumns withColumnRenamed groupBy unionByName writeTo toDF {_MAKE_VIEWS}".split()
)
"""Methods that show an unknown value to be a DataFrame."""


def frame_method(frame: Relation, call: Call) -> Value:
    return METHODS.get(call.name, _not_followed)(frame, call)


def _not_followed(frame: Relation, call: Call) -> Relation:
    return Opaque(derived([frame, *call.values]).sources, call.at)


def project(frame: Relation, items: tuple[ColumnExpr, ...], call: Call, *nested: Relation) -> Relation:
    return call.session.step(Project((frame, *nested), items, call.at))


def _listed(call: Call) -> list[Value]:
    return call.args[0] if len(call.args) == 1 and isinstance(call.args[0], list) else call.args


def _select(frame: Relation, call: Call) -> Relation:
    listed = _listed(call)
    if len(call.args) == 1 and isinstance(names := call.args[0], ColumnNames) and names.of is frame:
        return Drop((frame,), tuple(ColumnRef((name,), call.at) for name in names.without))
    if listed and all(isinstance(name, IfPresent) and name.of is frame for name in listed):
        refs = tuple(column(name, call) for name in listed)
        return Either(tuple(Project((frame,), items, call.at) for items in (refs, ())))
    unpacked = [index for index, arg in enumerate(call.node.args if call.node else ()) if isinstance(arg, ast.Starred)]
    names = call.args[unpacked[0]] if len(unpacked) == 1 and call.spread and unpacked[0] < len(call.args) else None
    if isinstance(names, ColumnNames) and (star := as_star(names, frame, call.at)):
        call = replace(call, args=[star if each is names else each for each in call.args], spread=False)
    return project(frame, columns_in(call.args, call), call)


def _select_expr(frame: Relation, call: Call) -> Relation:
    texts, is_complete = elements(_listed(call))
    parsed = [expression(text, call) for text in texts] if is_complete and not call.spread else [(UNKNOWN_EXPR, ())]
    return project(frame, tuple(item for item, _ in parsed), call, *(rows for _, nested in parsed for rows in nested))


def filtered(frame: Relation, call: Call) -> Relation:
    condition, nested = expression(call.arg(0, "condition"), call)
    return call.session.step(PassThrough((frame, *nested), (condition,), True, RowEffect.FILTER, call.at))


def _sorted(frame: Relation, call: Call) -> Relation:
    return call.session.step(PassThrough((frame,), columns_in(call.args, call), looks_back=True))


def _deduplicated(frame: Relation, call: Call) -> Relation:
    subset = call.arg(0, "subset")
    names, is_complete = elements(subset if isinstance(subset, list | tuple) else call.args)
    return _choosing(frame, _whole_names(names, call) if is_complete else (), RowEffect.DEDUPLICATION, call)


def _limited(frame: Relation, call: Call) -> Relation:
    return _choosing(frame, (column_operation(call.name, call.values),), RowEffect.FILTER, call)


def _choosing(frame: Relation, scalars: tuple[ColumnExpr, ...], effect: RowEffect, call: Call) -> Relation:
    """Rows that are typed out stay known, as a loop over them may well see each one."""
    rows = call.session.step(PassThrough((frame,), scalars, effect=effect, at=call.at))
    return frame if isinstance(frame, InlineRows) else rows


def _whole_names(values: Sequence[Value], call: Call) -> tuple[ColumnExpr, ...]:
    """Makes column references for the methods that take a string as one name, even if it has dots."""
    return tuple(
        ColumnRef((str(value),), call.line_of(value)) if is_known_text(value) else column(value, call)
        for value in values
    )


def _without_nulls(frame: Relation, call: Call) -> Relation:
    subset = call.arg(2, "subset")
    settings = call.arg(0, "how", default="any"), call.arg(1, "thresh")
    condition = column_operation("dropna", (*settings, *(columns_in([subset], call) if subset else ())))
    return _choosing(frame, (condition,), RowEffect.FILTER, call)


def _filled(frame: Relation, call: Call) -> Relation:
    """`fillna` and `replace`, which change values, but no column's name, place or type."""
    value, is_fill = call.arg(0, "value" if call.name == "fillna" else "to_replace"), call.name == "fillna"
    subset = call.arg(1 if is_fill else 2, "subset")
    if is_fill and isinstance(value, dict):
        changes = [] if is_partial(value) else [(column(name, call), each) for name, each in value.items()]
    else:
        new = value if is_fill else (value, call.arg(1, "value"))
        changes = [(ref, new) for ref in columns_in([subset], call)] if subset else []
    scalars = tuple(column_operation(call.name, change) for change in changes)
    return call.session.step(Filled((frame,), scalars, at=call.at)) if scalars else frame


def _with_columns(frame: Relation, call: Call) -> Relation:
    if isinstance(name := call.arg(0, "colName"), AnyColumn) and keeps_columns(name.of, frame):
        return Converted((frame,))
    pairs = [(call.text(0, "colName"), call.arg(1, "col"))] if call.name == "withColumn" else _pairs(call.arg(0))
    items = tuple(
        [Alias(value if isinstance(value, ColumnExpr) else UNKNOWN_EXPR, (name,), call.at) for name, value in pairs]
    )
    return call.session.step(WithColumns((frame,), items))


def _pairs(mapping: Value) -> list[tuple[str, Value]]:
    is_certain = isinstance(mapping, dict) and not is_partial(mapping) and all(isinstance(k, str) for k in mapping)
    return list(mapping.items()) if is_certain else [(HOLE, UNKNOWN_VALUE)]


def _renamed(frame: Relation, call: Call) -> Relation:
    is_one = call.name == "withColumnRenamed"
    pairs = [(call.text(0, "existing"), call.arg(1, "new"))] if is_one else _pairs(call.arg(0, "colsMap"))
    if not all(is_known_text(name) for pair in pairs for name in pair):
        return Opaque((frame,), call.at)
    new_names = {new.lower() for old, new in pairs if old.lower() != new.lower()}
    if len(pairs) > 1 and any(old.lower() in new_names for old, _ in pairs):
        return Opaque((frame,), call.at)  # Spark's versions differ on whether such renames follow one another.
    for old, new in pairs:
        frame = Rename((frame,), str(old), str(new), call.at)
    return frame


def _dropped(frame: Relation, call: Call) -> Relation:
    refs = tuple(ref for ref in _whole_names(call.args, call) if isinstance(ref, ColumnRef))
    is_listed = not call.spread or (
        refs and all(isinstance(name, IfPresent) and name.of is frame for name in call.args)
    )
    return Drop((frame,), refs) if is_listed and len(refs) == len(call.args) else Opaque((frame,), call.at)


def _relabelled(frame: Relation, call: Call) -> Relation:
    names = elements(call.args[0])[0] if len(call.args) == 1 and not isinstance(call.args[0], str) else call.args
    if call.spread or not all(map(is_known_text, names)):
        return Project((frame,), (UNKNOWN_EXPR,), call.at)
    return RenameAll((frame,), tuple(map(str, names)), call.at) if names else frame


def _joined(frame: Relation, call: Call) -> Relation:
    sides = frame, as_relation(call.arg(0, "other"))
    on, how = call.arg(1, "on"), call.arg(2, "how") or "inner"
    keys, is_complete = elements(on if isinstance(on, list | tuple) else [] if on is None else [on])
    using = tuple(ColumnRef((str(key),), call.line_of(key)) for key in keys if is_known_text(key))
    condition = tuple(key for key in keys if isinstance(key, ColumnExpr))
    if not is_complete or len(using) + len(condition) < len(keys) or not is_known_text(how):
        return Opaque(sides, call.at)
    return call.session.step(Join(sides, using, condition, join_type(how), call.at))


def _united(frame: Relation, call: Call) -> Relation:
    sides = frame, as_relation(call.arg(0, "other"))
    allow_missing = call.arg(1, "allowMissingColumns", default=False)
    if not isinstance(allow_missing, bool):
        return Opaque(sides, call.at)
    how = "union" if call.name.startswith("union") else "intersect" if call.name.startswith("inter") else "except"
    return call.session.step(Union(sides, call.at, call.name == "unionByName", allow_missing, how))


def _transformed(frame: Relation, call: Call) -> Value:
    return call.apply(
        call.arg(0, "func"), frame, *call.args[1:], **{k: v for k, v in call.kwargs.items() if k != "func"}
    )


def _rows(frame: Relation, call: Call) -> Value:
    if isinstance(frame, InlineRows) and call.name in ("collect", "toLocalIterator"):
        return sequence(call.session.branches, frame.rows)
    if isinstance(frame, InlineRows) and call.name in ("first", "head") and frame.rows and not call.values:
        return frame.rows[0]
    is_list = call.name != "first" and (call.name != "head" or bool(call.values))
    if call.name in ("toJSON", "toArrow"):
        return UnknownValue((frame,), _may_describe_columns(frame, call))
    return CollectedRows((frame,), _may_describe_columns(frame, call), is_list=is_list)


def _may_describe_columns(frame: Relation, call: Call) -> bool:
    """Rows that come from no table may be those of DESCRIBE or SHOW COLUMNS."""
    reads, steps = upstream_reads(frame)
    call.session.branches.budget.spend(steps // 8)
    return not reads


def _as_view(frame: Relation, call: Call) -> None:
    name = call.text(0, "name").strip("`")
    call.session.define_view(f"global_temp.{name}" if "Global" in call.name else name, frame)


class Grouped(LibraryModel):
    def __init__(self, frame: Relation, call: Call, keys: tuple[ColumnExpr, ...] | None = None) -> None:
        self._frame, self._at = frame, call.at
        self._keys = columns_in(call.args, call) if keys is None else keys

    def call(self, call: Call) -> Value:
        if call.name == "pivot":
            return _Pivoted(self._frame, call, self._keys)
        if call.name.startswith(("apply", "cogroup")):
            return Opaque((self._frame,), call.at)
        groups = PassThrough((self._frame,), self._keys, effect=RowEffect.GROUPING, at=self._at)
        return project(groups, self._keys + self._aggregates(call), call)

    def _aggregates(self, call: Call) -> tuple[ColumnExpr, ...]:
        if call.name == "count":
            return (Alias(Computed(function="count"), ("count",), call.at),)
        if call.name != "agg":
            return tuple(called(call.name, [each]) for each in columns_in(call.args, call)) or (UNKNOWN_EXPR,)
        if isinstance(functions := call.arg(0), dict):
            columns, function = tuple(column(name, call) for name in functions), next(iter(functions.values()), None)
            # Several pass through a Java map, which has an order of its own.
            is_one = len(columns) == 1 and not is_partial(functions) and isinstance(function, str)
            return (called(function, columns) if is_one and function in AGGREGATES else Computed(columns),)
        return columns_in(call.args, call)


class _Pivoted(Grouped):
    def __init__(self, frame: Relation, call: Call, keys: tuple[ColumnExpr, ...]) -> None:
        super().__init__(frame, call, keys)
        self._pivot = column(call.arg(0, "pivot_col"), call)
        values, is_complete = elements(call.arg(1, "values"))
        is_spelled = is_complete and all(is_known(value) and isinstance(value, str | int) for value in values)
        self._values = [str(value).lower() if isinstance(value, bool) else value for value in values if is_spelled]

    def _aggregates(self, call: Call) -> tuple[ColumnExpr, ...]:
        """A column for each listed value and aggregate. Without a list, the data decides."""
        aggregates = super()._aggregates(call)
        used = Computed((self._pivot, *aggregates))
        labels = [each.names[0] if isinstance(each, Alias) else getattr(each, "name", None) for each in aggregates]
        if not (self._values and labels and all(labels)):
            return (used,)
        call.session.branches.budget.spend(len(self._values) * len(labels))
        names = [f"{value}_{label}" if labels[1:] else str(value) for value in self._values for label in labels]
        return (Alias(used, tuple(names), call.at),)


METHODS: dict[str, Callable[[Relation, Call], Value]] = {
    **dict.fromkeys(_KEEP_COLUMNS.split(), lambda frame, call: frame),
    **dict.fromkeys(_NOT_FOLLOWED.split(), _not_followed),
    **dict.fromkeys(_GIVE_ROWS.split(), _rows),
    **dict.fromkeys(_NO_ROWS.split(), lambda frame, call: UNKNOWN_VALUE),
    **dict.fromkeys(("count", "isEmpty"), lambda frame, call: UnknownValue((), _may_describe_columns(frame, call))),
    **dict.fromkeys(_MAKE_VIEWS.split(), _as_view),
    **dict.fromkeys(("filter", "where"), filtered),
    **dict.fromkeys(("orderBy", "sort", "sortWithinPartitions", "repartition", "repartitionByRange"), _sorted),
    **dict.fromkeys(("distinct", "dropDuplicates", "drop_duplicates", "dropDuplicatesWithinWatermark"), _deduplicated),
    **dict.fromkeys(("withColumn", "withColumns"), _with_columns),
    **dict.fromkeys(("withColumnRenamed", "withColumnsRenamed"), _renamed),
    **dict.fromkeys(("join", "crossJoin"), _joined),
    **dict.fromkeys(
        ["union", "unionAll", "unionByName", "intersect", "intersectAll", "subtract", "exceptAll"], _united
    ),
    **dict.fromkeys(("groupBy", "groupby", "rollup", "cube"), Grouped),
    "select": _select,
    "selectExpr": _select_expr,
    "agg": lambda frame, call: Grouped(frame, call, ()).call(call),
    "alias": lambda frame, call: (
        SubqueryAlias((frame,), name) if is_known(name := call.text(0, "alias")) else Opaque((frame,), call.at)
    ),
    **dict.fromkeys(("limit", "offset", "sample"), _limited),
    **dict.fromkeys(("fillna", "replace"), _filled),
    "dropna": _without_nulls,
    "drop": _dropped,
    "toDF": _relabelled,
    "transform": _transformed,
    "randomSplit": lambda frame, call: tuple(frame for _ in elements(call.arg(0, "weights"))[0]),
    "writeTo": lambda frame, call: FrameWriter(frame, call, table=call.table(0, "table")),
}
