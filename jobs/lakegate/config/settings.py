"""`lakegate.yml`: where tables live in each environment, and how the project is run."""

from datetime import time
from enum import StrEnum
from typing import Annotated

from lakegate.config.events import Events
from lakegate.config.orchestration import Orchestration
from lakegate.contracts.lineage import ScopeMode
from lakegate.contracts.model_fields import MetadataModel
from lakegate.contracts.scalars import Count, TableName


class Location(MetadataModel, frozen=True, kw_only=True):
    """Where Delta tables are: a folder, or an item in a Fabric workspace."""

    path: Annotated[str | None, "A folder or URL that holds Tables/ and Files/."] = None
    workspace: Annotated[str | None, "A Fabric workspace's name or id."] = None
    lakehouse: Annotated[str | None, "A lakehouse's name or id."] = None
    schema: Annotated[str | None, "The schema that holds the tables."] = None
    warehouse: Annotated[str | None, "A warehouse's name or id, in place of `lakehouse`. It is only read."] = None
    mirrored_database: Annotated[str | None, "A mirrored database's name or id. It is only read."] = None
    name: Annotated[str | None, "The item's name, if it is given by id and table names start with it."] = None

    @property
    def item_key(self) -> str:
        """The key that names the item."""
        return "warehouse" if self.warehouse else "mirrored_database" if self.mirrored_database else "lakehouse"

    @property
    def item(self) -> str | None:
        return self.warehouse or self.mirrored_database or self.lakehouse

    @property
    def is_read_only(self) -> bool:
        return self.item_key != "lakehouse"


class Runtime(StrEnum):
    V1_3 = "1.3"
    V2_0 = "2.0"


class FabricSettings(MetadataModel, frozen=True, kw_only=True):
    workspace: Annotated[str | None, "Holds the notebook and the Environment. By default, that of `evidence`."] = None
    notebook: Annotated[str, "The runner notebook's name."] = "lakegate_runner"
    environment: Annotated[str, "The name of the Environment that holds the wheel."] = "lakegate"
    runtime: Annotated[Runtime | None, "By default an Environment keeps its own, and a new one gets 2.0."] = None
    keep_days: Annotated[Count, "How long payload and result files are kept. 0 keeps them for ever."] = 92


class Weekday(StrEnum):
    MONDAY = "monday"
    TUESDAY = "tuesday"
    WEDNESDAY = "wednesday"
    THURSDAY = "thursday"
    FRIDAY = "friday"
    SATURDAY = "saturday"
    SUNDAY = "sunday"


class JobMode(StrEnum):
    SOFT = "soft"
    HARD = "hard"


class NotebookSelection(StrEnum):
    AFFECTED = "affected"
    ALL = "all"
    NONE = "none"


class Schedule(MetadataModel, frozen=True, kw_only=True):
    at: Annotated[tuple[time, ...], "Times of day, such as 06:00."] = ()
    days: Annotated[tuple[Weekday, ...], "The days on which `at` applies. Every day, by default."] = ()
    every_minutes: Annotated[Count | None, "An interval, to use instead of `at`."] = None
    timezone: Annotated[str, "A Windows time zone, such as W. Europe Standard Time."] = "UTC"
    enabled: Annotated[bool, "false pauses the schedule."] = True
    mode: Annotated[JobMode, "In hard mode, a check that fails also fails the Fabric job."] = JobMode.SOFT
    tables: Annotated[tuple[TableName, ...], "All governed tables, by default."] = ()
    scope: Annotated[ScopeMode, "How far to follow the lineage from `tables`."] = ScopeMode.AFFECTED_ONLY
    notebooks: Annotated[NotebookSelection, "Which of the team's check notebooks run too."] = NotebookSelection.NONE
    execution_freshness: Annotated[bool, "false leaves freshness_gating to `check --fabric`."] = True


class Environment(MetadataModel, frozen=True, kw_only=True):
    locations: Annotated[dict[str, Location], "Keyed by the first part of a table name, or `default`."] = {}
    evidence: Annotated[Location | None, "Where runs, results and lineage are recorded."] = None
    quarantine: Annotated[Location | None, "Where rejected rows are kept. By default, with the evidence."] = None
    fabric: Annotated[FabricSettings, "What `lakegate deploy` creates, and where."] = FabricSettings()
    schedule: Annotated[Schedule | None, "When Fabric checks the deployed contracts."] = None
    events: Annotated[Events, "Where alerts, change notices, audit events and lineage are sent."] = Events()


class Completeness(StrEnum):
    DEFAULT = "default"
    STRICT = "strict"


class GateSettings(MetadataModel, frozen=True, kw_only=True):
    completeness: Annotated[Completeness, "Which keys each contract in scope must have."] = Completeness.DEFAULT


class Settings(MetadataModel, frozen=True, kw_only=True):
    environments: Annotated[dict[str, Environment], "Chosen with --env, env= or LAKEGATE_ENV."] = {}
    gate: GateSettings = GateSettings()
    orchestration: Orchestration = Orchestration()

    def aliases_of(self, environment: str) -> set[str]:
        """Environments with the same locations have the same tables, and so count as one."""
        own = self.environments.get(environment)
        same = (name for name, each in self.environments.items() if own and each.locations == own.locations)
        return {environment, *same}
