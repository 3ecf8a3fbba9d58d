"""Installing the wheel in Fabric must upgrade nothing that a runtime ships."""

import json
import re
import subprocess
import sys
from importlib.util import find_spec

import pytest

from lakegate.example_project import bundled_root
from lakegate.fabric.deploy.dependencies import NOT_SHIPPED, package_name
from lakegate.fabric.deploy.wheel import lakegate_wheel

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not find_spec("pip"), reason="pip is not installed")]


@pytest.mark.parametrize(("runtime", "python"), [("1.3", "3.11"), ("2.0", "3.13")])
def test_the_wheel_installs_beside_a_runtimes_packages_and_upgrades_none(runtime, python, tmp_path):
    """The runtime is imitated by an environment that holds the pinned versions. The wheel then gets no constraints."""
    pins_file = bundled_root() / "deploy" / "runtimes" / f"{runtime}.txt"
    pins = {package_name(name): version for name, version in re.findall(r"(?m)^([\w.-]+)==(.+)", pins_file.read_text())}
    wheel = lakegate_wheel(None)
    (tmp_path / wheel.file_name).write_bytes(wheel.content)

    def would_install(*arguments):
        command = [sys.executable, "-m", "pip", "--python", tmp_path / "env", "install", "--quiet", "--dry-run"]
        command += ["--report", "-", "--only-binary=:all:", "--python-version", python, *arguments]
        report = json.loads(subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout)
        return {package_name(each["metadata"]["name"]) for each in report["install"]}

    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    [site_packages] = tmp_path.glob("env/[Ll]ib/**/site-packages")
    shipped = [name for name in would_install("-c", pins_file, wheel.file_name) if name in pins]
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile", "--only-binary=:all:", "--no-deps"]
    subprocess.run(
        [*install, "--python-version", python, "--target", site_packages, "-c", pins_file, *shipped], check=True
    )

    assert {"requests", "pyyaml", "msal"} <= set(shipped)
    assert would_install(wheel.file_name) == {"lakegate", *NOT_SHIPPED}
    assert "requests" in would_install(wheel.file_name, f"requests!={pins['requests']}"), "a change would be seen"
