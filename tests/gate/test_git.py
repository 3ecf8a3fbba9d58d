import subprocess
import sys

import pytest

from tests.gate.project import AMOUNT, NOTEBOOK, REGISTRY, SHOP


def test_other_peoples_merges_do_not_count(shop):
    shop.git("switch", "main")
    shop.edit(REGISTRY, AMOUNT, AMOUNT + "      tax: {type: int}\n")
    shop.commit()
    shop.git("switch", "change")
    shop.write({"pipelines/ingest.DataPipeline/pipeline-content.json": "[]"})
    shop.commit()
    report = shop.gate().json
    assert (report["affected"], report["changes"]) == (["bronze.orders"], [])
    assert report["merge_base"] == shop.git("rev-parse", "HEAD^")


@pytest.mark.parametrize("base", ["nowhere", "--output=written", "main; touch written"])
def test_an_unknown_base_is_an_error_with_the_remedy(shop, base):
    outcome = shop.gate(f"--base={base}")
    assert (outcome.code, outcome.out) == (3, "")
    assert "git fetch origin" in outcome.err
    assert shop.git("status", "--short") == ""


def test_a_shallow_clone_is_an_error_with_the_remedy(shop, tmp_path):
    shop.commit()
    shop.git("clone", "--depth=1", shop.root.as_uri(), str(tmp_path / "shallow"))
    outcome = shop.gate("--contracts", tmp_path / "shallow/contracts")
    assert outcome.code == 3
    assert all(words in outcome.err for words in ("shallow clone", "git fetch --unshallow", "fetch-depth: 0"))


def test_unrelated_histories(shop):
    shop.git("checkout", "--orphan", "fresh")
    shop.write({"notes.txt": "a fresh start"})
    shop.commit()
    outcome = shop.gate()
    assert (outcome.code, "share no history" in outcome.err) == (3, True)


def test_no_commit_yet(empty):
    empty.write(SHOP)
    outcome = empty.gate()
    assert (outcome.code, "no commit yet" in outcome.err) == (3, True)


def test_outside_a_repository(shop):
    (shop.root / ".git").rename(shop.root / "not-git")
    outcome = shop.gate()
    assert (outcome.code, "git rev-parse failed" in outcome.err) == (3, True)


def test_without_git(shop, monkeypatch):
    monkeypatch.setenv("PATH", "")
    outcome = shop.gate()
    assert (outcome.code, "needs git" in outcome.err) == (3, True)


def test_the_default_branch_of_the_remote_is_the_base(shop):
    shop.write({NOTEBOOK: "changed"})
    shop.commit()
    shop.git("update-ref", "refs/remotes/origin/develop", "HEAD")
    shop.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/develop")
    assert shop.gate().json["affected"] == shop.gate("--base", "develop").json["affected"] == []
    assert shop.gate("--base", "main").json["affected"] == ["silver.orders"]


def test_files_are_named_from_the_root_wherever_it_runs(shop, monkeypatch):
    shop.edit(REGISTRY, AMOUNT)
    monkeypatch.chdir("notebooks")
    assert shop.gate("--contracts", "../contracts").finding("column-removed")["file"] == REGISTRY


def test_inside_a_hook(shop, monkeypatch):
    shop.edit(REGISTRY, AMOUNT)
    monkeypatch.setenv("GIT_DIR", str(shop.root / ".git"))
    assert shop.gate().findings == ["error column-removed"]


def test_moving_the_contracts_hides_no_break(shop):
    shop.edit(REGISTRY, AMOUNT)
    shop.git("mv", "contracts", "metadata")
    outcome = shop.gate("--contracts", "metadata")
    assert (outcome.json["affected"], outcome.findings) == (["silver.orders"], ["error column-removed"])


def test_splitting_the_registry_is_no_change(shop):
    (shop.root / REGISTRY).unlink()
    first, gold, rest = SHOP[REGISTRY].partition("  gold.sales:")
    shop.write({"contracts/table_registry/a.yml": first, "contracts/table_registry/b/c.yml": f"tables:\n{gold}{rest}"})
    assert shop.gate().json["affected"] == []


def test_a_registry_that_is_a_link(shop):
    (shop.root / REGISTRY).rename("registry.yml")
    (shop.root / REGISTRY).symlink_to("../registry.yml")
    shop.merge()
    shop.edit("registry.yml", AMOUNT)
    assert shop.gate().findings == ["error column-removed"]


def test_the_change_that_adopts_lakegate_passes(empty):
    empty.merge()
    empty.write(SHOP)
    outcome = empty.gate()
    assert outcome.findings == []
    assert [change["code"] for change in outcome.json["changes"]] == ["table-added"] * 3


def test_an_unreadable_base_warns_and_does_not_block_its_fix(shop):
    shop.write({REGISTRY: "tables: ["})
    shop.merge()
    shop.write(SHOP)
    assert shop.gate().findings == ["warning base-unreadable"]


def test_the_gate_imports_neither_spark_nor_a_network_client(shop):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "lakegate", "gate"], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert (done.returncode, "lakegate.gate.run" in imported) == (0, True)
    assert not imported & {"pyspark", "delta", "requests", "msal"}
