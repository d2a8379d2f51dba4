# SPDX-License-Identifier: GPL-2.0
"""The command line of scripts/lab."""
import argparse
import math
import os
from collections.abc import Sequence
from pathlib import Path

from .. import readable_trace
from . import guest, kernels, nics, run
from .options import MAX_HOSTS, Options
from .process import LabError

ENVIRONMENT = """\
environment:
  LAB_TIMEOUT     seconds that COMMAND may take (default: no limit)
  LAB_ACCEL       tcg (default) or kvm
  VERBENA_CACHE   where downloads and builds go (default: ~/.cache/verbena)
  VERBENA_MIRROR  the Debian mirror (default: the one that apt uses)

docs/lab.md describes the guests, and docs/models.md the settings."""


def host_count(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= MAX_HOSTS:
        raise argparse.ArgumentTypeError(f"must be from 1 to {MAX_HOSTS}")
    return int(text)


def folder(text: str) -> Path:
    if not Path(text).is_dir():
        raise argparse.ArgumentTypeError(f"'{text}' is not a folder")
    return Path(text)


def timeout() -> float | None:
    text = os.environ.get("LAB_TIMEOUT")
    if not text:
        return None
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise LabError(f"LAB_TIMEOUT is '{text}'; it must be a number of seconds")


def add_options(parser: argparse.ArgumentParser) -> None:
    default = Options()
    parser.add_argument("--nic", choices=nics.NAMES, default=default.nic,
                        help="default: %(default)s")
    parser.add_argument("--kernel", choices=kernels.NAMES,
                        default=default.kernel, help="default: %(default)s")
    parser.add_argument("--driver", choices=("verbena", "intree"),
                        default=default.driver, help="default: %(default)s")
    parser.add_argument("--hosts", type=host_count, default=default.hosts,
                        metavar="N", help="guests, each with one NIC")
    parser.add_argument("--set", action="append", default=[], dest="settings",
                        metavar="KEY=VALUE", help="a setting of the model")
    parser.add_argument("--share", type=folder, metavar="DIR",
                        help="appears at /mnt/share, where COMMAND starts")
    parser.add_argument("--trace", type=Path, metavar="FILE",
                        help="record what the NICs receive, as JSON Lines")


def parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/lab", description="Boots guests with modelled NICs.")
    actions = parser.add_subparsers(dest="action", required=True)
    for name, purpose in (("run", "run a command in every guest"),
                          ("shell", "open a shell in every guest")):
        add_options(actions.add_parser(
            name, help=purpose, description=purpose, epilog=ENVIRONMENT,
            usage="%(prog)s [OPTION]..." + (" -- COMMAND [ARG]..."
                                            if name == "run" else ""),
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False))
    purpose = "print what --trace has recorded, with its fields named"
    action = actions.add_parser("trace", help=purpose, description=purpose,
                                allow_abbrev=False)
    action.add_argument("file", type=Path, metavar="FILE")
    action.add_argument("--all", action="store_true",
                        help="register writes and polling too")

    # argparse would drop a second "--", which belongs to the command.
    split = argv.index("--") if "--" in argv else len(argv)
    arguments, unknown = parser.parse_known_args(argv[:split])
    arguments.command = argv[split + 1:]
    action = actions.choices[arguments.action]
    if unknown and unknown[0].startswith("-"):
        action.error(f"unknown option {unknown[0]}")
    if arguments.action == "run" and (unknown or not arguments.command):
        action.error("give the command after --")
    if arguments.action == "shell" and (unknown or arguments.command):
        action.error("a shell takes no command; use run")
    if arguments.action == "trace" and (unknown or arguments.command):
        action.error("give one file")
    return arguments


def main(argv: Sequence[str]) -> int:
    arguments = parse(argv)
    if arguments.action == "trace":
        readable_trace.show(arguments.file, arguments.all)
        return 0
    guest.accelerator()
    options = Options(arguments.nic, arguments.kernel, arguments.driver,
                      arguments.hosts, arguments.settings, arguments.share,
                      arguments.trace, timeout())
    return run.run(options, arguments.command or None).conclude()
