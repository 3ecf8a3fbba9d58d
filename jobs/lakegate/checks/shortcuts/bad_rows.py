"""Fetches the rows that a survey found bad, from only the files that have them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from lakegate.checks.marking import marked_rows
from lakegate.checks.measures import BadKeys, Measure, over
from lakegate.checks.plan import Plan
from lakegate.checks.shortcuts.answers import Sum
from lakegate.checks.shortcuts.file_meter import FILE
from lakegate.checks.shortcuts.survey import Survey
from lakegate.digest import digest
from lakegate.errors import LakegateError

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


class Breaches:
    def __init__(self, survey: Survey, failed: Mapping[str, Plan]) -> None:
        self._survey = survey
        self._measures = {name: plan.needs[0] for name, plan in failed.items()}
        self._bad_rows = {name: plan.bad_rows for name, plan in failed.items() if plan.bad_rows}

    def mark(self, quarantine: str | None) -> str | None:
        """Stands for these rules' bad rows being in a quarantine with this identity."""
        names = {rule: self._survey.names.get(measure) for rule, measure in self._measures.items()}
        return digest(names, quarantine) if quarantine and all(names.values()) else None

    def new_rows(self) -> DataFrame | None:
        """Those in files that had to be looked at in this run, if there are any."""
        files = {rule: self._files(measure, only_new=True) for rule, measure in self._measures.items()}
        if not (rules := [rule for rule in files if files[rule] or self._measures[rule] not in self._survey.reused]):
            return None
        return self._marked({rule: files[rule] for rule in rules})

    def all_rows(self) -> DataFrame:
        for measure in set(self._measures.values()) & self._survey.reused:
            if isinstance(measure, BadKeys):
                held = self._survey.meter(self._files(measure)).measure([measure])[measure]
                if isinstance(held, LakegateError):
                    raise held
        return self._marked({rule: self._files(measure) for rule, measure in self._measures.items()})

    def _files(self, measure: Measure, only_new: bool = False) -> frozenset[str] | None:
        """None if it was measured on the whole table."""
        answer = self._survey.answers.get(measure)
        return answer.files_with_rows(only_new) if isinstance(answer, Sum) else None

    def _marked(self, files: Mapping[str, frozenset[str] | None]) -> DataFrame:
        survey = self._survey
        is_repeatable = all(self._measures[rule] in survey.names for rule in files)
        query = marked_rows({rule: self._bad_rows[rule] for rule in files}, is_repeatable)
        if None in files.values():
            return survey.bench.sql(query)
        view = survey.suspects or survey.on(frozenset().union(*filter(None, files.values()))).view
        return survey.bench.sql(over(view, query)).drop(FILE)
