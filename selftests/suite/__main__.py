# SPDX-License-Identifier: GPL-2.0
"""Runs the tests: make test and make test-all."""
import argparse
import sys
import time
import unittest
from collections.abc import Iterator
from pathlib import Path

from ..lab import process
from ..lab.cache import CHECKOUT
from .support import is_full


def flatten(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for test in suite:
        if isinstance(test, unittest.TestSuite):
            yield from flatten(test)
        else:
            yield test


def name(test: unittest.TestCase) -> str:
    return test.id().removeprefix(f"{__package__}.")


class Report(unittest.TestResult):
    """Prints a line for each test. A skip is a failure."""

    def __init__(self) -> None:
        super().__init__()
        self.passed = 0
        self.failed: list[str] = []
        self.started = time.monotonic()

    def startTest(self, test: unittest.TestCase) -> None:
        # What has come up since the last test is a failure of a class.
        self.report_trouble()
        super().startTest(test)
        self.started = time.monotonic()

    def addSuccess(self, test: unittest.TestCase) -> None:
        self.passed += 1
        print(f"ok      {name(test)} "
              f"({time.monotonic() - self.started:.0f} s)", flush=True)

    def stopTest(self, test: unittest.TestCase) -> None:
        super().stopTest(test)
        self.report_trouble()

    def report_trouble(self) -> None:
        lists = (self.errors, self.failures, self.skipped)
        trouble = [each for found in lists for each in found]
        for test, details in trouble:
            print(f"FAILED  {name(test)}\n{details}", flush=True)
        if trouble:
            self.failed.append(name(trouble[0][0]))
        for found in lists:
            found.clear()


def main() -> int:
    parser = argparse.ArgumentParser(prog="make test")
    parser.add_argument("--all", action="store_true")
    parser.add_argument("patterns", nargs="*")
    arguments = parser.parse_args()

    found = unittest.defaultTestLoader.discover(
        str(Path(__file__).parent), top_level_dir=str(CHECKOUT))
    chosen = [test for test in flatten(found)
              if (arguments.all or not is_full(test)) and
              any(word in name(test) for word in arguments.patterns or [""])]
    if not chosen:
        raise process.LabError("no test matches")

    report = Report()
    unittest.TestSuite(chosen).run(report)
    report.report_trouble()
    for failure in report.failed:
        print(f"failed: {failure}")
    print(f"{report.passed} passed, {len(report.failed)} failed")
    return 1 if report.failed else 0


if __name__ == "__main__":
    sys.exit(process.run_main(main))
