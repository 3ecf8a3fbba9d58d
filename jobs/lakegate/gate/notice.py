"""The message that tells a table's consumers of a breaking change."""

from lakegate.contracts import Contract
from lakegate.contracts.compatibility.change_record import breaking_version, recorded_change
from lakegate.gate.dependents import Dependents
from lakegate.reports.escaping import one_line
from lakegate.results.gate import ContractChange
from lakegate.wording import listed

_MOST_CHANGES = 20


def write_notice(breaks: list[ContractChange], old: Contract, new: Contract | None, dependents: Dependents) -> str:
    table = breaks[0].table
    recipients = dict.fromkeys([*(each.contact or each.name for each in dependents.consumers), *dependents.owners])
    entry = recorded_change(old, new) if new else None
    when = f"On {entry.effective}" if entry and entry.effective else "When this change is released"
    what = f"moves to version {breaking_version(old, new)}" if new else "is withdrawn"
    lines = [f"To: {', '.join(recipients)}"] if recipients else []
    lines += [f"Subject: Breaking change to {table}", "", f"{when}, {table} {what}:"]
    lines += [f"- {_sentence(change.message)}" for change in breaks[:_MOST_CHANGES]]
    if len(breaks) > _MOST_CHANGES:
        lines.append(f"- And {len(breaks) - _MOST_CHANGES:,} more.")
    if dependents.downstream:
        lines += ["", f"Tables made from it: {listed(dependents.downstream)}."]
    owner = (new or old).owner
    lines += ["", f"Please check what you read from it, and {f'tell {owner}' if owner else 'reply'} if you need time."]
    return "\n".join(map(one_line, lines))


def write_summary(breaks: list[ContractChange]) -> str:
    return _sentence(listed((change.message for change in breaks), most=3))


def _sentence(phrase: str) -> str:
    """A phrase that starts with a name keeps the name's spelling."""
    return f"{'T' + phrase[1:] if phrase.startswith('the ') else phrase}."
