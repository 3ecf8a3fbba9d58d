"""The packages that Lakegate needs and that Fabric does not ship."""

import re
import subprocess
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

from lakegate.config.settings import Runtime
from lakegate.contracts import Metadata
from lakegate.errors import LakegateError, require_extra
from lakegate.example_project import bundled_root
from lakegate.fabric.deploy.wheel import Wheel, read_wheel

NOT_SHIPPED = ("msgspec", "sqlglot")
_PYTHON = {Runtime.V1_3: "3.11", Runtime.V2_0: "3.13"}
_PLATFORMS = ("manylinux2014_x86_64", "manylinux_2_17_x86_64", "manylinux_2_28_x86_64")
_GREAT_EXPECTATIONS_PINS = {Runtime.V1_3: {"altair": "5.3.0", "pydantic": "2.9.2"}, Runtime.V2_0: {}}
"""Newer ones would upgrade the typing_extensions of Runtime 1.3, which a notebook has imported already."""


def needed_packages(metadata: Metadata, runtime: Runtime) -> dict[str, str]:
    """Pinned to the versions installed here, so that Fabric reads the contracts just as `lakegate lint` did."""
    packages = {name: version(name) for name in NOT_SHIPPED}
    if any(check.expectation for contract in metadata.contracts.values() for check in contract.checks):
        require_extra("gx", "great_expectations", "Deploying contracts that have expectation checks")
        packages |= {"great-expectations": version("great-expectations"), **_GREAT_EXPECTATIONS_PINS[runtime]}
    return packages


def download_packages(packages: dict[str, str], runtime: Runtime) -> list[Wheel]:
    """Download the packages and their dependencies for the runtime's Python, except what the runtime ships."""
    pins = bundled_root() / "deploy" / "runtimes" / f"{runtime}.txt"
    shipped = {package_name(line) for line in re.findall(r"(?m)^([\w.-]+)==", pins.read_text())}
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "pip", "download", "--quiet", "--only-binary=:all:", "--dest", folder]
        command += ["--constraint", str(pins), "--python-version", _PYTHON[runtime]]
        command += [f"--platform={platform}" for platform in _PLATFORMS]
        command += [f"{name}=={pinned}" for name, pinned in packages.items()]
        pip = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
        if pip.returncode:
            raise LakegateError(
                f"pip could not download the dependencies for Runtime {runtime}.\n{pip.stderr.strip()[-800:]}\n"
                f"If versions conflict, deploy from Python {_PYTHON[runtime]}: pip judges them by its own Python."
            )
        paths = sorted(Path(folder).glob("*.whl"))
        return [read_wheel(path) for path in paths if wheel_package(path.name) not in shipped]


def package_name(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def wheel_package(file_name: str) -> str:
    return package_name(file_name.partition("-")[0])
