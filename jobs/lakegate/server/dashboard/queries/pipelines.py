"""Warnings about whatever keeps a finished pipeline's tables from being checked: suites, polling and bindings."""

from typing import NamedTuple

from lakegate.orchestration.store import Store, StoreUnavailable
from lakegate.wording import counted


class PipelineWarning(NamedTuple):
    subject: str
    detail: str


def warnings_of(store: Store) -> list[PipelineWarning]:
    """Checks that have been missed come first, since `/` shows only one warning."""
    bindings = store.bindings.all()
    bound = {(each.env, each.suite) for each in bindings}
    subjects: list[tuple[str, str | None]] = [
        (f"{each.suite} was not checked after {each.parent.pipeline} in {each.env}", each.error)
        for each in store.triggers.given_up()
        if (each.env, each.suite) in bound  # With no binding, no later check could clear it.
    ]
    subjects += [
        (
            f"{counted(each.count, 'suite')} waiting in {each.env} since {each.since:%Y-%m-%d %H:%M} UTC",
            f"No process watches that environment. Run lakegate serve or lakegate poll for {each.env}.",
        )
        for each in store.triggers.unwatched()
    ]
    subjects += [(f"Polling {poll.provider} in {poll.env}", poll.warning) for poll in store.polls.all()]
    subjects += [(f"The binding of {each.pipeline} to {each.suite}", each.warning) for each in bindings]
    return [PipelineWarning(subject, detail) for subject, detail in subjects if detail]


def current_warnings(store: Store) -> list[PipelineWarning]:
    """For pages that do not depend on the store. If it is down, that is reported as a warning."""
    try:
        return warnings_of(store)
    except StoreUnavailable as error:
        return [PipelineWarning("Orchestration", str(error))]
