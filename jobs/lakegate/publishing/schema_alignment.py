"""Gives a batch the columns, types and values that Delta would store, or says why its columns do not fit."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from msgspec.structs import replace

from lakegate.contracts import Contract
from lakegate.contracts.datatypes import DataType
from lakegate.contracts.delivery import WriteMode, is_among
from lakegate.lakehouse.column_changes import dropped_columns
from lakegate.lakehouse.jvm.table_definition import CHAR_TYPE, TableDefinition
from lakegate.lakehouse.quoting import identifier
from lakegate.lakehouse.schema import RESERVED_PREFIX, TableSchema
from lakegate.lakehouse.table_features import needs_column_mapping, type_features
from lakegate.publishing.attempt import CUSTOM, builtin_check
from lakegate.publishing.constraints import Constraint, table_constraints
from lakegate.publishing.conversion import Conversion, Converter, Inconvertible
from lakegate.publishing.modes.base import WriteStrategy
from lakegate.results import CheckResult
from lakegate.wording import listed

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

_APPLY = "`lakegate schema apply` or lake.apply_schema()"
_VOID = DataType("void")
_NULL_PARTITIONS = "('', '__HIVE_DEFAULT_PARTITION__')"


class SchemaAlignment:
    def __init__(
        self,
        batch: TableSchema,
        table: TableDefinition | None,
        contract: Contract,
        write: WriteStrategy,
        is_replay: bool = False,
    ) -> None:
        self._write = write
        self._contract = contract
        self._is_replay = is_replay
        self._history = contract.delivery.history.names if write.mode == WriteMode.SCD2 else ()
        self._has_table = table is not None
        self._kept = None if write.overwrite_schema else table
        self._maps_columns = table.has_column_mapping if table else write.column_mapping
        # The caller's function may store anything, and a new schema replaces the old one.
        self._table = table = None if write.mode == CUSTOM or write.overwrite_schema else table
        self._char_lengths = table.char_lengths if table else {}
        self._declared = {name.lower(): column.type for name, column in contract.columns.items()}

        self.constraints: list[Constraint] = []
        self.mismatches: list[CheckResult] = []
        self.as_given: list[str] = []
        """A select list for the quarantine, with the values that came and not those that Delta would make of them."""
        self._values: list[str] = []
        in_table = (table.schema.columns if table else {}).items()
        stored = {name.lower(): (name, each) for name, each in in_table if not self._is_control(name)}
        types = dict(
            self._align(name, given, *stored.get(name.lower(), (name, self._declared.get(name.lower()) or given)))
            for name, given in batch.columns.items()
            if not self._was_dropped(name)
        )

        lacking = {name for name in (table.schema.columns if table else ()) if batch.type_of(name) is None}
        self.unknown = lacking & table.identities.keys() if table else set()
        """The identity columns, whose values Delta chooses as it writes."""
        self._left_to_delta = self.unknown | (lacking & table.defaults.keys() if table else set())
        self._computed: dict[str, str] = {}
        problems = self._add_history(types) if self._history else []
        if table:
            computed = dict.fromkeys(self.unknown, "NULL") | table.defaults | table.generated
            computed = {name: sql for name, sql in computed.items() if name in lacking and name not in types}
            self._computed |= computed
            types |= {name: table.schema.columns[name] for name in computed}
            self.constraints += [*table_constraints(table, self.unknown), *self._generated_constraints(table)]
        self.schema = TableSchema(types)
        self.stored = TableSchema({name: each for name, each in types.items() if not self._is_control(name)})
        """The columns that are written: all but the control columns."""
        # Until a rename is applied, any other complaint about the columns would only mislead.
        if problems := list(self._pending_renames()) or [*problems, *self._column_problems()]:
            self.mismatches.insert(0, builtin_check("schema", "; ".join(problems)))

    @property
    def adds_columns(self) -> bool:
        """Whether the table gains a column or a field, so that the write must merge schemas."""
        table = self._table
        if table is None:
            return False
        return not all(each.same_as(table.schema.type_of(name) or _VOID) for name, each in self.stored.columns.items())

    def explained(self, check: CheckResult) -> CheckResult:
        """A failed check of the batch's columns, with the remedy if it is the table that differs from the contract."""
        name = check.name.removeprefix("type:")
        if not check.status.blocks or check.kind != "type" or self._table is None or self._is_control(name):
            return check
        field, declared = self._table.schema.find(name), self._declared.get(name.lower())
        if declared is None or (field and field.type.same_as(declared)) or not (field or self._is_replay):
            return check
        stored = f"is {field.type} in the table" if field else "is not in the table"
        return replace(check, message=f"{name} {stored}, and {declared} in the contract. {_APPLY} changes the table")

    def apply(self, batch: DataFrame) -> DataFrame:
        """Align a batch, and keep Lakegate's own columns."""
        carried = [name for name in batch.columns if name.startswith(RESERVED_PREFIX)]
        return self.complete(batch.selectExpr(*self._values, *carried))

    def as_stored(self, rows: DataFrame) -> DataFrame:
        """For rows that have this schema already, but their values as they came."""
        values = {name: self._as_stored(name, identifier(name), each) for name, each in self.schema.columns.items()}
        return self.complete(rows.selectExpr(*(f"{values.get(n, n)} AS {identifier(n)}" for n in rows.columns)))

    def complete(self, rows: DataFrame) -> DataFrame:
        """Work out the columns that the batch lacks, as Delta will."""
        for name, sql in self._computed.items():
            others = (identifier(each) for each in rows.columns if each != name)
            rows = rows.selectExpr(*others, f"CAST(({sql}) AS {self.schema.columns[name]}) AS {identifier(name)}")
        for name, length in self._char_lengths.items():
            # Spark then pads the text that a rule compares it with, as it does for the table itself.
            padded = rows[identifier(name)].alias(name, metadata={CHAR_TYPE: f"char({length})"})
            rows = rows.select(*(padded if each == name else identifier(each) for each in rows.columns))
        return rows

    @property
    def as_written(self) -> list[str]:
        """A select list for the commit. Delta stores a `char` with no padding."""
        names = (name for name in self.stored.columns if name not in self._left_to_delta)
        return [
            f"rtrim({identifier(n)}) AS {identifier(n)}" if n in self._char_lengths else identifier(n) for n in names
        ]

    def _is_control(self, name: str) -> bool:
        return self._write.mode != CUSTOM and self._contract.delivery.is_control(name)

    def _was_dropped(self, name: str) -> bool:
        """Held rows keep the values of a column that `schema apply` has dropped, and are replayed without them."""
        is_wanted = not self._is_replay or self._is_control(name) or name.lower() in self._declared
        return not is_wanted and self._table is not None and name.lower() in dropped_columns(self._table)

    def _may_add(self, name: str, data_type: DataType) -> bool:
        """What the contract declares is added unasked, unless that turns on a feature that some readers lack."""
        if self._table is None or is_among(name, self._history):
            return False
        is_declared = is_among(name, self._contract.required_columns) and not self._is_replay
        has_features = type_features([data_type]) <= type_features(self._table.schema.columns.values())
        return self._write.merge_schema or (is_declared and has_features)

    def _add_history(self, types: dict[str, DataType]) -> list[str]:
        """Make each row the first version of its key, and return what stands in the way."""
        batch, table, problems = TableSchema(types), self._table, []
        if (sequence := batch.find(self._write.sequence_by[0])) is None:
            return []
        values = ((sequence.sql, sequence.type), ("NULL", sequence.type), ("true", DataType("boolean")))
        for name, (sql, data_type) in zip(self._history, values, strict=True):
            if batch.type_of(name):
                if name.lower() != sequence.name.lower():
                    problems.append(f"scd2 writes {name} itself, so the batch must leave it out")
                continue
            field = table.schema.find(name) if table else None
            name, wanted = (field.name, field.type) if field else (name, self._declared.get(name.lower()) or data_type)
            if not data_type.widens_to(wanted):
                remedy = f". {_APPLY} changes the table" if field else ""
                problems.append(f"{name} is {wanted}, which cannot hold every {data_type}{remedy}")
            types[name], self._computed[name] = wanted, sql
        return problems

    def _pending_renames(self) -> Iterator[str]:
        schema, renames = self._kept.schema if self._kept else TableSchema({}), self._contract.renames
        if pending := [former for former in renames if schema.type_of(former) and not schema.type_of(renames[former])]:
            first, *others = pending
            steps = [f"{first} has yet to be renamed to {renames[first]}", *(f"{n} to {renames[n]}" for n in others)]
            yield f"the table's {listed(steps)}, by {_APPLY}"

    def _align(self, given_name: str, given: DataType, name: str, wanted: DataType) -> tuple[str, DataType]:
        value = identifier(given_name)
        try:
            if any(part.name == "void" for part in wanted.walk()):
                raise Inconvertible(f"{name} has only nulls and so no type. Cast it, or give it a type in the contract")
            declared = self._declared.get(name.lower())
            adds_fields = self._may_add(name, given) and (
                self._write.merge_schema or given.widens_to(declared or wanted)
            )
            narrows_floats = self._is_replay or self._write.is_local
            converter = Converter(adds_fields, fills_fields=self._is_replay, narrows_floats=narrows_floats)
            conversion = converter.convert(value, given, wanted, name)
        except Inconvertible as problem:
            is_plain = not (given.children or wanted.children) and wanted != _VOID
            message = _unconverted(name, given, wanted) if self._write.is_local and is_plain else str(problem)
            self.mismatches.append(builtin_check(f"type:{name}", message, expected=str(wanted), found=str(given)))
            conversion = Conversion(value, wanted)

        as_stored = self._as_stored(name, conversion.sql, conversion.type)
        self._values.append(f"{as_stored} AS {identifier(name)}")
        if as_stored == conversion.sql and not conversion.is_exact:
            self.as_given.append(identifier(name))
            return name, conversion.type
        original, fits = (f"{RESERVED_PREFIX}{word}_{len(self._values)}" for word in ("given", "fits"))
        self._values.append(f"{value if conversion.is_exact else conversion.sql} AS {original}")
        self.as_given.append(f"{original} AS {identifier(name)}")
        if conversion.is_exact:
            self._values.append(f"{conversion.is_exact} AS {fits}")
            violation = f"have {name} that {wanted} cannot hold exactly"
            self.constraints.append(Constraint(f"fits:{name}", fits, f"fit {wanted}", violation, name))
        return name, conversion.type

    def _as_stored(self, name: str, value: str, data_type: DataType) -> str:
        is_partition = self._write.mode != CUSTOM and name.lower() in map(str.lower, self._write.partition_by)
        if is_partition and data_type.name == "string":
            value = f"if({value} IN {_NULL_PARTITIONS}, NULL, {value})"
        if length := self._char_lengths.get(name):
            value = f"rpad({value}, greatest({length}, length({value})))"
        return value

    def _generated_constraints(self, table: TableDefinition) -> Iterator[Constraint]:
        for name, sql in table.generated.items():
            if name not in self._computed:
                condition = f"{identifier(name)} <=> CAST(({sql}) AS {table.schema.columns[name]})"
                requirement = f"have the {name} that the table generates"
                yield Constraint(f"generated:{name}", condition, requirement, f"do not {requirement}", name)

    def _column_problems(self) -> Iterator[str]:
        table, write = self._table, self._write
        needed = [name for name in (table.schema.columns if table else ()) if not self._is_control(name)]
        needed = [name for name in needed if not is_among(name, self._history)]
        needed += write.sequence_by if write.merge_key or self._history else ()
        if table is None and write.mode != CUSTOM:
            needed += write.partition_by
        missing = [name for name in (*needed, *write.merge_key) if self.schema.type_of(name) is None]
        missing += [name for name in self.unknown if name.lower() in map(str.lower, write.merge_key)]
        if missing:
            yield f"the batch has no {listed(dict.fromkeys(missing), 'or')}"
        if table:
            new = [name for name, each in self.stored.columns.items() if not self._may_add(name, each)]
            new = [name for name in new if not table.schema.type_of(name)]
            declared = [name for name in new if is_among(name, (*self._contract.required_columns, *self._history))]
            if declared:
                yield f"the table has no {listed(declared, 'or')}, which {_APPLY} adds"
            if others := [name for name in new if name not in declared]:
                yield f"the table has no {listed(others, 'or')}; merge_schema=True adds new columns"
            if taken := [
                name for name, is_open in table.identities.items() if not is_open and name not in self.unknown
            ]:
                yield f"the table always generates {listed(taken)}, so the batch must leave it out"
        odd = list(map(repr, needs_column_mapping(self.stored.columns)))
        if odd and write.mode != CUSTOM and not self._maps_columns:
            remedy = (
                "set the table's property delta.columnMapping.mode to name"
                if self._has_table
                else "pass column_mapping=True"
            )
            yield (
                f"Delta stores a column called {listed(odd, 'or')} only with column mapping, which some of Fabric's "
                f"readers lack. Rename it, or {remedy}"
            )


def _unconverted(name: str, given: DataType, wanted: DataType) -> str:
    """A column of a local table would have been converted, if all its values allowed it."""
    if (given.name, wanted.name) == ("timestamp_ntz", "timestamp"):
        return f"{name} has a time that the clocks skip in the contract's timezone. Give the column its zone"
    return f"{name} is {given} in the batch, and not every value converts to {wanted} exactly. Correct or cast it"
