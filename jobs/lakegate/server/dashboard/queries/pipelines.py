"""Warnings about polling and bindings, either of which can keep a finished pipeline from starting a check."""

from collections.abc import Iterable
from typing import NamedTuple

from lakegate.orchestration.model import Binding, PollStatus
from lakegate.orchestration.store import Store, StoreUnavailable


class PipelineWarning(NamedTuple):
    subject: str
    detail: str


def warnings_of(polls: Iterable[PollStatus], bindings: Iterable[Binding]) -> list[PipelineWarning]:
    subjects = [(f"Polling {poll.provider} in {poll.env}", poll.warning) for poll in polls]
    subjects += [(f"The binding of {each.pipeline} to {each.suite}", each.warning) for each in bindings]
    return [PipelineWarning(subject, detail) for subject, detail in subjects if detail]


def current_warnings(store: Store) -> list[PipelineWarning]:
    """For pages that do not depend on the store. If it is down, that is reported as a warning."""
    try:
        return warnings_of(store.polls.all(), store.bindings.all())
    except StoreUnavailable as error:
        return [PipelineWarning("Orchestration", str(error))]
