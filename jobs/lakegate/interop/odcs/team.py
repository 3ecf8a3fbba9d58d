"""Converts between a contract's owner and the member of the ODCS team whose role is owner."""

from collections.abc import Mapping
from typing import Any

from lakegate.contracts.contract import Contract
from lakegate.interop.element import Element
from lakegate.interop.odcs.custom_properties import custom_of, with_custom
from lakegate.interop.odcs.names import OdcsNames


def team_of(contracts: Mapping[str, Contract], aliases: dict[str, str]) -> dict[str, Any]:
    owned: dict[str, list[str]] = {}
    for table, contract in contracts.items():
        if contract.owner:
            owned.setdefault(contract.owner, []).append(aliases[table])
    members = [
        with_custom({"username": owner, "role": "owner"}, {"tables": tables} if len(tables) < len(contracts) else {})
        for owner, tables in owned.items()
    ]
    return {"members": members} if members else {}


def read_owners(document: Element, names: OdcsNames) -> dict[str | None, str]:
    """Returns the owners by table, with the default under None. If no member is an owner, the team's name is used."""
    owners: dict[str | None, str] = {}
    team = document.one("team")
    # In version 3.0 the team is the list of its members.
    is_list = "username" in team
    for member in document.each("team") if is_list else team.each("members"):
        username, role = member.text("username"), member.text("role") or ""
        if username and "owner" in role.lower() and "dateOut" not in member:
            with member.enforcing("tables"):
                tables = [names.tables.get(name.lower(), name) for name in custom_of(member).names("tables")]
                for table in tables or (None,):
                    owners.setdefault(table, username)
        member.dismiss()
    if not is_list and (name := team.text("name")):
        owners.setdefault(None, name)
    return owners
