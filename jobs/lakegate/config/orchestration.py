"""The part of `lakegate.yml` that names orchestrators, suites of tables, and the bindings between them."""

import re
from collections.abc import Iterator
from enum import StrEnum
from typing import Annotated

from lakegate.config.secrets import Secret, SecretName, may_carry_secrets
from lakegate.contracts.lineage import ScopeMode
from lakegate.contracts.model_fields import MetadataModel
from lakegate.contracts.scalars import Count, TableName

NO_ENV = "default"
"""The environment's name in a project that defines no environments."""


class Provider(StrEnum):
    """An orchestrator. Its code is in the module of the same name in `orchestration/providers/`.

    Its settings are declared here, with a key in `Connections`, so that lint and the JSON Schema can see them.
    """

    ADF = "adf"
    AIRFLOW = "airflow"
    FABRIC = "fabric"

    @property
    def has_pipeline_ids(self) -> bool:
        """Whether its portal shows a GUID for each pipeline, which is easily mistaken for the name."""
        return self is Provider.FABRIC


class ConnectionSettings(MetadataModel, frozen=True, kw_only=True):
    def problems(self) -> Iterator[str]:
        """Yields a message for each combination of keys that cannot work."""
        return iter(())


class AdfConnection(ConnectionSettings, frozen=True, kw_only=True):
    subscription: Annotated[str, "The Azure subscription's id."]
    resource_group: str
    factory: Annotated[str, "The data factory's name."]


class AirflowConnection(ConnectionSettings, frozen=True, kw_only=True):
    url: Annotated[str, "Where Airflow's web page is, such as https://airflow.example.com."]
    username: Annotated[str | None, "A user who may read DAG runs."] = None
    password: Annotated[Secret, "Names the user's password."] = SecretName("LAKEGATE_AIRFLOW_PASSWORD")
    token: Annotated[Secret | None, "Names a bearer token, in place of a user."] = None

    def problems(self) -> Iterator[str]:
        if bool(self.username) == bool(self.token):
            yield "An Airflow connection needs either username or token."
        if not may_carry_secrets(self.url) or "?" in self.url:
            yield "url must start with https:// (or http:// on loopback), and hold no user, password or query."
        if page := re.search(r"/(api/v\d|home)/?$", self.url):
            yield f"url is where Airflow itself is. Leave out {page[0]}."


class FabricConnection(ConnectionSettings, frozen=True, kw_only=True):
    workspace: Annotated[str, "The name or id of the workspace that holds the pipelines."]
    pipelines: Annotated[tuple[str, ...], "The pipelines to poll, at one request each. All, by default."] = ()


class Connections(MetadataModel, frozen=True, kw_only=True):
    adf: Annotated[dict[str, AdfConnection], "Azure Data Factory, by environment."] = {}
    airflow: Annotated[dict[str, AirflowConnection], "Airflow 2 or 3, by environment."] = {}
    fabric: Annotated[dict[str, FabricConnection], "Fabric pipelines, by environment."] = {}

    def by_key(self) -> dict[tuple[Provider, str], ConnectionSettings]:
        """Returns the connections by provider and lower-case environment name."""
        return {(kind, env.lower()): each for kind in Provider for env, each in getattr(self, kind).items()}


class SuiteMode(StrEnum):
    SOFT = "soft"
    HARD = "hard"


class Suite(MetadataModel, frozen=True, kw_only=True):
    tables: Annotated[tuple[TableName, ...], "All governed tables, by default."] = ()
    scope: Annotated[ScopeMode, "How far to follow the lineage from `tables`."] = ScopeMode.AFFECTED_ONLY
    mode: Annotated[SuiteMode, "In hard mode, a check that fails also fails the Fabric job, and `poll --once`."] = (
        SuiteMode.SOFT
    )
    timeout_minutes: Annotated[Count, "A check that takes longer is stopped."] = 60


class BindingEntry(MetadataModel, frozen=True, kw_only=True):
    provider: Provider
    pipeline: Annotated[str, "A pipeline's name, or a DAG's id."]
    env: Annotated[str, "The environment that the pipeline loads, and in which the suite is checked."] = NO_ENV
    suite: Annotated[str, "The suite that a successful run starts."]


class Orchestration(MetadataModel, frozen=True, kw_only=True):
    connections: Annotated[Connections, "The orchestrators to poll: one for each provider and environment."] = (
        Connections()
    )
    suites: Annotated[dict[str, Suite], "Named sets of tables."] = {}
    bindings: Annotated[tuple[BindingEntry, ...], "Which pipeline starts which suite."] = ()
    webhook_secrets: Annotated[
        dict[Provider, tuple[Secret, ...]], "By provider. LAKEGATE_<PROVIDER>_SECRET and its _PREVIOUS, by default."
    ] = {}
    database: Annotated[Secret | None, "Names the store's URL. LAKEGATE_DATABASE_URL if set, or else SQLite."] = None
    poll_minutes: Annotated[Count, "How often `lakegate serve` polls."] = 10
    alert_unbound: Annotated[bool, "true also alerts when a pipeline that has no binding fails."] = False

    def suite_named(self, name: str) -> Suite | None:
        return next((suite for key, suite in self.suites.items() if key.lower() == name.lower()), None)

    def secrets_of(self, provider: Provider) -> tuple[SecretName, ...]:
        variable = f"LAKEGATE_{provider.upper()}_SECRET"
        return self.webhook_secrets.get(provider) or (SecretName(variable), SecretName(f"{variable}_PREVIOUS"))
