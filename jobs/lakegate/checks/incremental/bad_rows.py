"""Fetches the rows that a scan found bad, from only the files that have them."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING

from lakegate.checks.bad_rows import marked_rows
from lakegate.checks.incremental.file_metric_runner import FILE
from lakegate.checks.incremental.scan import IncrementalScan
from lakegate.checks.metrics import BadKeys, Metric, over
from lakegate.checks.plan import ORIGINS, Plan
from lakegate.digest import digest
from lakegate.errors import LakegateError
from lakegate.lakehouse.folders.malformed_rows import as_written
from lakegate.quarantine.schema import REASONS

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


class BadRowFinder:
    def __init__(self, scan: IncrementalScan, failed: Mapping[str, Plan]) -> None:
        self._scan = scan
        self._metrics = {name: plan.needs[0] for name, plan in failed.items()}
        self._bad_rows = {name: plan.bad_rows for name, plan in failed.items() if plan.bad_rows}

    def mark(self, quarantine: str | None) -> str | None:
        """A digest that stands for these rules' bad rows being in this version of the quarantine."""
        cache_keys = {rule: self._scan.cache_keys.get(metric) for rule, metric in self._metrics.items()}
        return digest(cache_keys, quarantine) if quarantine and all(cache_keys.values()) else None

    def new_rows(self) -> DataFrame | None:
        """The bad rows in the files that this run had to read, if there are any."""
        return self._marked(files) if (files := self._newly_read()) else None

    def earlier_rows(self) -> DataFrame | None:
        """What stood in the place of `new_rows` at the last check: those files, and the ones that have been removed."""
        cache, state, read = self._scan.cache, self._scan.snapshot.state, self._newly_read().values()
        if state is None or None in read:
            return None
        removed = cache.files - state.files.keys()
        files = removed | (cache.files & frozenset().union(*filter(None, read)))
        with suppress(Exception):  # That version may have expired.
            return (state.at(cache.version) if removed else state).read(files) if files else None
        return None

    def all_rows(self) -> DataFrame:
        for metric in set(self._metrics.values()) & self._scan.reused:
            if isinstance(metric, BadKeys):
                found = self._scan.runner(self._files(metric)).measure([metric])[metric]
                if isinstance(found, LakegateError):
                    raise found
        return self._marked({rule: self._files(metric) for rule, metric in self._metrics.items()})

    def _newly_read(self) -> dict[str, frozenset[str] | None]:
        files = {rule: self._files(metric, only_new=True) for rule, metric in self._metrics.items()}
        return {rule: files[rule] for rule in files if files[rule] or self._metrics[rule] not in self._scan.reused}

    def _files(self, metric: Metric, only_new: bool = False) -> frozenset[str] | None:
        """None if it was measured on the whole table."""
        progress = self._scan.incremental.get(metric)
        return progress.files_with_rows(only_new) if progress else None

    def _marked(self, files: Mapping[str, frozenset[str] | None]) -> DataFrame:
        scan = self._scan
        is_deterministic = all(self._metrics[rule] in scan.cache_keys for rule in files)
        query = marked_rows({rule: self._bad_rows[rule] for rule in files}, is_deterministic)
        if scan.snapshot.folder and scan.snapshot.folder.is_text:
            return as_written(scan.session.sql(over(ORIGINS, query)), REASONS)
        if None in files.values():
            return scan.session.sql(query)
        view = scan.bad_rows_view or scan.on(frozenset().union(*filter(None, files.values()))).view
        return scan.session.sql(over(view, query)).drop(FILE)
