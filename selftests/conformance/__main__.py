# SPDX-License-Identifier: GPL-2.0
"""make conformance: every scenario, with our driver on each kernel."""
import argparse
import sys
from collections.abc import Sequence
from fnmatch import fnmatchcase

from ..lab import kernels, process
from . import compare, reference
from .record import Spoiled, record
from .scenario import Recording, Scenario, Suite
from .suites import SUITES

SHOWN = 60


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m selftests.conformance")
    parser.add_argument("--nic", action="append", choices=SUITES,
                        help="whose scenarios to play (default: each one's)")
    parser.add_argument("--kernel", action="append", choices=kernels.SUITES,
                        help="where our driver runs (default: on each)")
    parser.add_argument("--seed", type=int, default=0,
                        help="of the first random scenario")
    parser.add_argument("--keep", action="store_true",
                        help="keep the in-tree recording in the cache, and "
                        "reuse it until a scenario or the model changes")
    parser.add_argument("--quick", action="store_true",
                        help="only the scenarios of make test")
    parser.add_argument("patterns", nargs="*", default=["*"],
                        metavar="SCENARIO", help="a name, or a glob pattern")
    return parser.parse_args()


def conforms(suite: Suite, chosen: Sequence[Scenario], kernel: str,
             theirs: Recording) -> bool:
    failure = []
    with process.progress(f"recording our {suite.nic} driver on {kernel}"):
        try:
            ours = record(suite, chosen, kernel, "verbena")
        except Spoiled as error:
            ours, failure = error.recording, [str(error)]
    found = list(compare.compare(ours, theirs))
    problems = compare.judge(found, compare.read_intended(suite.nic), ours,
                             kernel)
    steps = [step for each in ours.values() for step in each]
    print(*problems[:SHOWN], *failure,
          f"{suite.nic} on {kernel}: {len(ours)} scenarios, {len(steps)} "
          f"steps, {sum(len(step.events) for step in steps)} commands, WQEs "
          f"and register writes: {len(found)} differences, "
          f"{len(problems)} unlisted or stale", sep="\n", flush=True)
    return not problems and not failure


def main() -> int:
    arguments = parse()
    verdicts = []
    for suite in (SUITES[nic] for nic in arguments.nic or SUITES):
        chosen = [each for each in suite.every(arguments.seed)
                  if (each.quick or not arguments.quick) and
                  any(fnmatchcase(each.name, pattern)
                      for pattern in arguments.patterns)]
        if not chosen:
            continue
        with process.progress(f"the newest in-tree driver on {suite.nic}"):
            theirs = (reference.kept if arguments.keep
                      else reference.fresh)(suite, chosen)
        verdicts += [conforms(suite, chosen, kernel, theirs)
                     for kernel in arguments.kernel or reversed(kernels.SUITES)]
    if not verdicts:
        raise process.LabError("no scenario matches")
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(process.run_main(main))
