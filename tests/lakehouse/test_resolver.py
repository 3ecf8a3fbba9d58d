import pytest

from lakegate import AmbiguousTable, TableNotFound, UsageError
from lakegate.contracts import Payload, load_metadata
from lakegate.lakehouse.locations import choose_environment, onelake_url
from lakegate.lakehouse.resolver import TableResolver
from lakegate.quarantine.schema import quarantine_name

SETTINGS = """
environments:
  local:
    locations: {silver: {path: s}, gold: {path: g, schema: marts}}
    evidence: {path: e}
    quarantine: {path: q}
  prod:
    locations: {silver: {workspace: Sales, lakehouse: lh}}
"""


@pytest.fixture
def directory(tmp_path, monkeypatch):
    monkeypatch.delenv("LAKEGATE_ENV", raising=False)

    def make(*tables, governed=(), env=None, lakehouse=tmp_path):
        for table in tables:
            (tmp_path / table / "_delta_log").mkdir(parents=True)
        files = {"table_registry.yml": "\n".join(f"{name}:" for name in governed), "lakegate.yml": SETTINGS}
        metadata = load_metadata(Payload(files=files, folder=str(tmp_path / "contracts")))
        return TableResolver(metadata, choose_environment(metadata, env, None if env else lakehouse)[1], lambda url: [])

    return make


@pytest.mark.parametrize(
    ("name", "existing", "expected"),
    [
        ("silver.orders", ["Silver/Orders"], "Silver/Orders"),
        ("lh.silver.orders", ["silver/orders"], "silver/orders"),
        ("silver.orders", ["orders"], "orders"),
        ("silver.orders", ["other"], "silver/orders"),
        ("orders", ["dbo/orders"], "dbo/orders"),
        ("orders", ["dbo/other"], "dbo/orders"),
        ("orders", [], "orders"),
        ("raw.`tides.json`", ["raw/tides.json"], "raw/tides.json"),
    ],
)
def test_one_lakehouse(directory, tmp_path, name, existing, expected):
    assert directory(*(f"Tables/{path}" for path in existing)).address(name).path == f"{tmp_path}/Tables/{expected}"


@pytest.mark.parametrize(
    ("name", "existing", "governed"),
    [
        ("orders", ["orders", "dbo/orders"], []),
        ("orders", ["orders", "Orders"], []),
        ("silver.orders", ["orders", "silver/orders"], []),
        ("silver.orders", ["orders", "silver/other"], []),
        ("silver.orders", ["orders", "dbo/other"], []),
        ("silver.orders", ["orders", "bronze/other"], []),
        ("silver.orders", ["orders"], ["silver.orders", "bronze.orders"]),
    ],
)
def test_a_name_that_could_mean_two_tables(directory, name, existing, governed):
    with pytest.raises(AmbiguousTable):
        directory(*(f"Tables/{path}" for path in existing), governed=governed).address(name)


def test_nothing_is_written_by_a_guess(directory, tmp_path):
    lakehouse = directory("Sales.Lakehouse/Tables/orders", lakehouse=tmp_path / "Sales.Lakehouse")
    with pytest.raises(AmbiguousTable):
        lakehouse.address("silver.orders", to_write=True)
    for table in ("orders", "new"):
        assert lakehouse.address(f"sales.{table}", to_write=True).path.endswith(f"Lakehouse/Tables/{table}")


def test_a_folder_that_another_contract_spells_out_is_not_borrowed(directory, tmp_path):
    found = directory("Tables/orders", governed=["orders", "silver.orders"])
    assert found.address("silver.orders").path == f"{tmp_path}/Tables/silver/orders"


@pytest.mark.parametrize(
    ("name", "advice"),
    [("orders", "Did you mean silver.orders?"), ("visits", "Put silver or gold and a dot before it.")],
)
def test_a_bare_name_among_several_locations(directory, name, advice):
    with pytest.raises(TableNotFound) as raised:
        directory(governed=["silver.orders"], env="local").address(name)
    assert str(raised.value) == f"{name} names no location. {advice}"


def test_environments(directory, tmp_path, monkeypatch):
    local = directory("s/Tables/orders", env="Local")
    addresses = [
        local.address("silver.orders"),
        local.address("gold.x"),
        local.evidence("r"),
        local.quarantine("q", "gold.x"),
    ]
    assert [address.path.removeprefix(f"{tmp_path}/") for address in addresses] == [
        "s/Tables/orders",
        "g/Tables/marts/x",
        "e/Tables/r",
        "q/Tables/q",
    ]
    assert local.name_of(f"{tmp_path}/s/Tables/orders") == "silver.orders"
    with pytest.raises(TableNotFound, match="Did you mean silver"):
        local.address("silvr.orders")
    with pytest.raises(UsageError, match="Did you mean prod"):
        directory(env="prd")
    with pytest.raises(UsageError, match="Choose local or prod"):
        directory(lakehouse=None)

    monkeypatch.setenv("LAKEGATE_ENV", "prod")
    expected = "abfss://Sales@onelake.dfs.fabric.microsoft.com/lh.Lakehouse/Tables/orders"
    assert directory(lakehouse=None).address("silver.orders").path == expected


@pytest.mark.parametrize(
    "names", [("My Sales", "lh"), ("Sales", "5b0e3c1e-7f0a-4c57-9d1c-2f6f3c8a9e11"), ("a@b/", "lh")]
)
def test_names_that_onelake_cannot_take(names):
    with pytest.raises(UsageError, match="ids of both"):
        onelake_url(*names)


def test_no_two_tables_share_a_quarantine():
    names = ["a.b", "a_b", "a__b", "a_.b", "a b", "`a.b`", "Files/a/b", "Files/A/b", "x" * 300, "x" * 301]
    assert len(set(map(quarantine_name, names))) == len(names)
    assert quarantine_name("silver.orders") == "lakegate_quarantine_silver__orders"
