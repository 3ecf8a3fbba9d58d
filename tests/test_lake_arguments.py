"""A wrong argument is refused before any Spark job, with a message that says what to pass."""

import polars
import pytest

from lakegate import Lake, UsageError, connect


def frame_of(module):
    return type("DataFrame", (), {"__module__": module})()


@pytest.mark.parametrize(
    ("given", "ending"),
    [
        (frame_of("pyspark.pandas.frame"), "not a pyspark DataFrame. Convert it with df.to_spark()."),
        (polars.LazyFrame(), "not a polars LazyFrame. Call its collect()."),
        (frame_of("dask.dataframe"), "not a dask DataFrame."),
        ("silver.orders", "not a str. The DataFrame comes first, and then the table's name."),
        ([], "not a list."),
    ],
)
def test_publish_names_the_library_of_what_it_was_given(given, ending):
    with pytest.raises(UsageError) as raised:
        Lake.publish(None, given, "silver.orders")
    assert str(raised.value).endswith(ending)


def test_connect_asks_for_a_spark_session():
    with pytest.raises(UsageError, match="first argument of connect must be a SparkSession"):
        connect("contracts")
