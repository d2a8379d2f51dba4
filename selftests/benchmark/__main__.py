# SPDX-License-Identifier: GPL-2.0
"""make bench: measures both drivers of each NIC, and reports."""
import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

from ..lab import cache, kernels, nics, process
from .chart import chart
from .results import Results
from .session import PARTS, Session
from .table import tables
from .targets import verdicts

# A virtual function's verbs are its physical function's.
DEFAULT_NICS = [nic for nic in nics.NAMES if not nic.endswith("-vf")]


def count(text: str) -> int:
    if not text.isdecimal() or int(text) > 10_000:
        raise argparse.ArgumentTypeError("must be a number up to 10000")
    return int(text)


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m selftests.benchmark")
    parser.add_argument("--nic", nargs="+", choices=nics.NAMES,
                        default=DEFAULT_NICS)
    parser.add_argument("--part", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--kernel", choices=kernels.SUITES,
                        default=Session.kernel, help="default: %(default)s")
    parser.add_argument("--rounds", type=count, default=Session.rounds,
                        help="turns of each driver; 0 only counts commands "
                        "(default: %(default)s)")
    parser.add_argument("--samples", type=count, default=Session.samples,
                        help="of each verb in a round (default: %(default)s)")
    parser.add_argument("--live", type=count, default=Session.live,
                        help="the most objects of the part 'scale' "
                        "(default: %(default)s)")
    parser.add_argument("--control", action="store_true",
                        help="measure the in-tree driver against itself, "
                        "which shows the noise")
    parser.add_argument("--out", type=Path, metavar="DIR",
                        help="for NIC.json and chart.svg (default: bench/ in "
                        "the lab's cache)")
    parser.add_argument("--report", nargs="+", type=Path, metavar="JSON",
                        help="measure nothing, and report these results")
    arguments = parser.parse_args()
    if not arguments.samples or arguments.live < 100:
        parser.error("--samples must be at least 1, and --live at least 100")
    return arguments


def measure(arguments: argparse.Namespace, out: Path) -> Iterator[Results]:
    for nic in arguments.nic:
        session = Session(nic, list(dict.fromkeys(arguments.part)),
                          arguments.kernel, rounds=arguments.rounds,
                          samples=arguments.samples, live=arguments.live,
                          is_control=arguments.control)
        if session.chosen():
            with process.progress(f"measuring both drivers on {nic}"):
                results = session.run()
            results.save(out / f"{nic}.json")
            yield results


def main() -> int:
    arguments = parse()
    out = arguments.out or cache.root() / "bench"
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise process.LabError(f"cannot create {out}: {error.strerror}")

    everything = []
    for results in (map(Results.load, arguments.report) if arguments.report
                    else measure(arguments, out)):
        print(tables(results), verdicts(results), sep="\n", flush=True)
        everything.append(results)
    if not everything:
        raise process.LabError("none of those parts applies to those NICs")

    (out / "chart.svg").write_text(chart(everything))
    process.say(f"the results are in {out}")
    return 0


if __name__ == "__main__":
    sys.exit(process.run_main(main))
