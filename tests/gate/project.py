"""A real git repository with a small governed project in it, and the command line run inside it."""

import json
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from lakegate.cli import main

CHECKOUT = Path(__file__).parents[2]
AMOUNT = '      amount: {type: "decimal(10,2)", min: 0}\n'
REGISTRY = "contracts/table_registry.yml"
SUBSET = "contracts/subset_scope.yml"
LINEAGE = "contracts/table_lineage.yml"
NOTEBOOK = "notebooks/orders.Notebook/notebook-content.py"
GUID = "aaaaaaaa-0000-0000-0000-000000000001"
SHOP = {
    REGISTRY: f"""\
tables:
  bronze.orders:
    min_rows: 1
    columns: {{order_id: {{}}}}
  silver.orders:
    version: 1.2.0
    owner: sales@example.com
    consumers:
      - {{name: finance, contact: finance@example.com, columns: [amount]}}
      - {{name: support, columns: [order_id]}}
    min_rows: 100
    columns:
      order_id: {{type: bigint}}
{AMOUNT}\
    checks:
      - {{name: no_refunds, sql: "SELECT COUNT(1) FROM {{table}} WHERE refund < 0", expect_eq: 0}}
  gold.sales:
    owner: bi@example.com
    min_rows: 1
    columns: {{day: {{}}}}
""",
    SUBSET: """\
subset:
  enabled: true
  tables: [bronze.orders, silver.orders, gold.sales]
  notebooks: [notebooks/orders.Notebook]
  pipelines: [pipelines/ingest.DataPipeline]
""",
    LINEAGE: """\
lineage:
  bronze.orders: {downstream: [silver.orders]}
  silver.orders: {downstream: [gold.sales]}
  gold.sales: {downstream: []}
""",
    "contracts/notebook_outputs.yml": """\
notebook_outputs:
  orders.Notebook: {tables: [silver.orders, scratch.debug]}
  other.Notebook: {tables: [gold.sales]}
""",
    "contracts/pipeline_outputs.yml": "pipeline_outputs:\n  ingest.DataPipeline: {tables: [bronze.orders]}\n",
    NOTEBOOK: "# Fabric notebook source\n",
    "notebooks/other.Notebook/notebook-content.py": "# Fabric notebook source\n",
    "pipelines/ingest.DataPipeline/pipeline-content.json": "{}\n",
}


def exception(checks, expires="2999-01-01", reassess="2999-01-01"):
    return {
        "contracts/exceptions.yml": f"""\
exceptions:
  - tables: [silver.orders]
    checks: [{checks}]
    compensating_reconciliation: Totals are compared each week.
    residual_risk: A week of wrong totals.
    owner: sales@example.com
    approved_by: governance@example.com
    expires: {expires}
    reassess: {reassess}
"""
    }


def found(outcome, notes=True):
    """Returns a label for each finding, and the findings. Advice on contracts and on changed logic is left out."""
    keys, advice = ("severity", "code", "table", "column"), ("no-min-rows", "no-required-columns", "logic-changed")
    findings = [each for each in outcome.json["findings"] if each["code"] not in advice]
    findings = [each for each in findings if notes or each["severity"] != "note"]
    return [" ".join(filter(None, map(each.get, keys))) for each in findings], findings


def shows(output, page):
    """Whether it has the output in the page's first console example, where `...` stands for any text."""
    example = re.search(r"```console\n.*?\n(.*?)```", (CHECKOUT / page).read_text("utf-8"), re.DOTALL)[1]
    return re.search(".*".join(map(re.escape, example.split("..."))), output, re.DOTALL)


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def findings(self):
        return [f"{finding['severity']} {finding['code']}" for finding in self.json["findings"]]

    def finding(self, code):
        return next(finding for finding in self.json["findings"] if finding["code"] == code)


@dataclass
class Project:
    root: Path
    capture: pytest.CaptureFixture

    def git(self, *arguments):
        identity = ("-c", "user.name=Tests", "-c", "user.email=tests@example.com")
        done = subprocess.run(["git", *identity, *arguments], cwd=self.root, check=True, capture_output=True, text=True)
        return done.stdout.strip()

    def write(self, files):
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text, encoding="utf-8")

    def edit(self, name, old, new=""):
        text = (self.root / name).read_text(encoding="utf-8")
        assert old in text
        self.write({name: text.replace(old, new, 1)})

    def commit(self):
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message=A change")

    def merge(self):
        """Make the working tree the base of what follows."""
        self.commit()
        self.git("branch", "--force", "main")

    def run(self, *arguments):
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments], prog_name="lakegate")
        return Outcome(stopped.value.code, *self.capture.readouterr())

    def gate(self, *arguments):
        return self.run("gate", "--format", "json", *arguments)

    def described(self, text):
        """The options that give the gate this description."""
        path = self.root.parent / "description.md"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return "--description-file", path
