"""Converts service levels: `latency` is a contract's freshness, and `timeOfAvailability` is its `delivery.due`."""

import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any

from lakegate.contracts.contract import Contract
from lakegate.contracts.scalars import is_number, parse_number
from lakegate.contracts.writing import as_written
from lakegate.interop.draft import ContractDraft
from lakegate.interop.element import Element
from lakegate.interop.odcs.names import OdcsNames

_SECONDS = {
    spelling: seconds
    for spellings, seconds in (
        ("s sec secs second seconds", 1),
        ("m min mins minute minutes", 60),
        ("h hr hrs hour hours", 3600),
        ("d day days", 86400),
        ("w week weeks", 7 * 86400),
        ("y yr year years", 365 * 86400),
    )
    for spelling in spellings.split()
}
_ISO_DURATION = re.compile(r"p(\d{1,9}y)?(\d{1,9}w)?(\d{1,9}d)?(?:t(\d{1,9}h)?(\d{1,9}m)?(\d{1,9}s)?)?")


def service_levels(contract: Contract, name: str) -> Iterator[dict[str, Any]]:
    if contract.freshness_hours and contract.freshness_column:
        element = f"{name}.{contract.freshness_column}"
        yield {"property": "latency", "value": contract.freshness_hours, "unit": "h", "element": element}
    if contract.delivery.due is not None:
        zone = {"description": f"In the time zone {contract.timezone}."} if contract.timezone != "UTC" else {}
        yield {"property": "timeOfAvailability", "value": as_written(contract.delivery.due), "element": name, **zone}


def read_service_levels(document: Element, names: OdcsNames, drafts: Mapping[str, ContractDraft]) -> None:
    default_element = document.text("slaDefaultElement")
    measured: set[str] = set()
    for level in document.each("slaProperties"):
        kind = level.text("property") or "without a property"
        with level.enforcing(f"The service level {kind}", whole=True):
            element = level.text("element") or default_element
            if kind.lower() in ("latency", "ly", "freshness"):
                hours = _hours((level.text("value") or "").lower(), (level.text("unit") or "").lower())
                for table, column in _elements(element, names, drafts):
                    if not column or table in measured:
                        raise ValueError("a table's freshness is measured on one column, which `element` names")
                    measured.add(table)
                    drafts[table].set(freshness_column=column, freshness_hours=hours)
            elif kind.lower() == "timeofavailability":
                level.node("description")
                for table in [table for table, _ in _elements(element, names, drafts)] if element else drafts:
                    _set_due(drafts[table], level.text("value") or "")
            else:
                raise ValueError("Lakegate has no check for it")


def _set_due(draft: ContractDraft, clock: str) -> None:
    if draft.settings.delivery.due is not None:
        raise ValueError("a table has one time by which it is due")
    if re.search(r"\d\s*[-+]\s*\d", clock):
        raise ValueError(f"{clock} is a span or has an offset. Set `delivery.due` and `timezone` by hand")
    draft.set(delivery=as_written(draft.settings.delivery) | {"due": clock})


def _elements(element: str | None, names: OdcsNames, drafts: Mapping[str, ContractDraft]) -> list[tuple[str, str]]:
    """Returns each table and column. A column of an unknown table is accepted if only one table has it."""
    if element is None:
        raise ValueError("it has no element")
    whole = names.split(element)
    is_one = whole and whole[0] in drafts and whole[1].lower() in names.columns[whole[0]]
    found = []
    for each in [element] if is_one else map(str.strip, element.split(",")):
        column = each.rpartition(".")[2].lower()
        if (named := names.split(each)) and named[0] in drafts:
            found.append(named)
        elif len(holders := [table for table in drafts if column in names.columns[table]]) == 1:
            found.append((holders[0], names.column(holders[0], column)))
        else:
            raise ValueError(f"its element, {each}, is not one column of this file")
    return found


def _hours(value: str, unit: str) -> Decimal:
    if (duration := _ISO_DURATION.fullmatch(value)) and any(duration.groups()):
        seconds = Decimal(sum(int(part[:-1]) * _SECONDS[part[-1]] for part in duration.groups() if part))
    else:
        amount = value.rstrip("abcdefghijklmnopqrstuvwxyz")
        unit = value[len(amount) :] or unit
        if not is_number(amount) or unit not in _SECONDS:
            raise ValueError(f"{value!r} should be a number with a unit such as h or d")
        if _SECONDS[unit] == 3600 and parse_number(amount):
            return parse_number(amount)
        seconds = parse_number(amount) * _SECONDS[unit]
    if not seconds:
        raise ValueError("no data is that fresh")
    return Decimal(f"{(seconds / 3600).normalize():.12g}") + 0
