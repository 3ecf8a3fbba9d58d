"""Which pipeline starts which suite. Names match in any letter case."""

from collections import defaultdict
from datetime import datetime

from sqlalchemy import Connection, delete, func, select

from lakegate.config.orchestration import NO_ENV, BindingEntry, Orchestration, Provider
from lakegate.config.settings import Settings
from lakegate.errors import UsageError
from lakegate.orchestration.model import MAX_NAME_LENGTH, Binding, is_name
from lakegate.orchestration.store.database import Database, insert
from lakegate.orchestration.store.schema import pipeline_runs, trigger_bindings
from lakegate.wording import did_you_mean, listed

_KEY = ("provider", "pipeline_or_dag_id", "env", "suite")


class Bindings:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        self._settings = settings

    def all(self) -> list[Binding]:
        runs = pipeline_runs.c
        pipeline = runs.provider, runs.env, runs.pipeline_or_dag_id
        with self._database.transaction() as connection:
            rows = connection.execute(select(trigger_bindings).order_by(*_KEY)).all()
            latest_runs = connection.execute(select(*pipeline, func.max(runs.updated_at)).group_by(*pipeline))
            seen: dict[tuple[str, str], dict[str, datetime]] = defaultdict(dict)
            for provider, env, name, newest in latest_runs:
                seen[provider, name.lower()][env] = newest
        return [
            Binding(
                id=row.id,
                provider=Provider(row.provider),
                pipeline=row.pipeline_or_dag_id,
                env=row.env,
                suite=row.suite,
                read_only=row.read_only,
                last_matched_at=(envs := seen[row.provider, row.pipeline_or_dag_id.lower()]).get(row.env),
                seen_in=tuple(sorted(envs.keys() - {row.env})),
                suite_exists=self._settings.orchestration.suite_named(row.suite) is not None,
            )
            for row in rows
        ]

    def add(self, provider: str, pipeline: str, env: str, suite: str) -> int:
        """The new binding's id. Raises `UsageError` if it is not valid, or exists."""
        entry = self._entry(provider.strip().lower(), pipeline.strip(), env.strip() or NO_ENV, suite.strip())
        with self._database.transaction() as connection:
            if entry.suite.lower() not in bound_suites(connection, entry.provider, entry.env.lower(), entry.pipeline):
                statement = insert(connection, trigger_bindings).values(**_row(entry), read_only=False)
                if added := connection.scalar(statement.on_conflict_do_nothing().returning(trigger_bindings.c.id)):
                    return int(added)
        raise UsageError(f"{entry.pipeline} already starts {entry.suite} in {entry.env}.")

    def remove(self, binding_id: int) -> None:
        """Raises `UsageError` for one that comes from lakegate.yml. One that is gone already is no error."""
        if not 0 < binding_id < 2**31:
            return
        this = trigger_bindings.c.id == binding_id
        with self._database.transaction() as connection:
            if connection.scalar(select(trigger_bindings.c.read_only).where(this)):
                raise UsageError("This binding comes from lakegate.yml. Remove it there.")
            connection.execute(delete(trigger_bindings).where(this))

    def _entry(self, provider: str, pipeline: str, env: str, suite: str) -> BindingEntry:
        orchestration, envs = self._settings.orchestration, self._settings.environments
        if provider not in tuple(Provider):
            raise UsageError(f"The provider is one of {listed(Provider, 'or')}.")
        if not all(map(is_name, (pipeline, env, suite))):
            raise UsageError(f"A pipeline, an environment and a suite each need 1 to {MAX_NAME_LENGTH} characters.")
        if envs and env.lower() not in map(str.lower, envs):
            raise UsageError(f"The environment is one of {listed(envs, 'or')}.")
        if orchestration.suite_named(suite) is None:
            raise UsageError(f"lakegate.yml has no suite called {suite}.{did_you_mean(suite, orchestration.suites)}")
        return BindingEntry(provider=Provider(provider), pipeline=pipeline, env=env, suite=suite)


def bound_suites(connection: Connection, provider: Provider, env: str, pipeline: str) -> list[str]:
    columns = trigger_bindings.c
    rows = connection.execute(select(trigger_bindings).where(columns.provider == provider, columns.env == env))
    # Compared here, since SQLite's lower() knows only ASCII.
    return sorted({row.suite for row in rows if row.pipeline_or_dag_id.lower() == pipeline.lower()})


def sync_with_settings(connection: Connection, orchestration: Orchestration) -> None:
    """Replace the read-only bindings with those in lakegate.yml."""
    wanted = [_row(entry) for entry in orchestration.bindings]
    for row in connection.execute(select(trigger_bindings).where(trigger_bindings.c.read_only)).mappings().all():
        if {name: row[name] for name in _KEY} not in wanted:
            connection.execute(delete(trigger_bindings).where(trigger_bindings.c.id == row["id"]))
    for values in wanted:
        statement = insert(connection, trigger_bindings).values(**values, read_only=True)
        connection.execute(statement.on_conflict_do_update(index_elements=_KEY, set_={"read_only": True}))


def _row(entry: BindingEntry) -> dict[str, str]:
    return dict(zip(_KEY, (entry.provider.value, entry.pipeline, entry.env.lower(), entry.suite.lower()), strict=True))
