import re
import shlex
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules

import msgspec
import pytest
import yaml

import lakegate
from lakegate.config.events import Sink
from lakegate.contracts import Payload, load_metadata, read_metadata
from lakegate.events import sinks
from lakegate.events.audit import AuditRecord
from lakegate.fabric.job_spec import JobSpec
from tests.events.project import settings_of, write_project
from tests.support import cli

PAGE = (Path(__file__).parents[2] / "docs" / "events.md").read_text(encoding="utf-8")
SECRET = "https://hooks.example.com/s3cret"
MAIL = "email: {host: h, from: a@example.com"


def test_a_sink_is_its_module_and_its_settings_and_nothing_else_names_it():
    modules = (import_module(each.name) for each in iter_modules(sinks.__path__, f"{sinks.__name__}."))
    kinds = {module.__name__.rpartition(".")[2] for module in modules if hasattr(module, "open_sink")}
    assert kinds == set(Sink.__struct_fields__)
    package = Path(lakegate.__file__).parent
    naming = re.compile(r"""[."'](teams|slack|azure_monitor)\b|\bazure_monitor:""")
    files = [file.relative_to(package) for file in package.rglob("*.py") if naming.search(file.read_text("utf-8"))]
    assert [file.as_posix() for file in files if file.parent.name != "sinks"] == ["config/events.py"]


@pytest.mark.parametrize(
    ("events", "code", "words"),
    [
        (f"sinks: {{s: {{slack: '{SECRET}'}}}}, audit: s", "invalid-value", "issue a new one"),
        (f"routes: {{default: '{SECRET}'}}", "invalid-events", "Define it under sinks"),
        ("sinks: {chat: {slack: env:A}}, routes: {default: [chat, chatt]}", "invalid-events", "Did you mean chat?"),
        ("sinks: {s: {slack: env:A}}, audit: s", "invalid-events", "under routes only"),
        ("sinks: {s: {openlineage: {url: 'http://m'}}}, routes: {default: s}", "invalid-events", "under lineage only"),
        ("sinks: {s: {slack: env:A, teams: env:B}}, routes: {default: s}", "invalid-sink", "exactly one of"),
        ("sinks: {s: {}}, audit: s", "invalid-sink", "exactly one of"),
        (f"sinks: {{s: {{{MAIL}, to: nobody}}}}}}, routes: {{default: s}}", "invalid-sink", "each item of to"),
        (f"sinks: {{s: {{{MAIL}, security: none, password: env:A}}}}}}", "invalid-sink", "in the clear"),
        ("sinks: {s: {azure_monitor: {endpoint: 'https://m', rule: r, client_id: c}}}", "invalid-sink", "or none"),
        ("sinks: {s: {openlineage: {url: 'https://me:s3cret@m'}}}, lineage: s", "invalid-sink", "no user name"),
        ("sinks: {s: {file: 'abfss://w@onelake/l/Files/a.jsonl'}}, audit: s", "invalid-sink", "of a folder"),
        ("wait_seconds: 0", "invalid-events", "from 1 to 600"),
        ("repository: 'git@example.com:lake.git'", "invalid-events", "must be a URL"),
        ("sinks: {s: {file: x}}", "unused-sink", "Nothing is sent to s"),
        ("sinks: {s: {file: x}}, routes: {crm: s}", "no-route", "no route matches sales"),
    ],
)
def test_lint(events, code, words):
    files = {
        "table_registry.yml": "t: {owner: sales}",
        "lakegate.yml": f"environments: {{p: {{events: {{{events}}}}}}}",
    }
    findings = read_metadata(Payload(files=files))[1]
    assert [each for each in findings if each.code == code and words in each.message and each.line], findings
    assert "s3cret" not in str(findings)


def test_the_example_loads_and_travels_to_fabric():
    example, _ = re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL)
    payload = Payload(files={"table_registry.yml": "t: {min_rows: 1}", "lakegate.yml": example})
    assert read_metadata(payload)[1] == []
    spec = JobSpec(environment=load_metadata(payload).settings.environments["prod"])
    assert spec.environment.events.is_in_use
    assert msgspec.json.decode(spec.to_json(), type=JobSpec) == spec


def test_the_columns_of_the_audit_log_are_listed_with_their_types():
    listed = {
        name: kind
        for kind, names in re.findall(r"^\| (datetime|long|string) \| (.*) \|$", PAGE, re.M)
        for name in re.findall(r"`(\w+)`", names)
    }
    types = {"datetime": "datetime", "int": "long", "str": "string"}
    fields = msgspec.structs.fields(AuditRecord)
    assert listed == {each.encode_name: types[re.search("datetime|int|str", str(each.type))[0]] for each in fields}


@pytest.mark.parametrize("command", re.findall(r"^lakegate (events [^#\n]*)", PAGE, re.M))
def test_the_commands_on_the_page_are_understood(command, tmp_path):
    result = cli.lakegate(*shlex.split(command), "--contracts", tmp_path / "none")
    assert "There is no contracts folder" in result.stderr


def test_the_example_for_exchange_online_loads(tmp_path):
    _, example = re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL)
    metadata = write_project(tmp_path, str({"sinks": {"it": yaml.safe_load(example)}, "routes": {"default": "it"}}))
    assert settings_of(metadata).sinks["it"].email.client_secret.vault == "kv-data"
