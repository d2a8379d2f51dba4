# SPDX-License-Identifier: GPL-2.0
"""Holds results against the targets that docs/performance.md lists."""
from collections.abc import Iterator
from typing import NamedTuple

from .results import DRIVERS, OURS, THEIRS, Results, p10
from .session import FAST, SCC_MISS, SLOW
from .table import aligned, pair

MOST_COMMANDS = {
    "efa": {"create_ah, known peer": 0},
    "mlx5": {"open": 3, "query_device_ex": 0, "query_port": 1, "load": 200},
    "mlx5-ib": {"open": 4, "query_device_ex": 0, "query_port": 3, "load": 200},
}
LEAST_SPEEDUPS = {
    "mlx5": ("first connection", SLOW, 1.5),
    "mlx5-ib": ("first connection", SLOW, 1.5),
    "hns": ("create_qp", SCC_MISS, 5),
}
MOST_GROWTH = 1.2
ROUNDS_FOR_A_SPREAD = 4
KERNEL_PATH = "kernel post_send and poll_cq"


class Verdict(NamedTuple):
    is_met: bool
    target: str
    found: str


def counts(results: Results) -> Iterator[Verdict]:
    limits = MOST_COMMANDS.get(results.nic, {})
    for measure, costs in results.costs.items():
        both = [costs[driver] for driver in DRIVERS]
        if measure in limits:
            yield Verdict(costs[OURS].commands <= limits[measure],
                          f"{measure}: at most {limits[measure]} commands",
                          pair(cost.commands for cost in both))
        if measure.endswith("churn") and results.nic.startswith("hns"):
            yield Verdict(not costs[OURS].table_commands,
                          f"{measure}: no table commands",
                          pair(cost.table_commands for cost in both))
        if measure == KERNEL_PATH:
            # The Ethernet driver's own writes add a fraction.
            theirs, ours = (round(cost.writes) for cost in both)
            yield Verdict(ours <= theirs, f"{measure}: no more register writes",
                          pair((theirs, ours)))

    more = [measure for measure, costs in results.costs.items()
            if round(costs[OURS].commands) > round(costs[THEIRS].commands)]
    yield Verdict(not more, "no more commands than in-tree",
                  "; ".join(more) or f"all {len(results.costs)} measures")


def speeds(results: Results) -> Iterator[Verdict]:
    if results.nic in LEAST_SPEEDUPS:
        measure, condition, least = LEAST_SPEEDUPS[results.nic]
        if series := results.find(measure, condition):
            yield Verdict(series.speedup().value >= least,
                          f"{measure} at {condition}: {least} times as fast",
                          str(series.speedup()))

    repeated = [each for each in results.times()
                if len(each.rounds[OURS]) >= ROUNDS_FOR_A_SPREAD]
    slower = [f"{each.measure} at {each.condition}" for each in repeated
              if each.speedup().is_below_spread()]
    if repeated:
        yield Verdict(not slower, "no slower beyond the spread",
                      "; ".join(slower) or f"all {len(repeated)} series")


def growth(results: Results) -> Iterator[Verdict]:
    for kind in ("MR", "QP"):
        memory = results.find(f"kernel memory per {kind}", FAST)
        if not memory:
            continue
        few, many = (each for each in results.series
                     if each.measure.startswith(f"{kind} beside"))
        theirs, ours = (many.overall(driver, p10) / few.overall(driver, p10)
                        for driver in DRIVERS)
        yield Verdict(ours <= MOST_GROWTH,
                      f"{many.measure}: within {MOST_GROWTH} times the cost "
                      f"beside {few.measure.split()[-1]}",
                      f"{theirs:.2f} / {ours:.2f}")
        yield Verdict(memory.overall(OURS) <= memory.overall(THEIRS),
                      f"{memory.measure}: no more bytes",
                      pair(map(memory.overall, DRIVERS)))


def verdicts(results: Results) -> str:
    found = (*counts(results), *speeds(results), *growth(results))
    return aligned([("", "target", "in-tree / verbena"),
                    *(("met" if each.is_met else "MISSED", each.target,
                       each.found) for each in found)], 3)
