import pytest

from lakegate.wording import did_you_mean

TABLES = ["silver.orders", "bronze.orders", "silver.order_lines", "lh_sales.gold.Daily"]


@pytest.mark.parametrize(
    ("word", "meant"),
    [
        ("orders", "bronze.orders or silver.orders"),
        ("Ordres", "bronze.orders or silver.orders"),
        ("order_lines", "silver.order_lines"),
        ("silver_orders", "silver.orders"),
        ("silver.order", "silver.orders"),
        ("gold.daily", "lh_sales.gold.Daily"),
        ("daily", "lh_sales.gold.Daily"),
        ("customers", None),
    ],
)
def test_a_name_is_suggested_from_its_last_parts_too(word, meant):
    assert did_you_mean(word, TABLES) == (f" Did you mean {meant}?" if meant else "")
