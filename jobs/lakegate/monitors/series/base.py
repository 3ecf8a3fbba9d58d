from abc import ABC, abstractmethod
from typing import NamedTuple

from lakegate.contracts.monitor import MonitoredMetric
from lakegate.lakehouse.schema import SchemaField
from lakegate.monitors.totals import Observation


class Reading(NamedTuple):
    """One metric on one day, with its usual band. A mean is given as a multiple of the usual one."""

    value: float
    low: float
    high: float
    distance: float
    """From the usual value, in widths of the band. It is an anomaly above 1."""
    found: str
    usual: str

    @property
    def is_anomaly(self) -> bool:
        return self.distance > 1

    @property
    def message(self) -> str:
        return f"{self.found}; {self.usual} is usual"


class Band(NamedTuple):
    """How wide a series' band is."""

    deviations: float
    scale: float
    """The contract's sensitivity, which applies to the least width too."""

    def width(self, spread: float, least: float) -> float:
        return self.scale * max(self.deviations * spread, least)


class Series(ABC):
    metric: MonitoredMetric

    def __init__(self, field: SchemaField | None, band: Band) -> None:
        self.column = field.name if field else None
        self._band = band

    @property
    def name(self) -> str:
        return ":".join(filter(None, ("monitor", self.metric, self.column)))

    @abstractmethod
    def judge(self, observation: Observation) -> Reading | None:
        """From what has been learnt so far. None if there is too little of that, or nothing to judge."""

    @abstractmethod
    def learn(self, observation: Observation, is_anomaly: bool) -> None: ...


def percent(share: float) -> str:
    """With enough digits to tell a small share from none, and a large one from all."""
    return f"{share:.0%}" if share in (0, 1) or 0.095 <= share < 0.995 else f"{min(max(share, 0.001), 0.999):.1%}"
