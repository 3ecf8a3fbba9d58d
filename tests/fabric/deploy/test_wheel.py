"""What a deployment uploads: the wheel, and the packages that Fabric lacks."""

import os
import subprocess
import sys
from importlib.util import find_spec
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import pytest

import lakegate
from lakegate import __version__
from lakegate.example_project import bundled_root
from lakegate.fabric.deploy.wheel import lakegate_wheel
from tests.fabric.stand_in.environments import packages_in

WHEEL = f"lakegate-{__version__}-py3-none-any.whl"
needs_pip = pytest.mark.skipif(not find_spec("pip"), reason="pip is not installed")


@pytest.mark.parametrize("content", [b"", b"not a zip", b"PK\x05\x06" + bytes(18)])
def test_a_file_that_is_no_lakegate_wheel_is_refused(project, tenant, tmp_path, content):
    (tmp_path / WHEEL).write_bytes(content)
    result = project.run("deploy", "--wheel", tmp_path / WHEEL)
    assert (result.exit_code, tenant.entra.requests) == (2, [])
    assert "is not a Lakegate wheel" in result.stderr


def test_the_wheel_carries_the_html_templates():
    package = Path(lakegate.__file__).parent
    templates = {path.relative_to(package.parent).as_posix() for path in package.glob("**/templates/*")}
    assert {"lakegate/reports/templates/run.html", "lakegate/audit/templates/index.html"} <= templates
    with ZipFile(BytesIO(lakegate_wheel(None).content)) as wheel:
        assert templates <= set(wheel.namelist())


def test_great_expectations_is_added_when_a_contract_needs_it(project, tenant):
    check = {"name": "some", "expectation": "expect_table_row_count_to_be_between", "kwargs": {"min_value": 1}}
    project.write("table_registry", tables={"silver.orders": {"checks": [check]}})
    project.configure(fabric={"runtime": "1.3"})
    project.deploy()
    published = tenant.api.named("Environment", "lakegate").published
    assert published.runtime == "1.3"
    assert {"great-expectations", "pydantic"} <= dict(packages_in(published)).keys()


@needs_pip
@pytest.mark.slow
def test_dependencies_can_be_uploaded_for_the_runtimes_python(project, tenant):
    project.configure(fabric={"runtime": "1.3"})
    project.deploy()

    project.deploy("--upload-dependencies")

    published = tenant.api.named("Environment", "lakegate").published
    assert packages_in(published) == []
    assert [name.split("-")[0] for name in sorted(published.files)] == ["lakegate", "msgspec", "sqlglot"]
    assert any("cp311" in name and "x86_64" in name for name in published.files)
    assert project.deploy("--upload-dependencies") == []


@needs_pip
@pytest.mark.slow
def test_an_installed_lakegate_deploys_itself_outside_any_checkout(project, tenant, tmp_path):
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, bundled_root()], check=True)
    built_wheel = tmp_path / WHEEL
    install = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-index", "--target", tmp_path / "site"]
    subprocess.run([*install, built_wheel], check=True)
    variables = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    (tmp_path / "site" / "lakegate" / "installed.txt").touch()

    without_pauses = "import time; time.sleep = lambda _: None; from lakegate.cli import main; main()"
    subprocess.run([sys.executable, "-c", without_pauses, "deploy"], cwd=tmp_path, env=variables, check=True)

    published = tenant.api.named("Environment", "lakegate").published
    with ZipFile(BytesIO(published.files[WHEEL])) as uploaded, ZipFile(built_wheel) as built:
        assert "lakegate/example/deploy/runtimes/2.0.txt" in built.namelist(), "--upload-dependencies reads it"
        code = {name for name in built.namelist() if name.startswith("lakegate/") and "/example/" not in name}
        assert {name for name in uploaded.namelist() if name.startswith("lakegate/")} == {
            *code,
            "lakegate/installed.txt",
        }
        assert all(uploaded.read(name) == built.read(name) for name in code)
