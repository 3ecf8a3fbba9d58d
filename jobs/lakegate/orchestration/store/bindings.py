"""Which pipeline starts which suite. Names match in any letter case."""

import os
from collections import defaultdict
from datetime import UTC, datetime

from sqlalchemy import Connection, delete, func, select

from lakegate.config.orchestration import NO_ENV, BindingEntry, Orchestration, Provider
from lakegate.config.settings import Settings
from lakegate.errors import UsageError
from lakegate.guids import is_guid
from lakegate.orchestration.errors import InvalidBinding
from lakegate.orchestration.model import Binding, RunState, name_problem
from lakegate.orchestration.store.database import Database, insert
from lakegate.orchestration.store.schema import pipeline_runs, trigger_bindings, triggers
from lakegate.wording import did_you_mean, listed

_RUNS = pipeline_runs.c
_PIPELINE = _RUNS.provider, _RUNS.env, _RUNS.pipeline_or_dag_id
_KEY = ("provider", "pipeline_or_dag_id", "env", "suite")


class Bindings:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        self._settings = settings

    def all(self) -> list[Binding]:
        started = select(*_PIPELINE, triggers.c.suite, func.max(triggers.c.created_at), func.max(_RUNS.updated_at))
        started = started.join_from(triggers, pipeline_runs).group_by(*_PIPELINE, triggers.c.suite)
        seen: dict[tuple[str, str], set[str]] = defaultdict(set)
        matches: dict[tuple[str, ...], list[tuple[datetime, datetime]]] = defaultdict(list)
        with self._database.transaction() as connection:
            rows = connection.execute(select(trigger_bindings).order_by(*_KEY)).all()
            for provider, env, name in connection.execute(select(*_PIPELINE).distinct()):
                seen[provider, name.lower()].add(env)
            for provider, env, name, suite, triggered_at, ran_at in connection.execute(started):
                matches[provider, env, name.lower(), suite].append((triggered_at, ran_at))
        bindings = []
        for row in rows:
            name = row.pipeline_or_dag_id.lower()
            matched = (
                ran_at
                for triggered_at, ran_at in matches[row.provider, row.env, name, row.suite]
                if row.starts_after is None or triggered_at > row.starts_after
            )
            bindings.append(
                Binding(
                    id=row.id,
                    provider=Provider(row.provider),
                    pipeline=row.pipeline_or_dag_id,
                    env=row.env,
                    suite=row.suite,
                    read_only=row.read_only,
                    last_matched_at=max(matched, default=None),
                    seen_in=tuple(sorted(seen[row.provider, name])),
                    suite_exists=self._settings.orchestration.suite_named(row.suite) is not None,
                )
            )
        return bindings

    def pipelines(self, provider: Provider, env: str) -> list[str]:
        names = select(trigger_bindings.c.pipeline_or_dag_id).filter_by(provider=provider, env=env)
        with self._database.transaction() as connection:
            return sorted(set(connection.scalars(names)))

    def providers_in_use(self) -> list[Provider]:
        """Those from which runs can come: the polled ones first, then those that have a webhook secret or a run."""
        orchestration = self._settings.orchestration
        with self._database.transaction() as connection:
            seen = set(connection.scalars(select(_RUNS.provider).distinct()))
        polled = [provider for provider, _ in orchestration.connections.by_key()]
        calling = [
            provider
            for provider in Provider
            if provider in seen
            or any(each.vault or os.environ.get(each.name) for each in orchestration.secrets_of(provider))
        ]
        return list(dict.fromkeys(polled + calling))

    def add(self, provider: str, pipeline: str, env: str, suite: str) -> int:
        """The new binding's id. Raises `InvalidBinding` if it is not valid, or exists."""
        entry = self._entry(provider.strip().lower(), pipeline.strip(), env.strip() or NO_ENV, suite.strip())
        with self._database.transaction() as connection:
            if entry.suite.lower() not in bound_suites(connection, entry.provider, entry.env.lower(), entry.pipeline):
                values = {**_row(entry), "read_only": False, "starts_after": datetime.now(UTC)}
                statement = insert(connection, trigger_bindings).values(values)
                if added := connection.scalar(statement.on_conflict_do_nothing().returning(trigger_bindings.c.id)):
                    return int(added)
        raise InvalidBinding("suite", f"{entry.pipeline} already starts {entry.suite} in {entry.env}.")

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
            raise InvalidBinding("provider", f"The provider is one of {listed(Provider, 'or')}.")
        if (in_use := self.providers_in_use()) and provider not in in_use:
            reason = "It has no connection in lakegate.yml, and no webhook secret."
            raise InvalidBinding(
                "provider", f"The provider {provider} would never match. {reason} Choose {listed(in_use, 'or')}."
            )
        for field, label, name in (
            ("pipeline", "pipeline", pipeline),
            ("env", "environment", env),
            ("suite", "suite", suite),
        ):
            if problem := name_problem(name):
                raise InvalidBinding(field, f"The {label} {problem}.")
        if Provider(provider).has_pipeline_ids and is_guid(pipeline):
            raise InvalidBinding("pipeline", "A binding takes the pipeline's name, not its id.")
        if envs and env.lower() not in map(str.lower, envs):
            raise InvalidBinding("env", f"The environment is one of {listed(envs, 'or')}.")
        if orchestration.suite_named(suite) is None:
            advice = did_you_mean(suite, orchestration.suites)
            raise InvalidBinding("suite", f"lakegate.yml has no suite called {suite}.{advice}")
        return BindingEntry(provider=Provider(provider), pipeline=pipeline, env=env, suite=suite)


def bound_suites(
    connection: Connection, provider: Provider, env: str, pipeline: str, ran_at: datetime | None = None
) -> list[str]:
    """With `ran_at`, bindings that came after that time are left out."""
    columns = trigger_bindings.c
    bindings = select(trigger_bindings).where(columns.provider == provider, columns.env == env)
    if ran_at:
        bindings = bindings.where(columns.starts_after.is_(None) | (columns.starts_after < ran_at))
    # Compared here, since SQLite's lower() knows only ASCII.
    return sorted(
        {row.suite for row in connection.execute(bindings) if row.pipeline_or_dag_id.lower() == pipeline.lower()}
    )


def sync_with_settings(connection: Connection, orchestration: Orchestration) -> None:
    """Replace the read-only bindings with those in lakegate.yml."""
    wanted = [_row(entry) for entry in orchestration.bindings]
    for row in connection.execute(select(trigger_bindings).where(trigger_bindings.c.read_only)).mappings().all():
        if (values := {name: row[name] for name in _KEY}) in wanted:
            wanted.remove(values)
        else:
            connection.execute(delete(trigger_bindings).where(trigger_bindings.c.id == row["id"]))
    for values in wanted:
        # Nothing says when the file was edited, so only the runs that are known to have ended came before it.
        starts_after = _last_end(connection, values["provider"], values["env"], values["pipeline_or_dag_id"])
        statement = insert(connection, trigger_bindings).values(**values, read_only=True, starts_after=starts_after)
        connection.execute(statement.on_conflict_do_update(index_elements=_KEY, set_={"read_only": True}))


def _last_end(connection: Connection, provider: str, env: str, pipeline: str) -> datetime | None:
    ended = _RUNS.provider == provider, _RUNS.env == env, _RUNS.state.in_([each for each in RunState if each.is_final])
    ends = select(_RUNS.pipeline_or_dag_id, func.max(_RUNS.updated_at)).where(*ended).group_by(_RUNS.pipeline_or_dag_id)
    return max((end for name, end in connection.execute(ends) if name.lower() == pipeline.lower()), default=None)


def _row(entry: BindingEntry) -> dict[str, str]:
    return dict(zip(_KEY, (entry.provider.value, entry.pipeline, entry.env.lower(), entry.suite.lower()), strict=True))
