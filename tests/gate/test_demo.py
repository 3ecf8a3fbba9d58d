import shutil

from lakegate.cli.output import print_lines
from lakegate.demo.pull_request import stop_a_pull_request
from tests.gate.project import CHECKOUT, shows


def test_the_demos_blocked_pull_request_matches_the_docs(capsys):
    print_lines(stop_a_pull_request(CHECKOUT))
    assert shows(capsys.readouterr().out, "docs/gate.md")


def test_the_examples_metadata_has_all_that_its_code_shows(empty):
    for folder in ("contracts", "notebooks"):
        shutil.copytree(CHECKOUT / folder, empty.root / folder)
    assert empty.run("init", "--format", "json").json["files"] == []


def test_a_repository_around_the_project_is_left_alone(shop, capsys, monkeypatch):
    before = shop.git("log", "--all")
    monkeypatch.setenv("GIT_DIR", str(shop.root / ".git"))
    print_lines(stop_a_pull_request(CHECKOUT))
    assert "The gate blocks this change: 1 error." in capsys.readouterr().out
    assert (shop.git("status", "--short"), shop.git("log", "--all")) == ("", before)


def test_without_git_the_demo_prints_one_line(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("PATH", "")
    print_lines(stop_a_pull_request(tmp_path))
    assert capsys.readouterr().out == "This step needs git, which is not on the PATH.\n"
