# SPDX-License-Identifier: GPL-2.0
"""make conformance: every scenario, with our driver on each kernel."""
import argparse
import sys
from fnmatch import fnmatchcase

from ..lab import kernels, process
from . import compare
from .efa import scenarios
from .record import record

SHOWN = 60


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m selftests.conformance")
    parser.add_argument("--kernel", action="append", choices=kernels.SUITES,
                        help="where our driver runs (default: on each)")
    parser.add_argument("--seed", type=int, default=0,
                        help="of the first random scenario")
    parser.add_argument("patterns", nargs="*", default=["*"],
                        metavar="SCENARIO", help="a name, or a glob pattern")
    arguments = parser.parse_args()

    chosen = [each for each in scenarios.every(arguments.seed) if any(
        fnmatchcase(each.name, pattern) for pattern in arguments.patterns)]
    if not chosen:
        raise process.LabError("no scenario matches")
    with process.progress("recording the newest in-tree driver"):
        theirs = record(chosen, "newest", "intree")

    failures = 0
    for kernel in arguments.kernel or reversed(kernels.SUITES):
        with process.progress(f"recording our driver on {kernel}"):
            ours = record([each for each in chosen
                           if kernel not in each.not_on], kernel, "verbena")
        found = list(compare.compare(ours, theirs))
        problems = compare.judge(found, compare.read_intended(), ours, kernel)
        steps = [step for each in ours.values() for step in each]
        print(*problems[:SHOWN],
              f"{kernel}: {len(ours)} scenarios, {len(steps)} steps, "
              f"{sum(len(step.events) for step in steps)} commands and "
              f"register writes: {len(found)} differences, "
              f"{len(problems)} unlisted or stale", sep="\n", flush=True)
        failures += len(problems)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(process.run_main(main))
