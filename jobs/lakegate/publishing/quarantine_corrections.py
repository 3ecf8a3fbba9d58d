"""Corrects the state of quarantined rows after their table has been restored, emptied or dropped."""

from collections.abc import Iterable

from lakegate.publishing.ledger_state import CommitState, LedgerState
from lakegate.quarantine.schema import State
from lakegate.quarantine.view import Correction, QuarantineView, RowGroup

_REASONS = {
    CommitState.UNDONE: "a RESTORE undid the publication of its batch",
    CommitState.EMPTIED: "the table was emptied",
    CommitState.DROPPED: "the table was dropped",
}
_RESTORED_REASON = "a RESTORE brought back the run that had disposed of it"


def own_groups(state: LedgerState, groups: Iterable[RowGroup]) -> list[RowGroup]:
    def is_own(group: RowGroup) -> bool:
        is_known = group.owner is None or group.origin in state.entries
        return group.owner == state.table.location or (is_known and group.origin not in state.foreign_runs)

    return list(filter(is_own, groups))


def quarantine_view(state: LedgerState, groups: Iterable[RowGroup]) -> QuarantineView:
    own = own_groups(state, groups)
    corrections: dict[Correction, set[str]] = {}
    for group in own:
        if (corrected := corrected_state(state, group))[:2] != (group.state, group.disposer):
            corrections.setdefault(corrected, set()).add(group.key)
    unlabelled = {group.key for group in own if group.owner != state.table.location}
    return QuarantineView(state.table.location, state.table.environment, unlabelled, corrections)


def corrected_state(state: LedgerState, group: RowGroup) -> Correction:
    """Rows whose batch is gone are superseded with no disposing run, and are held again if a RESTORE brings it back."""

    def state_of_run(run_id: str) -> CommitState:
        return state.state_of(state.entries[run_id]) if run_id in state.entries else CommitState.IN_EFFECT

    is_final = group.is_purged or group.state in (State.PENDING, State.DISCARDED)
    if is_final or (group.disposer and state_of_run(group.disposer) is not CommitState.UNDONE):
        return Correction(group.state, group.disposer)
    for run_id, disposition in group.undone_dispositions:
        if state_of_run(run_id) not in (CommitState.UNDONE, CommitState.DROPPED):
            return Correction(disposition, run_id, _RESTORED_REASON)
    if reason := _REASONS.get(state_of_run(group.origin)):
        return Correction(State.SUPERSEDED, None, reason)
    return Correction(State.HELD)
