#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Runs rdma-core's own tests on $RDMA_DEV, each in a process of its own.

usage: guest.py [PATTERN]...

Runs the tests whose names match a shell pattern, or all, and prints a JSON
object for each. A pattern that starts with ! leaves tests out. Python starts
slowly under emulation, so the tests are imported once and the process forks.
"""
import fnmatch
import gzip
import importlib
import json
import os
import random
import signal
import sys
import tempfile
import time
import unittest
from collections.abc import Iterator
from pathlib import Path

PACKAGED = Path("/usr/share/doc/rdma-core/tests")
SECONDS_PER_TEST = 300


def unpack(into: Path) -> None:
    """Debian compresses the larger files of a package's documentation."""
    into.mkdir()
    for source in PACKAGED.iterdir():
        if source.suffix == ".gz":
            (into / source.stem).write_bytes(
                gzip.decompress(source.read_bytes()))
        elif source.is_file():
            (into / source.name).write_bytes(source.read_bytes())


def flatten(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for member in suite:
        if isinstance(member, unittest.TestSuite):
            yield from flatten(member)
        else:
            yield member


def load(folder: Path) -> dict[str, unittest.TestCase]:
    sys.dont_write_bytecode = True
    sys.path[:0] = [str(folder.parent), str(folder)]
    sys.argv[1:] = ["--dev", os.environ["RDMA_DEV"],
                    "--gid", os.environ["RDMA_GID"]]
    importlib.import_module("args_parser").parser.parse_args()
    suite = unittest.defaultTestLoader.loadTestsFromModule(
        importlib.import_module(folder.name))
    return {test.id().removeprefix(f"{folder.name}."): test
            for test in flatten(suite)}


def run_here(name: str, test: unittest.TestCase) -> tuple[str, str]:
    # Many tests pick sizes and flags at random; both drivers get the same.
    random.seed(name)
    result = unittest.TestResult()
    unittest.TestSuite([test]).run(result)
    for _, traceback in result.errors + result.failures:
        return "fail", traceback
    for _, reason in result.skipped:
        return "skip", reason
    return "pass", ""


def run_in_child(name: str, test: unittest.TestCase) -> tuple[str, str]:
    with tempfile.TemporaryFile("w+") as verdict:
        child = os.fork()
        if not child:
            try:
                os.setpgid(0, 0)
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
                signal.alarm(SECONDS_PER_TEST)
                json.dump(run_here(name, test), verdict)
                verdict.flush()
                os._exit(0)
            finally:
                os._exit(1)

        # Some tests fork too. The unreaped child keeps its group's id safe.
        os.waitid(os.P_PID, child, os.WEXITED | os.WNOWAIT)
        os.killpg(child, signal.SIGKILL)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if status == -signal.SIGALRM:
            return "fail", f"no result after {SECONDS_PER_TEST} s"
        if status:
            return "fail", f"the process ended with status {status}"
        verdict.seek(0)
        outcome, detail = json.load(verdict)
        return outcome, detail


def is_chosen(name: str, patterns: list[str]) -> bool:
    matching = [pattern for pattern in patterns
                if fnmatch.fnmatchcase(name, pattern.removeprefix("!"))]
    return bool(matching) and not any(p.startswith("!") for p in matching)


def main(patterns: list[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "tests")
        unpack(folder)
        for name, test in load(folder).items():
            if not is_chosen(name, patterns):
                continue
            started = time.monotonic()
            outcome, detail = run_in_child(name, test)
            seconds = round(time.monotonic() - started, 1)
            print(json.dumps({"name": name, "outcome": outcome,
                              "detail": detail, "seconds": seconds}),
                  flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or ["*"])
