"""Orders with 24 checks. Each of the 21 row rules is broken by about one row in 4,200, scattered."""

import json
from datetime import UTC, datetime
from typing import NamedTuple

import lakegate

CUSTOMERS = 500_000
NOW = datetime(2026, 1, 1, 12, tzinfo=UTC)
STATUSES = ["open", "paid", "shipped", "returned", "cancelled"]
COUNTRIES = ["DE", "DK", "FR", "NO", "SE", "US"]
EMAIL = r"^[^@]+@[^@]+\.[a-z]+$"
NOT_NULL = ["order_id", "customer_id", "amount", "quantity", "status", "email", "order_date", "updated_at"]
RANGES = {"amount": (0, 10_000), "discount": (0, 1000), "quantity": (1, 100), "tax_rate": (0, 0.3)}
CONDITIONS = [
    "ship_date >= order_date",
    "discount <= amount",
    "updated_at >= order_date",
    "status <> 'shipped' OR ship_date IS NOT NULL",
]


class Rule(NamedTuple):
    check: dict
    """As a contract has it."""
    bad: str | None = None
    """SQL that is true of a bad row, unless that depends on other rows."""


def not_null(column):
    return Rule({"column": column, "not_null": True}, f"{column} IS NULL")


def between(column, low, high):
    return Rule({"column": column, "min": low, "max": high}, f"{column} < {low} OR {column} > {high}")


def among(column, values):
    return Rule({"column": column, "values": values}, f"{column} NOT IN {tuple(values)}")


def matching(column, pattern):
    return Rule({"column": column, "pattern": pattern}, f"{column} NOT RLIKE r'{pattern}'")


UNIQUE = Rule({"unique": ["order_id"]})
TEXT_KEY = Rule({"unique": ["event_id"]})
REFERENCE = Rule({"column": "customer_id", "references": "customers.customer_id"})
PROVABLE = [*map(not_null, NOT_NULL), *(between(name, *ends) for name, ends in RANGES.items() if name != "tax_rate")]
RULES = [
    *PROVABLE,
    between("tax_rate", *RANGES["tax_rate"]),
    among("status", STATUSES),
    among("country", COUNTRIES),
    matching("email", EMAIL),
    *(Rule({"row": condition}, f"NOT ({condition})") for condition in CONDITIONS),
    UNIQUE,
    REFERENCE,
]


def orders(spark, start, end, customers=CUSTOMERS, files=8, is_clean=False):
    def random(salt, size):
        return f"pmod(xxhash64(id, {salt}), {size})"

    def one_of(salt, words):
        return f"array{tuple(words)}[CAST({random(salt, len(words))} AS INT)]"

    day = f"date_sub(DATE'2026-01-01', CAST({random(1, 700)} AS INT))"
    good_and_bad = {
        "order_id": ("id", "NULL", "id - 1"),
        "customer_id": (random(2, customers), "NULL", "-1"),
        "amount": (f"CAST(100 + {random(3, 900_000)} / 100 AS DECIMAL(12,2))", "NULL", "20000", "0"),
        "discount": (f"CAST(1 + {random(4, 9000)} / 100 AS DECIMAL(12,2))", "-1"),
        "quantity": (f"CAST(1 + {random(5, 100)} AS INT)", "NULL", "0"),
        "tax_rate": (f"{random(6, 30)} / 100D", "0.9D"),
        "status": (f"if(fault = 20, 'shipped', {one_of(7, STATUSES)})", "NULL", "'lost'"),
        "country": (one_of(8, COUNTRIES), "'XX'"),
        "email": (f"concat('customer', {random(9, 10**7)}, '@example.com')", "NULL", "'nobody'"),
        "order_date": (day, "NULL"),
        "updated_at": (f"timestamp_seconds(unix_date({day}) * 86400L + {random(10, 40_000)})", "NULL", "timestamp(0)"),
        "ship_date": (f"date_add({day}, 2)", f"date_sub({day}, 1)", "NULL"),
    }
    faults, columns = iter(range(4200)), []
    for name, (good, *bad) in good_and_bad.items():
        cases = " ".join(f"WHEN {next(faults)} THEN {value}" for value in bad)
        columns.append(f"CASE fault {cases} ELSE {good} END AS {name}")
    fault = "-1" if is_clean else random(0, 4200)
    return spark.range(start, end, numPartitions=files).selectExpr("id", f"{fault} AS fault").selectExpr(*columns)


def customers(spark, count=CUSTOMERS, start=0):
    return spark.range(start, start + count, numPartitions=1).toDF("customer_id")


def merge(spark, path, start, end, customers=CUSTOMERS):
    """Changes the orders from `start` on, and adds those that are missing up to `end`."""
    changes = orders(spark, start, end, customers, files=1).where("order_id IS NOT NULL").dropDuplicates(["order_id"])
    spark.sql(
        f"MERGE INTO delta.`{path}` AS old USING {{changes}} AS new "
        f"ON old.order_id = new.order_id AND old.order_id >= {start} "
        "WHEN MATCHED THEN UPDATE SET status = 'paid' WHEN NOT MATCHED THEN INSERT *",
        changes=changes,
    )


def events(spark, start, end, files=8):
    """Their key looks like a UUID, and one in 4,200 repeats an earlier one."""
    number = "if(pmod(xxhash64(id), 4200) = 0, id DIV 2, id)"
    key = f"regexp_replace(md5(string({number})), '(.{{8}})(.{{4}})(.{{4}})(.{{4}})', '$1-$2-$3-$4-')"
    return spark.range(start, end, numPartitions=files).selectExpr(f"{key} AS event_id", "id % 100 AS kind")


def wide(spark, rows, columns=200):
    """A table, and five rules for each of its columns."""
    names = [f"c{number}" for number in range(columns)]
    values = (f"nullif(pmod(xxhash64(id, {salt}), 1000), 500) AS {name}" for salt, name in enumerate(names))
    rules = [
        rule
        for name in names
        for rule in (
            not_null(name),
            between(name, 1, 5000),
            between(name, -5000, 998),
            between(name, 0, 999),
            matching(name, "^[0-9]{2,3}$"),
        )
    ]
    return spark.range(rows, numPartitions=2).selectExpr(*values), rules


def row_checks(rules):
    return {"checks": [{"name": f"rule_{number}", **rule.check} for number, rule in enumerate(rules)]}


def contract(rules=RULES):
    """The row rules, and three checks of the table."""
    return row_checks(rules) | {
        "min_rows": 1,
        "row_count_mode": "total",
        "freshness_hours": 24,
        "freshness_column": "updated_at",
        "schema": {"required_columns": NOT_NULL},
    }


def connect(spark, folder, contracts):
    (folder / "contracts").mkdir(exist_ok=True)
    (folder / "contracts" / "table_registry.yml").write_text(json.dumps(contracts))
    return lakegate.connect(spark, folder / "contracts", lakehouse=folder / "lake")
