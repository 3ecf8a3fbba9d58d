"""The expectations that run on Spark and their arguments, so that importing needs no Great Expectations.

A test compares this list with the installed version.
"""

_BOUNDS = "min_value max_value"
_RANGE = f"{_BOUNDS} strict_min strict_max"
_STATISTICS = (
    "max mean median min stdev sum unique_value_count proportion_of_non_null_values proportion_of_unique_values"
)

_ON_A_COLUMN = {
    **{f"{statistic}_to_be_between": _RANGE for statistic in _STATISTICS.split()},
    **{f"distinct_values_to_{relation}_set": "value_set*" for relation in ("be_in", "contain", "equal")},
    "kl_divergence_to_be_less_than": (
        f"partition_object threshold internal_weight_holdout tail_weight_holdout bucketize_data {_BOUNDS}"
    ),
    "most_common_value_to_be_in_set": "value_set* ties_okay",
    "quantile_values_to_be_between": "quantile_ranges* allow_relative_error",
    "to_exist": "column_index",
    "type_to_be": "type_*",
}
_ON_EACH_VALUE = {
    "value_lengths_to_be_between": _RANGE,
    "value_lengths_to_equal": "value*",
    "value_z_scores_to_be_less_than": "threshold* double_sided*",
    "values_to_be_between": _RANGE,
    "values_to_be_decreasing": "strictly",
    "values_to_be_in_set": "value_set*",
    "values_to_be_in_type_list": "type_list",
    "values_to_be_increasing": "strictly",
    "values_to_be_json_parseable": "",
    "values_to_be_null": "",
    "values_to_be_of_type": "type_*",
    "values_to_be_unique": "",
    "values_to_match_json_schema": "json_schema*",
    "values_to_match_regex": "regex",
    "values_to_match_regex_list": "regex_list* match_on",
    "values_to_match_strftime_format": "strftime_format*",
    "values_to_not_be_in_set": "value_set*",
    "values_to_not_be_null": "",
    "values_to_not_be_outliers": "method multiplier",
    "values_to_not_match_regex": "regex*",
    "values_to_not_match_regex_list": "regex_list*",
}
_ON_EACH_ROW = {
    "column_pair_values_a_to_be_greater_than_b": "column_A* column_B* or_equal",
    "column_pair_values_to_be_equal": "column_A* column_B*",
    "column_pair_values_to_be_in_set": "column_A* column_B* value_pairs_set*",
    "compound_columns_to_be_unique": "column_list*",
    "multicolumn_sum_to_equal": "column_list* sum_total*",
    "multicolumn_values_to_be_equal": "column_list*",
    "select_column_values_to_be_unique_within_record": "column_list*",
}
_ON_THE_TABLE = {
    "column_count_to_be_between": _BOUNDS,
    "column_count_to_equal": "value*",
    "columns_to_match_ordered_list": "column_list*",
    "columns_to_match_set": "column_set* exact_match",
    "row_count_to_be_between": _RANGE,
    "row_count_to_equal": "value*",
}

ARGUMENTS: dict[str, dict[str, bool]] = {
    prefix + name: {word.rstrip("*"): word.endswith("*") for word in f"{shared} {own}".split()}
    for prefix, shared, expectations in (
        ("expect_column_", "column*", _ON_A_COLUMN),
        ("expect_column_", "column* mostly", _ON_EACH_VALUE),
        ("expect_", "mostly ignore_row_if", _ON_EACH_ROW),
        ("expect_table_", "", _ON_THE_TABLE),
    )
    for name, own in expectations.items()
}
"""Each expectation's arguments, and whether each is required."""

_SIMPLE_TYPES = "Binary Boolean Byte Date Double Float Integer Long Short String Timestamp TimestampNTZ"
SPARK_TYPES = {f"{name}Type": name.lower().replace("ntz", "_ntz") for name in _SIMPLE_TYPES.split()}
"""The classes that stand for exactly one type."""
SPARK_TYPE_FAMILIES = ("ArrayType", "DecimalType", "MapType", "StructType")
