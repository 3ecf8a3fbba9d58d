"""Appends rows to an evidence table with deltalake, for the commands that start no JVM."""

from collections.abc import Sequence
from contextlib import nullcontext
from datetime import timedelta
from typing import Any

from lakegate.errors import LakegateError
from lakegate.evidence.tables import EPOCH, PROPERTIES, Row
from lakegate.lakehouse.address import Address
from lakegate.lakehouse.locations import is_url
from lakegate.lakehouse.locks import locked_on_disk
from lakegate.lakehouse.resolver import TableResolver


def append_with_deltalake(resolver: TableResolver, rows: Sequence[Row], storage_options: dict[str, str] | None) -> None:
    root, table = str(resolver.evidence_root), rows[0].TABLE
    # This is the lock of `EvidenceStore.write_lock`.
    with nullcontext() if is_url(root) else locked_on_disk(f"{root}/Files/lakegate/locks", table):
        _write(resolver.evidence(table), rows, storage_options)


def _write(address: Address, rows: Sequence[Row], storage_options: dict[str, str] | None) -> None:
    from arro3.core import Table
    from deltalake import PostCommitHookProperties, write_deltalake

    columns = {name: _array([getattr(row, name) for row in rows], kind) for name, kind in rows[0].columns().items()}
    try:
        write_deltalake(
            str(address.path),
            Table.from_pydict(columns),
            mode="append",
            schema_mode="merge",
            configuration={f"delta.{name}": value for name, value in PROPERTIES.items()},
            storage_options=storage_options,
            # OneLake refuses the batch request with which deltalake deletes old commits. Spark deletes them instead.
            post_commithook_properties=PostCommitHookProperties(cleanup_expired_logs=False),
        )
    except Exception as error:
        raise LakegateError(f"deltalake could not write to {address} ({type(error).__name__}).") from None


def _array(values: list[Any], kind: str) -> Any:
    """It uses arro3, which deltalake installs. pyarrow may be missing."""
    from arro3.core import Array, DataType

    if kind == "TIMESTAMP":
        microseconds = [value and (value - EPOCH) // timedelta.resolution for value in values]
        return _array(microseconds, "BIGINT").cast(DataType.timestamp("us", tz="UTC"))
    types = {"STRING": DataType.string, "BIGINT": DataType.int64, "DOUBLE": DataType.float64, "BOOLEAN": DataType.bool}
    return Array(values, types[kind]())
