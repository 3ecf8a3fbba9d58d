"""Gives an old contract the names that its columns have now, so that a renamed column's rules count as kept."""

from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from lakegate.contracts.contract import CheckEntry, Contract, ForeignKey, Reference

Renames = Mapping[str, str]
"""Each new name, by the former one in lower case."""


def renames_between(old: Contract, new: Contract) -> dict[str, str]:
    """A `renamed_from` may stay in a contract, but is a change only where the old one has the former name."""
    names = {name.lower() for name in old.required_columns if not old.delivery.is_control(name)}
    return {former: name for former, name in new.renames.items() if former in names and name.lower() not in names}


def with_new_names(contract: Contract, own: Renames, parents: Mapping[str, Renames]) -> Contract:
    """`parents` has the renames in other tables, which `references` may point at. SQL is left as it is."""

    def pointed(key: Reference | None) -> Reference | None:
        return key and Reference(key.table, _renamed(key.column, parents.get(key.table, {})))

    def renamed_check(check: CheckEntry) -> CheckEntry:
        if isinstance(key := check.references, ForeignKey):
            to_columns = _all_renamed(key.to_columns or key.columns, parents.get(key.to, {}))
            key = replace(key, columns=_all_renamed(key.columns, own), to_columns=to_columns)
        return replace(
            check,
            column=check.column and _renamed(check.column, own),
            unique=_all_renamed(check.unique, own) if isinstance(check.unique, tuple) else check.unique,
            references=key if isinstance(key, ForeignKey) else pointed(key),
        )

    lists = ((key, getattr(contract.delivery, key)) for key in contract.delivery.__struct_fields__)
    delivery = {key: _all_renamed(names, own) for key, names in lists if type(names) is tuple}
    return replace(
        contract,
        delivery=replace(contract.delivery, **delivery),
        primary_key=_all_renamed(contract.primary_key, own),
        freshness_column=contract.freshness_column and _renamed(contract.freshness_column, own),
        schema=replace(contract.schema, required_columns=_all_renamed(contract.schema.required_columns, own)),
        not_null_columns=_all_renamed(contract.not_null_columns, own),
        columns={
            _renamed(name, own): replace(column, references=pointed(column.references))
            for name, column in contract.columns.items()
        },
        checks=tuple(map(renamed_check, contract.checks)),
    )


def _renamed(name: str, renames: Renames) -> str:
    """A struct's fields follow it."""
    column, dot, field = name.partition(".")
    return renames.get(name.lower()) or renames.get(column.lower(), column) + dot + field


def _all_renamed(names: Iterable[str], renames: Renames) -> tuple[str, ...]:
    return tuple(_renamed(name, renames) for name in names)
