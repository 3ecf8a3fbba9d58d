"""Chooses the write mode from the arguments of a call and from the contract."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from lakegate.contracts.contract import Contract
from lakegate.contracts.delivery import CHANGE_MODES, WriteMode
from lakegate.contracts.sql import own_condition
from lakegate.errors import UsageError
from lakegate.publishing.modes.base import WriteStrategy
from lakegate.publishing.modes.custom import Custom, WriteFunction
from lakegate.publishing.modes.merge import Merge
from lakegate.publishing.modes.overwrite import Overwrite
from lakegate.publishing.modes.overwrite_partitions import OverwritePartitions
from lakegate.publishing.modes.scd2 import Scd2
from lakegate.wording import did_you_mean, listed

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_MODES = {each.mode: each for each in (WriteStrategy, OverwritePartitions, Merge)}


def plan_write(
    contract: Contract,
    mode: str | None,
    sessions: tuple[SparkSession, ...],
    *,
    replace_where: str | None = None,
    function: WriteFunction | None = None,
    **options: bool,
) -> WriteStrategy:
    """Raises `UsageError` for arguments that do not go together. The first of the `sessions` is the batch's."""
    delivery = contract.delivery
    fields: dict[str, Any] = {"sequence_by": delivery.sequence_by, "partition_by": delivery.partition_by, **options}
    if delivery.mode is WriteMode.SCD2 and (function or replace_where or _mode(mode or delivery.mode) != delivery.mode):
        raise UsageError("The contract's mode is scd2, and no other way of writing keeps the table's history.")
    if function:
        if mode or replace_where or any(is_on for name, is_on in options.items() if name != "allow_empty"):
            raise UsageError(
                "With write=, your function decides how to write. Leave out mode and the options of a mode."
            )
        return Custom(key=contract.primary_key, function=function, sessions=sessions, **fields)

    chosen = _mode(mode or (replace_where and WriteMode.OVERWRITE) or delivery.mode)
    if chosen == WriteMode.SCD2 and delivery.mode is not WriteMode.SCD2:
        raise UsageError("Set delivery.mode to scd2 in the contract, so that `check` knows of the history too.")
    if chosen in CHANGE_MODES and not contract.primary_key:
        raise UsageError("A merge needs a primary_key in the contract.")
    if replace_where is not None and chosen != WriteMode.OVERWRITE:
        raise UsageError('replace_where goes with mode="overwrite".')
    is_whole = replace_where is None or replace_where.strip("() \t\n").lower() == "true"
    if options.get("overwrite_schema") and (chosen != WriteMode.OVERWRITE or not is_whole):
        raise UsageError("overwrite_schema goes with an overwrite of the whole table.")
    if chosen == WriteMode.SCD2:
        return Scd2(key=contract.primary_key, history=delivery.history, **fields)
    if chosen != WriteMode.OVERWRITE:
        return _MODES[chosen](key=contract.primary_key, **fields)
    is_dynamic = str(sessions[0].conf.get("spark.sql.sources.partitionOverwriteMode")).lower() == "dynamic"
    return Overwrite(
        key=contract.primary_key,
        replace_where=None if is_whole else own_condition("replace_where", replace_where or ""),
        may_mean_partitions=is_dynamic and replace_where is None,
        **fields,
    )


def _mode(mode: str | None) -> str:
    if not mode:
        raise UsageError(f"Say how to write: pass mode= ({listed(WriteMode, 'or')}), or set delivery.mode.")
    if mode.lower() not in list(WriteMode):
        raise UsageError(f"The mode is one of {listed(WriteMode, 'or')}.{did_you_mean(mode, WriteMode)}")
    return mode.lower()
