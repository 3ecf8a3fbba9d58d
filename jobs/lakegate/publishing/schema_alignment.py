"""Gives a batch the columns, types and values that Delta would store, or says why its columns do not fit."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from lakegate.contracts import Contract
from lakegate.contracts.datatypes import DataType
from lakegate.lakehouse.jvm.table_definition import CHAR_TYPE, TableDefinition
from lakegate.lakehouse.quoting import identifier
from lakegate.lakehouse.schema import RESERVED_PREFIX, TableSchema
from lakegate.publishing.attempt import CUSTOM, builtin_check
from lakegate.publishing.constraints import Constraint, table_constraints
from lakegate.publishing.conversion import Conversion, Converter, Inconvertible
from lakegate.publishing.modes.base import WriteStrategy
from lakegate.results import CheckResult
from lakegate.wording import listed

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

_NEEDS_COLUMN_MAPPING = re.compile(r"[ ,;{}()\n\t=]")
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
        self._has_table = table is not None
        self._maps_columns = table.has_column_mapping if table else write.column_mapping
        # The caller's function may store anything, and a new schema replaces the old one.
        self._table = table = None if write.mode == CUSTOM or write.overwrite_schema else table
        self._char_lengths = table.char_lengths if table else {}
        self._converter = Converter(adds_fields=write.merge_schema and table is not None, fills_fields=is_replay)

        self.constraints: list[Constraint] = []
        self.mismatches: list[CheckResult] = []
        self.as_given: list[str] = []
        """A select list for the quarantine, with the values that came and not those that Delta would make of them."""
        self._values: list[str] = []
        stored = {name.lower(): (name, each) for name, each in (table.schema.columns if table else {}).items()}
        contract_types = {name.lower(): column.type for name, column in contract.columns.items()}
        types = dict(
            self._align(name, given, *stored.get(name.lower(), (name, contract_types.get(name.lower()) or given)))
            for name, given in batch.columns.items()
        )

        lacking = {name for name in (table.schema.columns if table else ()) if batch.type_of(name) is None}
        self.unknown = lacking & table.identities.keys() if table else set()
        """The identity columns, whose values Delta chooses as it writes."""
        self._left_to_delta = self.unknown | (lacking & table.defaults.keys() if table else set())
        self._computed: dict[str, str] = {}
        if table:
            computed = dict.fromkeys(self.unknown, "NULL") | table.defaults | table.generated
            self._computed = {name: sql for name, sql in computed.items() if name in lacking}
            types |= {name: table.schema.columns[name] for name in self._computed}
            self.constraints += [*table_constraints(table, self.unknown), *self._generated_constraints(table)]
        self.schema = TableSchema(types)
        if problems := list(self._column_problems()):
            self.mismatches.insert(0, builtin_check("schema", "; ".join(problems)))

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
        names = (name for name in self.schema.columns if name not in self._left_to_delta)
        return [
            f"rtrim({identifier(n)}) AS {identifier(n)}" if n in self._char_lengths else identifier(n) for n in names
        ]

    def _align(self, given_name: str, given: DataType, name: str, wanted: DataType) -> tuple[str, DataType]:
        value = identifier(given_name)
        try:
            if any(part.name == "void" for part in wanted.walk()):
                raise Inconvertible(f"{name} has only nulls and so no type. Cast it, or give it a type in the contract")
            conversion = self._converter.convert(value, given, wanted, name)
        except Inconvertible as problem:
            self.mismatches.append(builtin_check(f"type:{name}", str(problem), expected=str(wanted), found=str(given)))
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
            violation = f"have a {name} that {wanted} cannot hold exactly"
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
        needed = [*(table.schema.columns if table else ()), *(write.sequence_by if write.merge_key else ())]
        if table is None and write.mode != CUSTOM:
            needed += write.partition_by
        missing = [name for name in (*needed, *write.merge_key) if self.schema.type_of(name) is None]
        missing += [name for name in self.unknown if name.lower() in map(str.lower, write.merge_key)]
        if missing:
            yield f"the batch has no {listed(dict.fromkeys(missing), 'or')}"
        if table:
            if (
                new := [name for name in self.schema.columns if not table.schema.type_of(name)]
            ) and not write.merge_schema:
                yield f"the table has no {listed(new, 'or')}; merge_schema=True adds new columns"
            if taken := [
                name for name, is_open in table.identities.items() if not is_open and name not in self.unknown
            ]:
                yield f"the table always generates {listed(taken)}, so the batch must leave it out"
        parts = (part for data_type in self.schema.columns.values() for part in data_type.walk())
        names = [*self.schema.columns, *(name for part in parts for name, _ in part.children)]
        odd = [repr(name) for name in names if _NEEDS_COLUMN_MAPPING.search(name)]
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
