# SPDX-License-Identifier: GPL-2.0
"""Prints results as tables."""
from collections.abc import Iterable, Iterator, Sequence

from .results import DRIVERS, Results, p10


def aligned(rows: Iterable[Sequence[str]], left: int) -> str:
    """Aligns the first columns to the left, and the others to the right."""
    listed = list(rows)
    widths = [max(map(len, column)) for column in zip(*listed)]
    return "".join(
        "  ".join(cell.ljust(width) if at < left else cell.rjust(width)
                  for at, (cell, width) in enumerate(zip(row, widths))
                  ).rstrip() + "\n" for row in listed)


def pair(values: Iterable[float]) -> str:
    return " / ".join(f"{round(value, 1):g}" for value in values)


def cost_rows(results: Results) -> Iterator[Sequence[str]]:
    yield "in-tree / verbena", "commands", "register reads", "register writes"
    for measure, by_driver in results.costs.items():
        costs = [by_driver[driver] for driver in DRIVERS]
        yield (measure, pair(cost.commands for cost in costs),
               pair(cost.reads for cost in costs),
               pair(cost.writes for cost in costs))


def time_rows(results: Results) -> Iterator[Sequence[str]]:
    yield ("measure", "firmware", "in-tree us", "verbena us",
           "times as fast: p10", "median", "p99", "best round")
    for series in results.times():
        yield (series.measure, series.condition,
               *(f"{series.overall(driver) / 1000:,.1f}" for driver in DRIVERS),
               str(series.speedup(p10)), str(series.speedup()),
               str(series.tail_speedup()), f"{series.best_speedup():.2f}")


def tables(results: Results) -> str:
    return "\n".join((
        f"{results.nic} on {results.kernel}. Times are emulated, and say "
        "nothing about a NIC.\n", aligned(cost_rows(results), 1),
        aligned(time_rows(results), 2) if results.times() else ""))
