# SPDX-License-Identifier: GPL-2.0
"""make benchmark: create_qp on the HIP08 model, under both drivers."""
import sys

from ..lab import process
from .results import DRIVERS
from .session import SCC_HIT, SCC_MISS, Session

ROUNDS, QPS = 3, 60


def main() -> int:
    with process.progress("creating QPs on the HIP08 model"):
        results = Session("hns", ["scc"], rounds=ROUNDS, samples=QPS).run()

    print(f"ibv_create_qp, the median of {ROUNDS * QPS} calls. "
          "Emulated: this says nothing about a NIC.\n"
          "scc-done-after    in-tree    verbena  ratio")
    for count, condition in enumerate((SCC_HIT, SCC_MISS), 1):
        series = results.find("create_qp", condition)
        assert series
        theirs, ours = (series.overall(driver) / 1e6 for driver in DRIVERS)
        print(f"{count:14} {theirs:7.2f} ms {ours:7.2f} ms "
              f"{theirs / ours:6.1f}")
    return 0


if __name__ == "__main__":
    sys.exit(process.run_main(main))
