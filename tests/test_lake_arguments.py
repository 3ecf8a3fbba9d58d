"""A wrong argument is refused before any Spark job, with a message that says what to pass."""

import pytest

from lakegate import Lake, UsageError, connect


def frame_of(module):
    return type("DataFrame", (), {"__module__": module})()


@pytest.mark.parametrize(
    ("given", "ending"),
    [
        (frame_of("pandas.core.frame"), "not a pandas DataFrame. Convert it with spark.createDataFrame(df)."),
        (frame_of("pyspark.pandas.frame"), "not a pyspark.pandas DataFrame. Convert it with df.to_spark()."),
        (frame_of("polars.dataframe.frame"), "Convert it with spark.createDataFrame(df.to_pandas())."),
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
