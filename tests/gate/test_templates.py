"""The files in deploy/ci, with their scripts run as the CI systems run them."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from lakegate.gate import Description, parse_description
from tests.gate.project import AMOUNT, GUID, REGISTRY

ROOT = Path(__file__).parents[2]
TEMPLATES = ROOT / "deploy/ci"
WORKFLOW = yaml.safe_load((TEMPLATES / "github-actions.yml").read_text())
both_systems = pytest.mark.parametrize("system", ["github", "azure"])
on_data = pytest.mark.parametrize("name", ["Live checks", "Data diff"])


def steps_of(system):
    if system == "github":
        return {step.get("name"): step for step in WORKFLOW["jobs"]["gate"]["steps"]}
    *steps, optional, last = yaml.safe_load((TEMPLATES / "azure-pipelines.yml").read_text())["steps"]
    [live] = optional.values()
    return {step.get("displayName"): step for step in (*steps, *live, last)}


def scripts(system):
    return {
        name: script
        for name, step in steps_of(system).items()
        if (script := step.get("run") or step.get("bash") or step.get("inputs", {}).get("inlineScript"))
    }


def run(script, first_on_path=Path(sys.executable).parent):
    environment = os.environ | {"PATH": f"{first_on_path}{os.pathsep}{os.environ['PATH']}"}
    return subprocess.run(["bash", "-e", "-c", script], env=environment, capture_output=True, text=True)


def in_place_of(program, script, folder):
    (folder / "bin").mkdir()
    (folder / "bin" / program).write_text(f"#!/bin/sh\n{script}\n")
    (folder / "bin" / program).chmod(0o755)
    return folder / "bin"


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not on the PATH; conda-forge has it")
def test_the_workflow_passes_actionlint():
    done = subprocess.run(["actionlint", TEMPLATES / "github-actions.yml"], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")


@both_systems
@on_data
def test_the_gate_blocks_and_what_reads_data_only_warns(pull_request, enter, tmp_path, system, name):
    enter(system)
    steps = scripts(system)
    assert run(steps["Gate"]).returncode == 1

    assert run(steps[name], in_place_of("lakegate", "exit 3", tmp_path)).returncode == 3
    live = steps_of(system)[name]
    assert live.get("continue-on-error") or live["continueOnError"]  # Azure shows that as a warning by itself.
    reported = run(f"OUTCOME=failure\n{steps[f'Report the {name.lower()}']}")
    assert (reported.returncode, "::warning::" in reported.stdout) == (0, system == "github")

    assert run(steps["Comment"]).returncode == 0
    ((_, comment),) = pull_request.comments
    assert "Lakegate blocks this change" in comment
    assert comment.endswith(f"The {name.lower()} gave no verdict. The log says why.")


@both_systems
def test_nothing_is_installed_until_a_source_is_named(monkeypatch, system):
    monkeypatch.delenv("LAKEGATE_SOURCE", raising=False)
    done = run(scripts(system)["Install Lakegate"])
    assert (done.returncode != 0, "git URL" in done.stderr) == (True, True)


@both_systems
def test_ci_pastes_nothing_into_a_script(system):
    assert not [script for script in scripts(system).values() if "${{" in script or "$(" in script]


@both_systems
@on_data
def test_a_job_gets_the_signal_that_cancels_its_step_and_times_out_before_it(system, name, tmp_path, monkeypatch):
    for variable in ("RUNNER_TEMP", "AGENT_TEMPDIRECTORY"):
        monkeypatch.setenv(variable, str(tmp_path))
    (tmp_path / "lakegate").mkdir()
    step = steps_of(system)[name]
    done = run(f"echo $$\n{scripts(system)[name]}", in_place_of("lakegate", 'echo $$ "$@"', tmp_path))
    process, *arguments = next((tmp_path / "lakegate").iterdir()).read_text().split()
    assert (process, "task" in step) == (done.stdout.strip(), False)
    limit = step.get("timeout-minutes") or step["timeoutInMinutes"]
    assert int(arguments[arguments.index("--timeout") + 1]) <= 60 * (limit - 5)


@both_systems
def test_the_token_of_a_private_source_goes_to_git_and_not_into_the_url(system, tmp_path, monkeypatch):
    monkeypatch.setenv("LAKEGATE_SOURCE", source := "git+https://127.0.0.1/lakegate@v1")
    monkeypatch.setenv("LAKEGATE_SOURCE_TOKEN", "t0ken $x")
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    pip = 'echo "$@"; echo url=https://127.0.0.1 | GIT_TERMINAL_PROMPT=0 git credential fill'
    said = run(scripts(system)["Install Lakegate"], in_place_of("python", pip, tmp_path)).stdout.splitlines()
    assert (said[0], said[-1]) == (f"-m pip install {source}", "password=t0ken $x")


def test_the_workflow_blocks_in_a_fork_and_in_a_merge_queue():
    steps = steps_of("github")
    assert "LAKEGATE_SOURCE" in WORKFLOW["env"]
    assert "vars." not in str([WORKFLOW["env"], steps["Install Lakegate"], steps["Gate"]])
    assert "merge_group" in WORKFLOW[True]  # YAML reads `on` as true.
    assert "github.ref" in WORKFLOW["concurrency"]["group"]  # Or the entries of a queue would cancel each other.
    assert "if" not in steps["Gate"]
    assert all("event_name == 'pull_request'" in steps[name]["if"] for name in ("Live checks", "Comment"))


def test_azure_needs_no_subscription_and_passes_on_what_signing_in_reads(monkeypatch):
    step, names = steps_of("azure")["Find the identity"], ("CLIENT_ID", "TENANT_ID", "SERVICE_CONNECTION_ID")
    assert (step["task"], step["inputs"]["allowNoSubscriptions"]) == ("AzureCLI@3", True)
    for name in names:
        monkeypatch.setenv(f"AZURESUBSCRIPTION_{name}", name.lower())
    said = run(step["inputs"]["inlineScript"]).stdout.splitlines()
    assert said == [f"##vso[task.setvariable variable=AZURE_{name}]{name.lower()}" for name in names]


def test_the_pull_request_template_reads_as_it_looks():
    template = (TEMPLATES / "pull_request_template.md").read_text()
    assert parse_description(template) == parse_description(template.replace("<guid>", GUID))
    assert parse_description(template) == Description(scope_mode="downstream")


def test_the_hook_stops_a_commit(shop):
    (published,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    (local,) = yaml.safe_load((TEMPLATES / "pre-commit-config.yaml").read_text())["repos"][0]["hooks"]
    assert published["entry"] == local["entry"]
    shop.write({".git/hooks/pre-commit": f"#!/bin/sh\n{local['entry']}\n"})
    (shop.root / ".git/hooks/pre-commit").chmod(0o755)
    shop.edit(REGISTRY, AMOUNT)
    done = run("git -c user.name=Tests -c user.email=tests@example.com commit --all --message=Tidy")
    assert (done.returncode, "the column amount was removed" in done.stderr) == (1, True)
