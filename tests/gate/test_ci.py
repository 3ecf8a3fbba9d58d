from pathlib import Path

import pytest

from lakegate.gate.ci.comment import MARKER
from tests.gate.project import REGISTRY

both_systems = pytest.mark.parametrize("system", ["github", "azure"])


@both_systems
def test_the_base_and_the_description_are_found(shop, enter, system):
    enter(system)
    report = shop.gate().json
    assert (report["base"], report["scope_mode"]) == ("origin/release/1", "downstream")
    assert (report["declared"], report["detected"]) == (["bronze.orders"], ["silver.orders"])


def test_in_a_merge_queue_the_base_comes_from_the_event(shop, enter, monkeypatch, tmp_path):
    enter("github")
    monkeypatch.setenv("GITHUB_BASE_REF", "")
    (tmp_path / "event.json").write_text('{"merge_group": {"base_ref": "refs/heads/release/1"}}')
    outcome = shop.gate()
    assert (outcome.code, outcome.json["base"]) == (1, "origin/release/1")


def test_github_gets_annotations_and_a_summary(shop, enter, tmp_path):
    enter("github")
    last = shop.run("gate").out.splitlines()[-1]
    assert last.startswith(f"::error file={REGISTRY},line=12,title=column-removed::silver.orders: the column amount")
    assert (tmp_path / "summary.md").read_text(encoding="utf-8").startswith("## ❌ Lakegate blocks")


def test_azure_gets_annotations_variables_and_a_summary(shop, enter):
    enter("azure")
    issue, detected, declared, summary = shop.run("gate").out.splitlines()[-4:]
    assert issue.startswith(f"##vso[task.logissue type=error;sourcepath={REGISTRY};linenumber=12;code=column-removed;]")
    assert detected == "##vso[task.setvariable variable=auto_detected_tables;]silver.orders"
    assert declared == "##vso[task.setvariable variable=pr_declared_tables;]bronze.orders"
    assert "Lakegate blocks" in Path(summary.removeprefix("##vso[task.uploadsummary]")).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("system", "written"), [("github", "a%2Cb;c]%3A%25.yml,"), ("azure", "a,b%3Bc%5D:%AZP25.yml;")]
)
def test_a_files_name_cannot_end_its_property(shop, enter, system, written):
    enter(system)
    (shop.root / "contracts/table_registry").mkdir()
    shop.git("mv", REGISTRY, "contracts/table_registry/a,b;c]:%.yml")
    assert written in shop.gate().err


@both_systems
def test_an_empty_description(shop, pull_request, enter, system):
    pull_request.description = None
    enter(system)
    assert shop.gate().json["scope"] == ["silver.orders"]


def test_azure_takes_the_description_from_its_variable_first(shop, enter, monkeypatch):
    enter("azure")
    monkeypatch.setenv("SYSTEM_PULLREQUEST_DESCRIPTION", "\ufeff## Affected Tables%0D%0A- gold.sales")
    assert shop.gate().json["declared"] == ["gold.sales"]


def test_azure_without_a_token_says_what_it_could_not_read(shop, enter, monkeypatch):
    enter("azure")
    monkeypatch.delenv("SYSTEM_ACCESSTOKEN")
    assert "System.AccessToken" in shop.gate().finding("description-unread")["message"]


def test_a_refused_request_for_the_description_is_an_error(shop, enter, monkeypatch):
    enter("azure")
    monkeypatch.setenv("SYSTEM_ACCESSTOKEN", "revoked-token")
    outcome = shop.gate()
    assert (outcome.code, "403" in outcome.err, "revoked-token" in outcome.err) == (3, True, False)


@both_systems
def test_one_comment_is_kept_up_to_date(shop, pull_request, enter, system):
    enter(system)
    pull_request.comments = [["User", f"> {MARKER}\nLooks good."] for _ in range(150)]
    for verdict in ("blocked", "passed"):
        shop.write({"gate.md": verdict, "live.md": "live"})
        assert shop.run("gate", "comment", "gate.md", "absent.md", "live.md").code == 0
        assert pull_request.comments[150:] == [["Bot", f"{MARKER}\n{verdict}\n\nlive"]]
    shop.run("gate", "comment", "absent.md")
    assert "no verdict" in pull_request.comments[150][1]


@both_systems
def test_a_persons_comment_is_never_taken_over(shop, pull_request, enter, system):
    enter(system)
    pull_request.comments = [["User", f"{MARKER}\nmine"]]
    shop.write({"gate.md": "a long line\n" * 10_000})
    shop.run("gate", "comment", "gate.md")
    (_, theirs), (_, ours) = pull_request.comments
    assert theirs.endswith("mine")
    assert len(ours) < 65_536
    assert ours.endswith("a long line\n\nThe rest is in the log of the run.")


def test_a_comment_that_is_refused_names_the_permission(shop, enter, monkeypatch):
    enter("github")
    monkeypatch.setenv("GITHUB_TOKEN", "read-only")
    outcome = shop.run("gate", "comment", "gate.md")
    assert (outcome.code, "pull-requests: write" in outcome.err) == (3, True)


def test_a_comment_outside_ci_is_wrong_usage(shop):
    assert shop.run("gate", "comment", "gate.md").code == 2
