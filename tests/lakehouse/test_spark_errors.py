import pytest

from lakegate.contracts.sql import parse_condition
from lakegate.lakehouse.spark_errors import SparkFailed, describe, redact_errors


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("[CAST_INVALID_INPUT] The value 'SECRET' cannot be cast", "CAST_INVALID_INPUT"),
        ("Job aborted: org.apache.spark.SparkRuntimeException: [USER_RAISED_EXCEPTION] [SECRET]", "USER_RAISED"),
        ("An exception was thrown from the Python worker.\nValueError: [SECRET] is not valid", "RuntimeError"),
        ("[UNRESOLVED_COLUMN] `nope` cannot be resolved.; line 1 pos 7;\nLocalRelation [SECRET]", "`nope`"),
    ],
)
def test_an_error_is_named_without_its_values(text, shown):
    described = describe(RuntimeError(text))
    assert shown in described
    assert "SECRET" not in described


def test_the_file_the_column_and_the_constraint_are_named(sandbox, spark):
    table = f"delta.`{sandbox.path('t')}`"
    spark.sql(f"CREATE TABLE {table} (id INT NOT NULL, note STRING) USING delta")
    spark.sql(f"ALTER TABLE {table} ADD CONSTRAINT short_note CHECK (length(note) < 3)")
    (sandbox.folder / "broken.parquet").write_text("SECRET" * 9)
    sandbox.frame("qty", "'SECRET'").write.parquet(str(sandbox.folder / "text"))
    failures = {
        "constraint short_note": lambda: spark.sql(f"INSERT INTO {table} VALUES (1, 'SECRET')"),
        "column id": lambda: spark.sql(f"INSERT INTO {table} SELECT int(nullif(id, 0)), '' FROM range(1)"),
        "broken.parquet": spark.read.schema("a INT").parquet(str(sandbox.folder / "broken.parquet")).collect,
        "qty": spark.read.schema("qty INT").parquet(str(sandbox.folder / "text")).collect,
    }
    for name, fail in failures.items():
        with pytest.raises(SparkFailed) as raised, redact_errors("go on"):
            fail()
        assert (name in str(raised.value), "SECRET" in str(raised.value)) == (True, False), (name, raised.value)


def test_a_conversion_fails_without_quoting_its_value_even_in_sparks_own_error(spark):
    condition = parse_condition("TO_NUMBER(substr(v, 1, 9), '99') = 7 AND to_binary(hex(v)) = to_binary(v, 'utf-8')")
    query = f"SELECT {condition.bound(str)} FROM VALUES ('7'), (NULL), (%s) AS t(v)"
    assert [each for (each,) in spark.sql(query % "'8'").collect()] == [True, None, False]
    with pytest.raises(Exception, match="to_number cannot read a value") as raised:
        spark.sql(query % "upper('secret')").collect()
    assert ("SECRET" in str(raised.value), "Use try_to_number" in describe(raised.value)) == (False, True)


def test_a_switch_prints_the_whole_error_and_keeps_it_out_of_the_message(monkeypatch, capsys):
    error = RuntimeError("[CAST_INVALID_INPUT] The value 'SECRET' cannot be cast")
    assert ("LAKEGATE_SHOW_SPARK_ERRORS=1" in describe(error), capsys.readouterr().err) == (True, "")
    monkeypatch.setenv("LAKEGATE_SHOW_SPARK_ERRORS", "1")
    assert ("SECRET" in describe(error), "SECRET" in capsys.readouterr().err) == (False, True)
