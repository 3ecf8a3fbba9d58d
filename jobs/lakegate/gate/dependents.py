"""Finds who depends on a table: its consumers, and the owners of the tables downstream of it."""

from typing import NamedTuple

from lakegate.contracts import Metadata
from lakegate.contracts.compatibility.change_record import consumers_of
from lakegate.contracts.contract import Consumer
from lakegate.graphs import breadth_first
from lakegate.wording import listed

MOST_DOWNSTREAM = 200
"""The walk stops after this many tables, so that breaking every table of a long chain is not quadratic."""


class Dependents(NamedTuple):
    consumers: list[Consumer]
    downstream: dict[str, str | None]
    """The owner of each table, nearest first."""

    @property
    def owners(self) -> list[str]:
        return list(dict.fromkeys(filter(None, self.downstream.values())))

    def describe(self, column: str | None) -> str:
        readers = [each for each in self.consumers if column is None or each.reads(column)]
        groups = {
            "Read by": [_named(each.name, each.contact) for each in readers],
            "Consumers of other columns:": [each.name for each in self.consumers if each not in readers],
            "Downstream:": [_named(table, owner) for table, owner in self.downstream.items()],
        }
        return " ".join(f"{title} {listed(names)}." for title, names in groups.items() if names)


class DependentsIndex:
    """Uses both revisions, since a change may also remove the edge or the consumer that it breaks."""

    def __init__(self, base: Metadata, head: Metadata) -> None:
        self._base, self._head = base, head
        self._owners = {table: contract.owner for table, contract in (base.contracts | head.contracts).items()}
        before, after = base.lineage.downstream, head.lineage.downstream
        self._children = {table: (*after.get(table, ()), *before.get(table, ())) for table in before | after}

    def of(self, table: str) -> Dependents:
        consumers = consumers_of(self._base.contracts[table], self._head.contracts.get(table))
        downstream = breadth_first([table], lambda parent: self._children.get(parent, ()), MOST_DOWNSTREAM)
        return Dependents(consumers, {name: self._owners.get(name) for name in downstream})


def _named(name: str, contact: str | None) -> str:
    return f"{name} ({contact})" if contact else name
