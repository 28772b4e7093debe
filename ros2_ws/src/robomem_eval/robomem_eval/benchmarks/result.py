"""A measured cost beside its baseline, and the stopwatch that measures both."""

from collections.abc import Iterator
from contextlib import contextmanager
from statistics import median
from time import perf_counter

from pydantic import computed_field

from robomem.records import Record


class BenchmarkResult(Record):
    name: str
    value: float
    unit: str
    baseline_name: str
    baseline: float
    max_ratio: float  # the target

    @computed_field  # type: ignore[prop-decorator]
    @property
    def ratio(self) -> float:
        return self.value / self.baseline

    @computed_field  # type: ignore[prop-decorator]
    @property
    def meets_target(self) -> bool:
        return self.ratio <= self.max_ratio


class Stopwatch:
    def __init__(self) -> None:
        self._laps_s: list[float] = []

    @contextmanager
    def lap(self) -> Iterator[None]:
        started = perf_counter()
        yield
        self._laps_s.append(perf_counter() - started)

    @property
    def median_ms(self) -> float:
        return median(self._laps_s) * 1000
