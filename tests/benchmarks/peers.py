"""Other ways to make the same checks. Each gives the number of bad rows for each rule, in order."""

from datetime import timedelta

from pyspark.sql import functions

from tests.benchmarks.workload import NOT_NULL, NOW, REFERENCE, UNIQUE


def one_action_per_check(orders, customers, rules):
    def count(rule):
        if rule is UNIQUE:
            return repeats(orders.where("order_id IS NOT NULL"))
        if rule is REFERENCE:
            return orders.where("customer_id IS NOT NULL").join(customers, "customer_id", "left_anti").count()
        return orders.where(rule.bad).count()

    orders.count()
    orders.selectExpr("max(updated_at)").collect()
    return list(map(count, rules))


def by_hand(orders, customers, rules):
    """The floor: one scan, one pass of keys packed into words, a broadcast parent, and nothing recorded."""
    simple = [rule for rule in rules if rule.bad]
    [row] = orders.selectExpr(*(f"count_if({rule.bad})" for rule in simple), "count(*)", "max(updated_at)").collect()
    counts = dict(zip((rule.bad for rule in simple), row, strict=False))
    keys = orders.where("order_id IS NOT NULL").selectExpr("order_id", "shiftright(order_id, 6) AS word")
    bit = "shiftleft(1L, CAST(order_id & 63 AS INT))"
    counted = (f"count(*) - bit_count(bit_or({bit})) AS surplus", f"bit_count(bit_or({bit}) ^ bit_xor({bit})) AS even")
    crowded = keys.groupBy("word").agg(*map(functions.expr, counted)).where("surplus > 0")
    [(are_pairs, pairs)] = crowded.selectExpr("bool_and(surplus = even)", "sum(even)").collect()
    repeated = 2 * pairs if are_pairs else repeats(keys.join(functions.broadcast(crowded), "word", "left_semi"))
    orphans = _orphans(orders, customers)
    return [repeated if rule is UNIQUE else orphans if rule is REFERENCE else counts[rule.bad] for rule in rules]


def deequ(orders, customers, rules):
    """It has no reference check and no maximum of a timestamp, so those are by hand."""
    from pydeequ import analyzers

    spark = orders.sparkSession
    runner = analyzers.AnalysisRunner(spark).onData(orders).addAnalyzer(analyzers.Size())
    for rule in rules:
        if rule.bad:
            runner = runner.addAnalyzer(analyzers.Compliance(rule.bad, f"({rule.bad}) IS TRUE"))
    result = runner.addAnalyzer(analyzers.Uniqueness(["order_id"])).run()
    metrics = {row["instance"]: row["value"] for row in analyzers.AnalyzerContext.successMetricsAsJson(spark, result)}
    rows, orphans = metrics["*"], _orphans(orders, customers)
    orders.selectExpr("max(updated_at)").collect()
    repeated = round((1 - metrics["order_id"]) * rows * (1 - metrics["order_id IS NULL"]))
    return [
        repeated if rule is UNIQUE else orphans if rule is REFERENCE else round(metrics[rule.bad] * rows)
        for rule in rules
    ]


def great_expectations(orders, customers, rules):
    """It has neither references nor free conditions, so it is given columns that are null where those are broken."""
    from great_expectations import expectations

    conditions = {f"condition_{number}": rule.bad for number, rule in enumerate(rules) if "row" in rule.check}
    frame = orders.selectExpr("*", *(f"if({bad}, NULL, 1) AS {name}" for name, bad in conditions.items()))
    suite = [_twin(rule, number) for number, rule in enumerate(rules) if rule is not REFERENCE]
    if "updated_at" in orders.columns:
        suite += [
            expectations.ExpectTableRowCountToBeBetween(min_value=1),
            expectations.ExpectTableColumnsToMatchSet(column_set=NOT_NULL, exact_match=False),
            expectations.ExpectColumnMaxToBeBetween(
                column="updated_at", min_value=NOW.replace(tzinfo=None) - timedelta(1)
            ),
        ]
    results = list(_validate_for_counts(frame, suite))
    if REFERENCE in rules:
        joined = orders.join(functions.broadcast(customers.selectExpr("*", "1 AS found")), "customer_id", "left")
        found = joined.selectExpr("if(customer_id IS NULL, 1, found) AS customer_id")
        results += _validate_for_counts(found, [_twin(REFERENCE, rules.index(REFERENCE))])
    counts = {each.expectation_config.meta.get("rule"): each.result.get("unexpected_count") for each in results}
    return [counts[number] for number in range(len(rules))]


def _twin(rule, number):
    from great_expectations import expectations

    check = rule.check
    shared = {"column": check.get("column", f"condition_{number}"), "meta": {"rule": number}}
    if rule is UNIQUE:
        return expectations.ExpectColumnValuesToBeUnique(**shared | {"column": "order_id"})
    if "min" in check:
        return expectations.ExpectColumnValuesToBeBetween(min_value=check["min"], max_value=check["max"], **shared)
    if "values" in check:
        return expectations.ExpectColumnValuesToBeInSet(value_set=check["values"], **shared)
    if "pattern" in check:
        return expectations.ExpectColumnValuesToMatchRegex(regex=check["pattern"], **shared)
    return expectations.ExpectColumnValuesToNotBeNull(**shared)


def _validate_for_counts(frame, suite):
    """Straight on its engine and with no samples: the least work that it can be asked for."""
    from great_expectations.core.batch import Batch
    from great_expectations.execution_engine import SparkDFExecutionEngine
    from great_expectations.validator.validator import Validator

    validator = Validator(SparkDFExecutionEngine(spark=frame.sparkSession, persist=False), batches=[Batch(data=frame)])
    validator.metrics_calculator.show_progress_bars = False
    asked = {"result_format": {"result_format": "BASIC", "partial_unexpected_count": 0}, "catch_exceptions": False}
    return validator.graph_validate([each.configuration for each in suite], asked)


def repeats(keys, column="order_id"):
    return keys.groupBy(column).count().where("count > 1").selectExpr("sum(count)").collect()[0][0] or 0


def _orphans(orders, customers):
    children = orders.where("customer_id IS NOT NULL")
    return children.join(functions.broadcast(customers), "customer_id", "left_anti").count()
