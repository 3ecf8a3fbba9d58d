"""Seeded contracts that pass lint, with every key of the format and text that YAML, SQL or ODCS could misread."""

from random import Random

import yaml

from lakegate.contracts import Payload, read_metadata

TABLES = ["silver.orders", "bronze.orders", "orders", "Files/In box/2026", "lh.dbo.`a.b`", "größe", "1st", "customers"]
COLUMNS = ["id", "Amount", "order date", "a.b", "no", "null", "1.10", "größe", "a,b", "x`y", "from", "<<", "#", "a: b"]
TEXTS = ["NO", "1.10", "007", "1e3", "null", "~", "a: b", "# x", "it's", 'a "b"', "a\nb", "\\d+", "日本", "😀", "9:30"]
TEXTS += [
    "2026-01-01",
    "{table}",
    "${HOME}",
    "tRue",
    "a\u2028b",
    "a\x85b",
    "- x",
    "a\tb",
    "y",
    "0o17",
    "=",
    "a\n  b\n\nc",
]
NUMBERS = ["0", "1", "1.50", "24.0", "1e3", "1E-50", "007", "1_000", "12345678901234567890.123456789"]
TYPES = {
    None: [*NUMBERS, *TEXTS],
    "varchar(5)": [*NUMBERS, *TEXTS, " a ", ""],
    "bigint": [*NUMBERS, "-5"],
    "decimal(12,2)": NUMBERS,
    "double": [*NUMBERS, "NaN"],
    "date": ["2026-01-01", "31 March 2027"],
    "timestamp_ntz": ["2026-01-01T06:00", "2026-01-01 06:00:00+01:00"],
    **dict.fromkeys(("boolean", "binary", "variant", "array<int>", "map<string,int>"), ("true", "no")),
    "struct<a:int,`b c`:array<struct<d:binary>>,` e`:date>": ["1"],
    "struct<a:struct<b:map<int,date>>>": ["1"],
}
CONDITIONS = ["id > 0", "a = ') AND (' OR b", "x > 0 -- why", "x > 0;", "id IN (SELECT id FROM orders)", "a\nOR b"]
QUERIES = [
    "SELECT SUM(id) FROM {table}",
    "SELECT AVG(id) FROM {batch} JOIN {table} USING (id)",
    "SELECT COUNT(*) FROM {table} WHERE NOT (id > 0)",
    "SELECT COUNT(*) FROM silver.orders JOIN customers USING (id);",
    "SELECT COUNT(*) FROM {table} WHERE note = '{property}'",
]
ALLOWANCES = ["0", "3", "0%", "1.50%"]
ON_FAIL = ["warn", "quarantine", "block"]


def random_registry(seed):
    """As many of its tables as pass lint."""
    dice = _Dice(seed)
    text = yaml.safe_dump({"tables": {name: dice.contract() for name in dice.some(TABLES)}}, sort_keys=False)
    metadata, findings = read_metadata(Payload(files={"table_registry.yml": text}))
    errors = [finding for finding in findings if finding.severity == "error"]
    assert all(finding.table for finding in errors), errors
    return {name: each for name, each in metadata.contracts.items() if name not in {error.table for error in errors}}


class _Dice(Random):
    def some(self, choices, most=3):
        return self.sample(choices, self.randint(1, min(most, len(choices))))

    def keys(self, chance=0.35, **choices):
        return {key: self.choice(values) for key, values in choices.items() if self.random() < chance}

    def columns(self):
        return [self.choice([name, name, name.upper()]) for name in self.some(COLUMNS)]

    def contract(self):
        columns = {name: self.column() for name in self.some(COLUMNS, 4)}
        change = {"version": "2.0"} | self.keys(
            summary=TEXTS, effective=["2027-01-31"], notified=[["a"]], approved_by=TEXTS
        )
        return self.keys(
            0.8, columns=[columns], checks=[[self.check() for _ in range(self.randint(1, 4))]]
        ) | self.keys(
            version=["1.10", "v2", "0.0.0", "2.1.0-rc.1"],
            owner=TEXTS[:4],
            description=[*TEXTS, ""],
            compatibility=["frozen", "none"],
            timezone=["Europe/Oslo"],
            delivery=[
                self.keys(
                    0.5,
                    mode=["append", "merge", "scd2"],
                    delete_when=["id < 0"],
                    control_columns=[["op"], self.columns()],
                    volatile_columns=[self.columns()],
                    sequence_by=[self.columns()],
                    partition_by=[self.columns()],
                    due=["00:00", "6pm", "06:00:30"],
                )
            ],
            draft=[True],
            consumers=[[{"name": self.choice(TEXTS)} | self.keys(contact=TEXTS, columns=[self.columns()])]],
            changes=[[change]],
            primary_key=[self.columns()],
            min_rows=[1, 10],
            max_rows=[0, 10, 10**20],
            row_count_mode=["total", "latest_available_date", "business_offset"],
            min_rows_date_check=[0, -1],
            freshness_hours=NUMBERS,
            freshness_column=COLUMNS,
            execution_freshness_hours=NUMBERS,
            on_fail=ON_FAIL,
            max_quarantine=ALLOWANCES,
            schema=[self.keys(0.6, required_columns=[self.columns()], extra_columns=["forbid"])],
            not_null_columns=[self.columns()],
        )

    def column(self):
        data_type = self.choice(list(TYPES))
        return {"type": data_type, **self.rules(TYPES[data_type])} | self.keys(
            0.25,
            description=TEXTS,
            classification=TEXTS,
            renamed_from=["former", "former name"],
            deprecated=[{"remove_after": "2027-03-31"} | self.keys(reason=TEXTS)],
            tolerance=ALLOWANCES,
            on_fail=ON_FAIL,
        )

    def rules(self, values):
        return self.keys(
            0.2,
            not_null=[True],
            not_blank=[True],
            unique=[True],
            min=values[:2],
            max=values,
            min_length=[0, 1],
            max_length=[1, 5],
            values=[self.some(values) + [None] * self.randint(0, 1)],
            pattern=[*TEXTS, " ", ""],
            references=[f"{self.choice([*TABLES, 'gold.orders'])}.{self.choice(['id', 'id', '`a.b`', 'order date'])}"],
        )

    def check(self):
        row_keys = self.keys(where=CONDITIONS, tolerance=ALLOWANCES)
        column, at_times_column = {"column": self.columns()[0]}, self.keys(column=COLUMNS)
        expects = {
            f"expect_{each}": self.choice(NUMBERS) for each in self.some(["eq", "ne", "lt", "le", "gt", "ge"], 2)
        }
        kwargs = self.keys(
            column=COLUMNS, mostly=[0.5, 1e-7], value_set=[[*self.some(TEXTS), 1, True, None, {"a": []}]]
        )
        kind = self.choice(
            [
                column | (self.rules(TYPES[None]) or {"not_null": True}) | row_keys,
                column | (self.rules(NUMBERS) or {"unique": True}) | row_keys,
                at_times_column | {"unique": self.columns()} | row_keys,
                at_times_column | {"row": self.choice(CONDITIONS)} | row_keys,
                at_times_column | {"sql": self.choice(QUERIES)} | expects,
                {"volume": {"within": "30%"}},
                {"references": {"columns": ["id", "a.b"], "to": "gold.orders"} | self.keys(to_columns=[["x", "y"]])}
                | row_keys,
                {
                    "reconciles": {"with": self.choice(TABLES)}
                    | self.keys(
                        measure=["sum(id)"], within=["0.50", "1%"], with_measure=["max(x)"], with_where=CONDITIONS
                    )
                }
                | self.keys(where=CONDITIONS),
                at_times_column
                | {"expectation": self.choice(["expect_column_to_exist", "expect_x"]), "kwargs": kwargs},
            ]
        )
        return kind | self.keys(0.4, name=[*TEXTS, "check_1", "freshness"], description=TEXTS, on_fail=ON_FAIL)
