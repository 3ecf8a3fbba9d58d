"""Checks the bindings, suites and connections in `lakegate.yml`."""

from collections.abc import Iterator

from msgspec import Struct, structs

from lakegate.config.orchestration import NO_ENV
from lakegate.contracts.metadata import KeyPath, Metadata
from lakegate.guids import is_guid
from lakegate.results import Finding
from lakegate.wording import did_you_mean, listed

_MOST_MINUTES = 7 * 24 * 60
Problems = Iterator[tuple[KeyPath, str]]


def lint_orchestration(metadata: Metadata) -> Iterator[Finding]:
    for problems in (_connections, _suites, _bindings):
        for at, message in problems(metadata):
            yield metadata.finding("invalid-orchestration", message, ("orchestration", *at))


def _connections(metadata: Metadata) -> Problems:
    orchestration = metadata.settings.orchestration
    if not 1 <= orchestration.poll_minutes <= _MOST_MINUTES:
        yield ("poll_minutes",), f"poll_minutes must be from 1 to {_MOST_MINUTES:,}. To stop polling, use --no-poll."
    for (provider, env), connection in orchestration.connections.by_key().items():
        for problem in (*_env_problems(metadata, env), *_empty_keys(connection), *connection.problems()):
            yield ("connections", provider, env), problem


def _suites(metadata: Metadata) -> Problems:
    for name, suite in metadata.settings.orchestration.suites.items():
        if not 1 <= suite.timeout_minutes <= _MOST_MINUTES:
            yield ("suites", name, "timeout_minutes"), f"timeout_minutes must be from 1 to {_MOST_MINUTES:,}."
        for table in suite.tables:
            if metadata.contracts and table not in metadata.contracts:  # The settings may be read alone.
                advice = did_you_mean(table, metadata.contracts)
                yield ("suites", name, "tables"), f"The suite {name} names {table}, which has no contract.{advice}"


def _bindings(metadata: Metadata) -> Problems:
    orchestration = metadata.settings.orchestration
    for index, binding in enumerate(orchestration.bindings):
        if orchestration.suite_named(binding.suite) is None:
            advice = did_you_mean(binding.suite, orchestration.suites)
            yield ("bindings", index, "suite"), f"There is no suite called {binding.suite}.{advice}"
        if binding.provider.has_pipeline_ids and is_guid(binding.pipeline):
            yield ("bindings", index, "pipeline"), "A binding takes the pipeline's name, not its id."
        for problem in _empty_keys(binding):
            yield ("bindings", index), problem
        for problem in _env_problems(metadata, binding.env):
            yield ("bindings", index, "env"), problem


def _empty_keys(section: Struct) -> Iterator[str]:
    return (f"{key} is empty." for key, value in structs.asdict(section).items() if value == "")


def _env_problems(metadata: Metadata, env: str) -> Iterator[str]:
    known = metadata.settings.environments
    if known and env.lower() not in map(str.lower, known):
        wrong = "This needs an environment" if env == NO_ENV else f"There is no environment called {env}"
        yield f"{wrong}. Choose {listed(known, 'or')}."
