# SPDX-License-Identifier: GPL-2.0
"""What a session has measured, its statistics, and its form as JSON."""
import itertools
import json
import math
import statistics
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from ..lab.process import LabError

THEIRS, OURS = DRIVERS = "intree", "verbena"

Statistic = Callable[[Sequence[int]], float]


def median(samples: Sequence[int]) -> float:
    return statistics.median(samples)


def percentile(samples: Sequence[float], percent: int) -> float:
    """By nearest rank, so the 99th of up to 99 samples is the largest."""
    return sorted(samples)[math.ceil(percent * len(samples) / 100) - 1]


def p10(samples: Sequence[int]) -> float:
    """A busy host only adds time, and adds the least to the fast samples."""
    return percentile(samples, 10)


def p99(samples: Sequence[int]) -> float:
    return percentile(samples, 99)


@dataclass(frozen=True)
class Ratio:
    """A ratio, and its spread: the middle half of the rounds."""
    value: float
    least: float
    most: float

    @staticmethod
    def of_rounds(ratios: Sequence[float]) -> "Ratio":
        outside = len(ratios) // 4
        middle = sorted(ratios)[outside:len(ratios) - outside]
        return Ratio(statistics.median(middle), middle[0], middle[-1])

    def __str__(self) -> str:
        return f"{self.value:.2f} ({self.least:.2f}-{self.most:.2f})"

    def is_below_spread(self) -> bool:
        """Tells whether it falls short of 1 by more than the rounds differ."""
        return 1 - self.value > self.most - self.least


@dataclass
class Series:
    measure: str
    condition: str
    unit: str
    # For each driver, the samples of each round.
    rounds: dict[str, list[list[int]]] = field(default_factory=dict)

    def overall(self, driver: str, statistic: Statistic = median) -> float:
        return statistic(list(itertools.chain(*self.rounds[driver])))

    def speedup(self, statistic: Statistic = median) -> Ratio:
        """How many times as fast ours is. A round's turns meet one load."""
        return Ratio.of_rounds([
            statistic(theirs) / statistic(ours) for theirs, ours in
            zip(self.rounds[THEIRS], self.rounds[OURS])])

    def best_speedup(self) -> float:
        """Of each driver's fastest round, which the host disturbed least."""
        theirs, ours = (min(map(median, self.rounds[each])) for each in DRIVERS)
        return theirs / ours

    def tail_speedup(self) -> Ratio:
        """The same for p99, for which one round has too few samples."""
        return replace(self.speedup(p99), value=self.overall(THEIRS, p99) /
                       self.overall(OURS, p99))


@dataclass(frozen=True)
class Cost:
    """What the device receives for one operation, as medians."""
    commands: float
    reads: float
    writes: float
    # Of hns's mailbox commands, those for context tables: in the worst sample.
    table_commands: int
    # The commands of one median sample.
    names: list[str]


@dataclass
class Results:
    nic: str
    kernel: str
    series: list[Series] = field(default_factory=list)
    # By measure, and then by driver.
    costs: dict[str, dict[str, Cost]] = field(default_factory=dict)

    def find(self, measure: str, condition: str) -> Series | None:
        return next((each for each in self.series if
                     (each.measure, each.condition) == (measure, condition)),
                    None)

    def times(self) -> list[Series]:
        return [each for each in self.series if each.unit == "ns"]

    def save(self, path: Path) -> None:
        speedups = [{"measure": each.measure, "condition": each.condition,
                     "p10": asdict(each.speedup(p10)),
                     "median": asdict(each.speedup()),
                     "p99": asdict(each.tail_speedup()),
                     "best_round": each.best_speedup()}
                    for each in self.times()]
        path.write_text(json.dumps(
            {"emulated": True, "speedups": speedups, **asdict(self)}) + "\n")

    @staticmethod
    def load(path: Path) -> "Results":
        try:
            saved = json.loads(path.read_text())
            return Results(
                saved["nic"], saved["kernel"],
                [Series(**each) for each in saved["series"]],
                {measure: {driver: Cost(**costs[driver]) for driver in DRIVERS}
                 for measure, costs in saved["costs"].items()})
        except OSError as error:
            raise LabError(f"cannot read {path}: {error.strerror}")
        except (ValueError, KeyError, TypeError, AttributeError):
            raise LabError(f"{path} does not hold results of make bench")
