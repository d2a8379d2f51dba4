# SPDX-License-Identifier: GPL-2.0
"""The command line of verbena."""
import argparse
import json
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from . import selftest, status
from .host import Failure

ALL_WELL, PROBLEM, COULD_NOT_RUN = 0, 1, 2

EPILOG = """The exit status is 0 if all is well, 1 for a problem or a failed
test, and 2 if the command could not run. See verbena(1)."""


def parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="verbena", epilog=EPILOG, allow_abbrev=False,
        description="Inspects and tests this host's RDMA NICs.")
    actions = parser.add_subparsers(dest="action", required=True)

    def add(name: str, purpose: str) -> argparse.ArgumentParser:
        return actions.add_parser(name, help=purpose, description=purpose,
                                  epilog=EPILOG, allow_abbrev=False)

    action = add("status", "show each NIC's driver, ports and features, and "
                 "why Verbena is not in use")
    action.add_argument("--json", action="store_true", help="print JSON")

    action = add("selftest", "run the tests that do not disturb the host, and "
                 "write a report without addresses or host names")
    action.add_argument("devices", nargs="*", metavar="DEVICE",
                        help="an RDMA device (default: all)")
    action.add_argument("-o", "--output", type=Path, metavar="FILE",
                        default=Path("verbena-report.json"),
                        help="default: %(default)s")
    action.add_argument("--programs", type=Path, metavar="DIR",
                        help="selftests that are already compiled")
    return parser.parse_args(argv)


def show_status(as_json: bool) -> bool:
    found = status.gather()
    print(json.dumps(found, indent=1) if as_json else status.in_words(found))
    return not any(device["problem"] for device in found["devices"])


def main(argv: Sequence[str]) -> int:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    arguments = parse(argv)
    try:
        if arguments.action == "status":
            is_well = show_status(arguments.json)
        else:
            is_well = selftest.main(arguments.devices, arguments.output,
                                    arguments.programs)
    except (Failure, OSError) as failure:
        print(f"verbena: {failure}", file=sys.stderr)
        return COULD_NOT_RUN
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return ALL_WELL if is_well else PROBLEM
