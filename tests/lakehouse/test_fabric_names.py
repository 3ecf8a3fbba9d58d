"""What names mean in OneLake and in Fabric's catalog."""

from base64 import b32hexencode

import pytest

from lakegate import UsageError
from lakegate.config.settings import Environment, Location
from lakegate.contracts import Payload, load_metadata
from lakegate.lakehouse.resolver import TableResolver

HOST = "onelake.dfs.fabric.microsoft.com"
SILVER = Location(workspace="Sales", lakehouse="LH_Silver")
ROOT = f"abfss://Sales@{HOST}/LH_Silver.Lakehouse"
BY_ID = f"abfss://1111@{HOST}/2222"


def resolver_for(registry="{}", folders=(), attached=None, evidence=None, **locations):
    """Each of `folders` is under the silver lakehouse's `Tables/`."""
    paths = [f"{ROOT}/Tables/{folder}" for folder in folders]

    def under(url):
        return sorted({path.removeprefix(f"{url}/").split("/")[0] for path in paths if path.startswith(f"{url}/")})

    metadata = load_metadata(Payload(files={"table_registry.yml": registry}))
    return TableResolver(metadata, Environment(locations=locations, evidence=evidence), under, attached=attached)


def test_no_table_is_created_in_a_schema_of_a_lakehouse_without_schemas():
    with pytest.raises(UsageError, match=r"has no schemas.* a location called silver"):
        resolver_for(default=SILVER).address("silver.orders", to_write=True)
    with pytest.raises(UsageError, match="has no schemas"):
        resolver_for(gold=Location(path=ROOT, schema="marts")).address("gold.sales", to_write=True)


@pytest.mark.parametrize(
    ("key", "folders", "expected"),
    [
        ("default", ["dbo"], "silver/orders"),
        ("default", ["silver/orders/_delta_log"], "silver/orders"),
        ("silver", ["silver/_delta_log"], "orders"),
        ("silver", ["silver/orders/_delta_log"], "silver/orders"),
        ("silver", ["dbo"], "dbo/orders"),
    ],
)
def test_a_table_is_written_where_it_is_or_where_fabric_would_list_it(key, folders, expected):
    resolver = resolver_for(folders=folders, **{key: SILVER})
    assert resolver.address("silver.orders", to_write=True).path == f"{ROOT}/Tables/{expected}"


def test_tables_that_are_already_in_such_schemas_stay_apart():
    folders = ["raw/orders/_delta_log", "gold/orders/_delta_log"]
    resolver = resolver_for("{raw.orders: {}, gold.orders: {}}", folders, raw=SILVER, gold=SILVER)
    assert resolver.address("raw.orders", to_write=True).path == f"{ROOT}/Tables/raw/orders"


def test_evidence_stays_in_its_schema_and_new_tables_go_where_fabric_lists_them():
    resolver = resolver_for(folders=["quality/runs/_delta_log"], evidence=Location(path=ROOT, schema="quality"))
    paths = [resolver.evidence(table).path for table in ("runs", "events")]
    assert paths == [f"{ROOT}/Tables/quality/runs", f"{ROOT}/Tables/events"]


def test_the_catalog_gets_a_name_as_it_was_written():
    resolver = resolver_for("""
        # lh_sales.dbo.orders is loaded nightly.
        LH_Sales.dbo.Orders:
          description: Not LH_SALES.DBO.ORDERS_OLD.
          columns: {city: {references: LH_Geo.dbo.cities.id}}
          checks: [{name: same, sql: "SELECT count(*) FROM `My Space`.LH_Raw.dbo.orders", expect_gt: 0}]
    """)
    names = ["lh_sales.dbo.orders", "lh_geo.dbo.cities", "my space.lh_raw.dbo.orders", resolver.named("LH_X.t"), "a.b"]
    assert [resolver.address(name).sql.replace("`", "") for name in names] == [
        "LH_Sales.dbo.Orders",
        "LH_Geo.dbo.cities",
        "My Space.LH_Raw.dbo.orders",
        "LH_X.t",
        "a.b",
    ]
    assert str(resolver.address("lh_sales.dbo.orders")) == "lh_sales.dbo.orders"


@pytest.mark.parametrize(
    ("schema", "setup", "expected"),
    [
        ("dbo", {}, "lh_silver.dbo.orders"),
        ("dbo", {"registry": "dbo.orders:"}, "lh_silver.dbo.orders"),
        ("dbo", {"registry": "LH_Silver.orders:"}, "lh_silver.orders"),
        ("dbo", {"registry": "orders:", "attached": Location(path=BY_ID)}, "orders"),
        ("raw", {"registry": "orders:", "attached": Location(path=BY_ID)}, "raw.orders"),
        ("dbo", {"silver": SILVER, "folders": ["dbo/orders/_delta_log"]}, "silver.orders"),
        ("dbo", {"gold": Location(workspace="Sales", lakehouse="gold")}, "lh_silver.dbo.orders"),
    ],
)
def test_an_input_has_its_logical_name_and_not_that_of_the_catalogs_database(schema, setup, expected):
    database = b32hexencode(f"default%Sales%LH_Silver%{schema}".encode()).decode().rstrip("=").lower()
    assert resolver_for(**setup).name_of(f"{BY_ID}/Tables/{schema}/orders", f"{database}.orders") == expected


@pytest.mark.parametrize(
    ("key", "folder"), [("warehouse", "DW.Warehouse"), ("mirrored_database", "DW.MountedRelationalDatabase")]
)
def test_a_warehouse_or_a_mirrored_database_is_read_and_never_holds_the_evidence(key, folder):
    resolver = resolver_for(default=Location(workspace="Sales", **{key: "DW"}))
    address = resolver.address("sales.orders", to_write=True)
    assert (address.path, address.is_read_only) == (f"abfss://Sales@{HOST}/{folder}/Tables/sales/orders", True)
    with pytest.raises(UsageError, match="DW can only be read"):
        resolver.evidence("runs")
