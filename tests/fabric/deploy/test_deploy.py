import json
import subprocess
from datetime import UTC, datetime
from importlib.metadata import version
from zipfile import ZipFile

import pytest

from lakegate import __version__
from lakegate.contracts import Payload
from lakegate.example_project import bundled_root
from lakegate.fabric.deploy.wheel import lakegate_wheel
from tests.fabric.project import PROD, REGISTRY
from tests.fabric.stand_in.environments import packages_in
from tests.fabric.stand_in.model import api_error

WHEEL = f"lakegate-{__version__}-py3-none-any.whl"
PUBLISH = "POST .*/publish"


def schedules_of(tenant):
    return list(tenant.api.named("Notebook", "lakegate_runner").schedules.values())


def other_build(folder, name=WHEEL):
    (folder / name).write_bytes(lakegate_wheel(None).content)
    with ZipFile(folder / name, "a") as archive:
        archive.writestr("lakegate/new.py", "")
    return folder / name


def test_the_first_deployment_makes_everything_and_the_second_nothing(project, tenant):
    project.configure(schedule={"at": ["18:30", "6am"], "days": ["Friday", "monday"]})
    assert project.deploy()

    environment, runner = tenant.api.named("Environment", "lakegate"), tenant.api.named("Notebook", "lakegate_runner")
    assert list(environment.published.files) == [WHEEL]
    assert packages_in(environment.published) == [(name, version(name)) for name in ("msgspec", "sqlglot")]
    assert environment.id in runner.source
    assert environment.id in tenant.api.named("Notebook", "lakegate_by_hand").source
    [timing] = (schedule["configuration"] for schedule in schedules_of(tenant))
    assert (timing["type"], timing["times"], timing["weekdays"]) == ("Weekly", ["06:00", "18:30"], ["Monday", "Friday"])
    assert datetime.fromisoformat(timing["startDateTime"]) > datetime.now(UTC), "or it would fire at once"

    assert project.deploy() == []
    assert tenant.writes() == []


def test_the_settings_in_the_manual_deploy(project):
    manual = (bundled_root() / "docs" / "fabric.md").read_text(encoding="utf-8")
    (project.folder / "lakegate.yml").write_text(manual.split("```yaml")[1].split("```")[0])
    assert project.deploy()[-1] == "Create the schedule: every day at 06:00 (W. Europe Standard Time)"


def test_a_dry_run_lists_the_changes_and_makes_none(project, tenant, tmp_path):
    project.configure(schedule={"every_minutes": 90})
    for arguments in ((), ("--wheel", other_build(tmp_path))):
        planned = project.deploy("--dry-run", *arguments)
        assert planned
        assert tenant.writes() == []
        assert project.deploy(*arguments) == planned


def test_new_contracts_need_no_publish_and_leave_the_old_copy_with_its_commit(project, tenant):
    for command in ("init -q", "add .", "-c user.name=t -c user.email=t@example.com commit -qm contracts"):
        subprocess.run(["git", *command.split()], cwd=project.folder, check=True)
    first = Payload.from_folder(project.folder)
    project.deploy()
    project.write("table_registry", tables=REGISTRY | {"silver.more": {}})

    assert len(project.deploy()) == 2

    shared_folder = f"{tenant.quality.url}/Files/lakegate"
    assert not tenant.api.seen(PUBLISH)
    assert len(first.commit) == 40
    assert Payload.from_json(project.read(f"{shared_folder}/contracts/{first.hash}.json")) == first
    assert (
        json.loads(project.read(f"{shared_folder}/deployed/prod.json"))["payload_hash"]
        == Payload.from_folder(project.folder).hash
    )


def test_a_copy_that_was_cut_short_is_written_again(project, tenant):
    project.deploy()
    [copy] = tenant.onelake.root.glob("*/Files/lakegate/contracts/*")
    copy.write_bytes(b"")
    project.deploy()
    assert Payload.from_json(copy.read_bytes()).hash == copy.stem


@pytest.mark.parametrize("name", [WHEEL, "lakegate-9.0.0-py3-none-any.whl"])
def test_another_build_replaces_the_wheel_and_other_libraries_stay(project, tenant, tmp_path, name):
    staged = tenant.api.add_item(tenant.workspace, "Environment", "lakegate").staged
    staged.files["theirs-1.0-py3-none-any.whl"] = b"theirs"
    staged.environment_yml = b"dependencies:\n- pip: [polars==1.0, SQLGlot==25.18]"
    staged.properties["spark.theirs"] = "1"
    project.deploy()

    wheel = other_build(tmp_path, name)
    project.deploy("--wheel", wheel)

    published = tenant.api.named("Environment", "lakegate").published
    assert published.files == {"theirs-1.0-py3-none-any.whl": b"theirs", name: wheel.read_bytes()}
    assert dict(packages_in(published)) == {
        "polars": "1.0",
        "msgspec": version("msgspec"),
        "sqlglot": version("sqlglot"),
    }
    assert published.properties["spark.theirs"] == "1"


def test_a_publish_that_is_under_way_is_waited_for(project, tenant):
    tenant.api.add_item(tenant.workspace, "Environment", "lakegate").publish_states = ["Running"] * 4 + ["Success"]
    project.deploy()
    assert WHEEL in tenant.api.named("Environment", "lakegate").published.files


def test_a_failed_publish_deploys_no_contracts_and_is_tried_again(project, tenant):
    tenant.api.environments.publish_fails = True
    result = project.run("deploy")
    assert result.exit_code == 3
    assert "--upload-dependencies" in result.stderr
    assert not tenant.onelake.requests

    tenant.api.environments.publish_fails = False
    project.deploy()
    assert WHEEL in tenant.api.named("Environment", "lakegate").published.files


def test_a_missing_role_is_named(project, tenant):
    tenant.api.fail("POST .*/items$", api_error(403, "InsufficientPrivileges"))
    assert "needs the Contributor role" in project.run("deploy").stderr


def test_an_edited_runner_is_restored_and_an_edited_example_is_not(project, tenant):
    project.deploy()
    runner, by_hand = (tenant.api.named("Notebook", name) for name in ("lakegate_runner", "lakegate_by_hand"))
    original = runner.source
    runner.source += "print(1)\n"
    by_hand.source += "print(1)\n"
    assert project.deploy() == ["Update the notebook lakegate_runner"]
    assert (runner.source, by_hand.source[-9:]) == (original, "print(1)\n")


def test_someone_elses_notebook_is_not_overwritten(project, tenant):
    theirs = tenant.api.add_item(tenant.workspace, "Notebook", "load_orders", "# Fabric notebook source\n")
    project.configure(fabric={"notebook": "load_orders"})
    assert "is not Lakegate's runner" in project.run("deploy").stderr
    assert (theirs.source, tenant.writes()) == ("# Fabric notebook source\n", [])


@pytest.mark.parametrize(
    ("names", "exit_code"),
    [({}, 2), ({"notebook": "n"}, 2), ({"environment": "e"}, 2), ({"notebook": "n", "environment": "e"}, 0)],
)
def test_deploying_dev_does_not_take_over_prods_items(project, tenant, names, exit_code):
    project.write("lakegate", environments={"prod": PROD, "dev": PROD | {"fabric": names}})
    project.deploy("--env", "prod")
    assert project.run("deploy", "--env", "dev").exit_code == exit_code
    assert project.deploy("--env", "prod") == []


def test_our_schedule_follows_the_settings_and_peoples_own_stay(project, tenant):
    project.configure(schedule={"at": "06:00"})
    project.deploy()
    [ours] = schedules_of(tenant)
    theirs = ours | {
        "id": tenant.workspace,
        "configuration": ours["configuration"] | {"endDateTime": "2030-01-01T00:00:00"},
    }
    tenant.api.named("Notebook", "lakegate_runner").schedules[theirs["id"]] = theirs

    project.configure(schedule={"every_minutes": 30, "enabled": False})
    project.deploy()
    updated, _ = schedules_of(tenant)
    assert (updated["id"], updated["enabled"], updated["configuration"]["interval"]) == (ours["id"], False, 30)

    project.configure()
    project.deploy()
    assert schedules_of(tenant) == [theirs]


@pytest.mark.parametrize(
    ("schedule", "words"),
    [
        ({"mode": "hard"}, "either at or every_minutes"),
        ({"at": "06:00", "every_minutes": 5}, "either at or every_minutes"),
        ({"every_minutes": 5, "days": "monday"}, "days goes with at"),
        ({"every_minutes": 0}, "from 1 to 5,270,400"),
        ({"at": "06:00:30"}, "whole minutes"),
        ({"at": "06:00", "timezone": "Europe/Oslo"}, "Windows time zone"),
        ({"at": "06:00", "tables": "silver.order"}, "Did you mean silver.orders?"),
    ],
)
def test_a_schedule_that_fabric_would_refuse_is_invalid_metadata(project, schedule, words):
    project.configure(schedule=schedule)
    result = project.run("deploy")
    assert result.exit_code == 2
    assert words in result.stderr
