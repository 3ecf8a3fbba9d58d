"""A folder of contracts for the stand-in's lakehouses, and the command line run on it."""

import json
from datetime import UTC, datetime

import yaml

from lakegate.checks.request import select_tables
from lakegate.fabric.job_spec import JobSpec
from lakegate.results import CheckResult, Run, Status, TableResult
from tests.support import cli

REGISTRY = {
    "silver.orders": {"min_rows": 1, "columns": {"order_id": {"not_null": True}}},
    "silver.daily": {"min_rows": 1},
}
PROD = {
    "locations": {"silver": {"workspace": "Sales Prod", "lakehouse": "lh_silver"}},
    "evidence": {"workspace": "Sales Prod", "lakehouse": "lh_quality"},
}


class Project:
    def __init__(self, tenant, folder):
        self.tenant = tenant
        self.folder = folder
        self.orders = []
        folder.mkdir()
        self.write("table_registry", tables=REGISTRY)
        self.configure()

    def write(self, file, **sections):
        (self.folder / f"{file}.yml").write_text(yaml.safe_dump(sections))

    def configure(self, **keys):
        self.write("lakegate", environments={"prod": PROD | keys})

    def add_check_notebooks(self, **reports):
        """Each notebook covers the orders, and writes its report; a function instead does the job's work."""
        tenant = self.tenant

        def writing(report):
            def work(job):
                content = json.dumps({"run_id": job.parameters["run_id"], "timestamp": "now"} | report)
                tenant.onelake.put(job.parameters["results_path"], content.encode())

            return work

        for name, report in reports.items():
            tenant.api.add_item(tenant.workspace, "Notebook", name)
            tenant.jobs.work[name] = report if callable(report) else writing(report)
        entries = [{"name": name, "notebook_name": name, "tables": ["silver.orders"]} for name in reports]
        self.write("advanced_checks", advanced_checks=entries)
        return entries

    def run(self, command, *arguments):
        return cli.lakegate(command, *arguments, "--contracts", self.folder)

    def deploy(self, *arguments):
        """The changes that a deployment made. The stand-in's log then holds its requests alone."""
        self.tenant.forget_requests()
        result = self.run("deploy", "--format", "json", *arguments)
        assert result.exit_code == 0, result.stderr
        return json.loads(result.stdout)["changes"]

    def check(self, *arguments):
        return self.run("check", "--fabric", *arguments)

    def checks(self, *arguments):
        """The verdicts of a check in Fabric, by table and name."""
        tables = json.loads(self.check("--format", "json", *arguments).stdout)["tables"]
        return {(table["table"], check["name"]): check for table in tables for check in table["checks"]}

    def read(self, url):
        file = self.tenant.onelake.local(url)
        return file.read_bytes() if file.exists() else None

    def answer(self, job, status=Status.PASSED, change=lambda fields: json.dumps(fields).encode()):
        """The work of a runner that has no Spark: read the job spec, and report one verdict for each table."""
        spec = JobSpec.read(self, job.parameters["order_path"])
        self.orders.append(spec)
        metadata = spec.metadata(self)
        own = {
            table: [CheckResult(name="row_count", status=status, message="1 row")]
            for table in select_tables(metadata, spec.tables, spec.scope)
        }
        tables = [
            TableResult(table=table, checks=(*own.get(table, ()), *spec.also.get(table, ())))
            for table in own | spec.also
        ]
        now = datetime.now(UTC)
        run = Run(
            run_id=job.parameters["run_id"],
            started_at=now,
            finished_at=now,
            payload_hash=metadata.payload.hash,
            tables=tuple(tables),
        )
        self.tenant.onelake.put(job.parameters["result_path"], change(run.to_dict()))
        if spec.mode == "hard" and run.status.blocks:
            job.end("Failed")
