"""Where a table's quarantine is. It contains whole rows, so it belongs in the same lakehouse as the table."""

from lakegate.lakehouse.address import Address
from lakegate.lakehouse.resolver import TableResolver
from lakegate.quarantine.schema import quarantine_name, remembered_name


def quarantine_address(resolver: TableResolver, table: str) -> Address:
    """A quarantine in an earlier place is used until housekeeping has moved it."""
    current = current_address(resolver, table)
    return (not resolver.has_delta(current) and earlier_address(resolver, table)) or current


def current_address(resolver: TableResolver, table: str) -> Address:
    return resolver.quarantine(quarantine_name(table), table)


def earlier_address(resolver: TableResolver, table: str) -> Address | None:
    """A quarantine that has yet to be moved: from the table's lakehouse to one that the environment has since named,
    or from beside the evidence, where format 1 put it.
    """
    name = quarantine_name(table)
    address = resolver.beside(name, table) if resolver.names_quarantine else resolver.evidence(name)
    return address if address != current_address(resolver, table) and resolver.has_delta(address) else None


def remembered_address(resolver: TableResolver, table: str) -> Address:
    """Beside the quarantine. It stays in the table's lakehouse if the environment only later names another."""
    name = remembered_name(table)
    current, earlier = resolver.quarantine(name, table), resolver.beside(name, table)
    return earlier if earlier != current and resolver.has_delta(earlier) else current
