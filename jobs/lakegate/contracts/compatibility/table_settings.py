"""Compares the table-level keys of two contracts: the primary key, limits, delivery, owner and consumers."""

from collections.abc import Iterator

from lakegate.contracts.compatibility.change_record import version_numbers
from lakegate.contracts.compatibility.difference import Difference, additive, breaking, change_text, cosmetic, risky
from lakegate.contracts.compatibility.strength import Strength, compare_allowances, compare_upper_bounds
from lakegate.contracts.contract import Compatibility, Contract, ExtraColumns, OnFail
from lakegate.contracts.delivery import Delivery, WriteMode
from lakegate.contracts.metadata import KeyPath

_STRICTEST_FIRST = (Compatibility.FROZEN, Compatibility.ADDITIVE, Compatibility.NONE)


def compare_table_settings(old: Contract, new: Contract) -> Iterator[Difference]:
    for compare in (
        _compare_keys,
        _compare_limits,
        _compare_delivery,
        _compare_monitor,
        _compare_people,
        _compare_docs,
    ):
        yield from compare(old, new)


def compare_on_fail(old: OnFail, new: OnFail) -> Strength:
    strictest_first = (OnFail.BLOCK, OnFail.QUARANTINE, OnFail.WARN)
    return compare_upper_bounds(strictest_first.index(old), strictest_first.index(new))


def threshold(strength: Strength, message: str, at: KeyPath, column: str | None = None) -> Iterator[Difference]:
    if strength is Strength.TIGHTER:
        yield additive("threshold-tightened", message, at, column)
    elif strength is not Strength.SAME:
        yield risky("threshold-loosened", message, at, column)


def _compare_keys(old: Contract, new: Contract) -> Iterator[Difference]:
    if set(map(str.lower, old.primary_key)) != set(map(str.lower, new.primary_key)):
        message = change_text("the primary key", ", ".join(old.primary_key), ", ".join(new.primary_key))
        classify, code = (breaking, "key-changed") if old.primary_key else (additive, "key-added")
        yield classify(code, message, ("primary_key",))
    if old.schema.extra_columns != new.schema.extra_columns:
        forbids = new.schema.extra_columns is ExtraColumns.FORBID
        classify, code = (additive, "rule-added") if forbids else (breaking, "rule-dropped")
        message = change_text("extra_columns", old.schema.extra_columns, new.schema.extra_columns)
        yield classify(code, message, ("schema", "extra_columns"))
    if old.compatibility != new.compatibility:
        is_stricter = _STRICTEST_FIRST.index(new.compatibility) < _STRICTEST_FIRST.index(old.compatibility)
        message = change_text("compatibility", old.compatibility, new.compatibility)
        yield (additive if is_stricter else breaking)("compatibility-changed", message, ("compatibility",))


def _compare_limits(old: Contract, new: Contract) -> Iterator[Difference]:
    for key, compare in (
        ("on_fail", compare_on_fail),
        ("max_quarantine", compare_allowances),
        ("execution_freshness_hours", compare_upper_bounds),
    ):
        before, after = getattr(old, key), getattr(new, key)
        is_first_limit = before is None and after is not None
        strength = Strength.TIGHTER if is_first_limit else compare(before, after)
        yield from threshold(strength, change_text(key, before, after), (key,))


def _compare_delivery(old: Contract, new: Contract) -> Iterator[Difference]:
    if old.timezone != new.timezone:
        yield risky("timezone-changed", change_text("the timezone", old.timezone, new.timezone), ("timezone",))
    if old.format != new.format:
        yield risky("format-changed", "the format of its files changed", ("format",))
    is_scd2 = (old.delivery.mode is WriteMode.SCD2, new.delivery.mode is WriteMode.SCD2)
    for key in ("mode", "sequence_by", "delete_when", "control_columns", "partition_by", "volatile_columns", "history"):
        before, after = (_delivery_text(contract.delivery, key) for contract in (old, new))
        if before == after or (key == "history" and not all(is_scd2)):
            continue
        # Whoever reads the table must know whether it has one row for each key, and which version is current.
        if key in ("mode", "history") and any(is_scd2):
            classify = breaking
        elif key in ("partition_by", "volatile_columns"):
            classify = cosmetic
        else:
            classify = risky if before or key in ("delete_when", "control_columns") else additive
        yield classify("delivery-changed", change_text(f"delivery.{key}", before, after), ("delivery", key))


def _delivery_text(delivery: Delivery, key: str) -> str:
    value = delivery.history.names if key == "history" else getattr(delivery, key) or ""
    return " ".join(value.split()) if isinstance(value, str) else ", ".join(value).lower()


def _compare_monitor(old: Contract, new: Contract) -> Iterator[Difference]:
    if old.monitor is None and new.monitor is not None:
        yield additive("rule-added", "a monitor was added", ("monitor",))
    elif old.monitor != new.monitor:
        message = "the monitor was removed" if new.monitor is None else "the monitor's settings changed"
        yield risky("monitor-changed", message, ("monitor",))


def _compare_people(old: Contract, new: Contract) -> Iterator[Difference]:
    if old.owner != new.owner:
        yield cosmetic("owner-changed", change_text("the owner", old.owner, new.owner), ("owner",))
    before, after = ({each.name.lower(): each for each in contract.consumers} for contract in (old, new))
    at = ("consumers",)
    for key, consumer in (before | after).items():
        if key not in after:
            message = f"{consumer.name} is no longer a consumer, and will not be told of later breaks"
            yield cosmetic("consumer-removed", message, at)._replace(warns=True)
        elif key not in before:
            yield cosmetic("consumer-added", f"{consumer.name} is now a consumer", at)
        elif before[key] != consumer:
            yield cosmetic("consumer-changed", f"the entry of the consumer {consumer.name} changed", at)


def _compare_docs(old: Contract, new: Contract) -> Iterator[Difference]:
    if old.description != new.description:
        yield cosmetic("description-changed", "the description changed", ("description",))
    if old.version != new.version:
        went_back = not new.version or version_numbers(new.version) < version_numbers(old.version)
        message = change_text("the version", old.version, new.version)
        yield cosmetic("version-changed", message, ("version",))._replace(warns=went_back)
    if old.diff != new.diff:
        yield risky("diff-changed", "what a data diff leaves out has changed", ("diff",))
    if old.changes != new.changes:
        yield cosmetic("record-changed", "the record of changes was edited", ("changes",))
