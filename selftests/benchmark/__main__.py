# SPDX-License-Identifier: GPL-2.0
import statistics
import sys
from collections import defaultdict

from ..lab import build, process, run
from ..lab.options import Options

ROUNDS, QPS = 3, 60
DONE_AFTER = (1, 2)

# The drivers take turns in one guest, so that both meet the same host.
SCRIPT = f"""
intree=$(find /lib/modules/*/kernel -name 'hns-roce-hw-v2.ko*')
for round in $(seq {ROUNDS}); do
    for load in "insmod $intree" "modprobe hns_roce_hw_v2"; do
        rmmod hns_roce_hw_v2
        lab-set scc-done-after=1
        $load
        driver=in-tree
        [ ! -e /sys/module/verbena_core/holders/hns_roce_hw_v2 ] ||
            driver=verbena
        for queries in {" ".join(map(str, DONE_AFTER))}; do
            lab-set scc-done-after=$queries
            times=$(./create_qp {QPS})
            echo "times $driver $queries $times"
        done
    done
done
"""


def main() -> int:
    programs = build.program("selftests/benchmark", arch="arm64")
    with process.progress("creating QPs on the HIP08 model"):
        result = run.run(Options(nic="hns", share=programs, timeout=1200),
                         ["bash", "-ec", SCRIPT], capture=True)
    if result.problems:
        raise process.LabError(result.report())

    times: dict[tuple[str, int], list[float]] = defaultdict(list)
    for line in result.output().splitlines():
        if line.startswith("times "):
            _, driver, queries, *calls = line.split()
            times[driver, int(queries)] += [int(us) / 1000 for us in calls]

    print(f"ibv_create_qp, the median of {ROUNDS * QPS} calls. "
          "Emulated: this says nothing about a NIC.\n"
          "scc-done-after    in-tree    verbena  ratio")
    for count in DONE_AFTER:
        theirs, ours = (statistics.median(times[driver, count])
                        for driver in ("in-tree", "verbena"))
        print(f"{count:14} {theirs:7.2f} ms {ours:7.2f} ms "
              f"{theirs / ours:6.1f}")
    return 0


if __name__ == "__main__":
    sys.exit(process.run_main(main))
