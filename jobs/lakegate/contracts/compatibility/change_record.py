"""What a contract must record before a breaking change may be merged."""

import json
import re

from lakegate.contracts.contract import Change, Consumer, Contract
from lakegate.wording import listed


def version_numbers(version: str | None) -> tuple[int, ...]:
    """Returns the major, minor and patch numbers. A contract without a version is at 0.0.0."""
    numbers = [int(digits[:18]) for digits in re.findall(r"\d+", re.split(r"[-+]", version or "")[0])]
    return (*numbers, 0, 0, 0)[:3]


def consumers_of(old: Contract, new: Contract | None) -> list[Consumer]:
    """Returns the consumers of both versions, so that one who is removed from the list must still be notified."""
    return list({each.name.lower(): each for each in (*(new.consumers if new else ()), *old.consumers)}.values())


def breaking_version(old: Contract, new: Contract) -> str:
    """Returns the new major version: the contract's own if it was raised already, or else the next."""
    major = version_numbers(old.version)[0]
    return new.version if new.version and version_numbers(new.version)[0] > major else f"{major + 1}.0.0"


def recorded_change(old: Contract, new: Contract) -> Change | None:
    wanted = version_numbers(breaking_version(old, new))
    entries = [each for each in new.changes if version_numbers(each.version)[0] == wanted[0]]
    return min(entries, key=lambda each: version_numbers(each.version) != wanted, default=None)


def missing_from_record(old: Contract, new: Contract) -> list[str]:
    version, entry = breaking_version(old, new), recorded_change(old, new)
    missing = [] if new.version == version else [f"version {version}"]
    if entry is None:
        return [*missing, f"an entry for {version} under changes"]
    if not entry.approved_by:
        missing.append("approved_by")
    notified = set(map(str.lower, entry.notified))
    pending = [
        each.name for each in consumers_of(old, new) if not notified & {each.name.lower(), str(each.contact).lower()}
    ]
    return [*missing, f"{listed(pending)} under notified"] if pending else missing


def record_template(old: Contract, new: Contract, summary: str) -> str:
    """Returns lines to paste into the contract. The approval is left blank, so that pasting is not enough."""
    version = breaking_version(old, new)
    names = [each.name for each in consumers_of(old, new)]
    return "\n".join(
        (
            f"version: {version}",
            "changes:",
            f"  - version: {version}",
            f"    summary: {json.dumps(summary, ensure_ascii=False)}",
            "    effective:    # the date, as YYYY-MM-DD",
            f"    notified: {json.dumps(names, ensure_ascii=False)}",
            "    approved_by:  # who agreed to it",
        )
    )
