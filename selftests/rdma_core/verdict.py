# SPDX-License-Identifier: GPL-2.0
"""Judges what rdma-core's tests did under the two drivers."""
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).parent


@dataclass(frozen=True)
class Result:
    outcome: str  # pass, fail or skip
    detail: str = ""


NOT_RUN = Result("did not run")
Results = Mapping[str, Result]


@dataclass(frozen=True)
class Expected:
    # The floor. These tests skip when a feature is missing, so without it a
    # model that lost one would look as green as before.
    passing: frozenset[str]
    # By test: the feature that our driver lacks.
    absent: Mapping[str, str]
    # By test: why its failure under the in-tree driver is not the model's.
    broken: Mapping[str, str]


def lines(path: Path) -> list[str]:
    return [line for line in path.read_text().splitlines()
            if line and not line.startswith("#")]


def reasons(path: Path) -> dict[str, str]:
    found = {}
    for line in lines(path):
        name, _, reason = line.partition(": ")
        if not reason.strip():
            raise ValueError(f"{path}: '{line}' is not 'TEST: REASON'")
        found[name] = reason
    return found


def expected(nic: str) -> Expected:
    return Expected(frozenset(lines(FOLDER / nic / "passing.txt")),
                    reasons(FOLDER / nic / "absent.txt"),
                    reasons(FOLDER / nic / "broken.txt"))


def parse(output: str) -> Results:
    """Reads what guest.py printed, among whatever the tests did."""
    records = (json.loads(line) for line in output.splitlines()
               if line.startswith('{"name": '))
    return {each["name"]: Result(each["outcome"], each["detail"])
            for each in records}


def describe(name: str, complaint: str, result: Result) -> str:
    return f"{name}: {complaint}: {result.outcome} {result.detail}".rstrip()


def judge_model(intree: Results, lists: Expected) -> Iterator[str]:
    for name in sorted({*intree, *lists.passing, *lists.broken}):
        result = intree.get(name, NOT_RUN)
        if name in lists.passing and result.outcome != "pass":
            yield describe(name, "no longer passes in-tree", result)
        elif name in lists.broken and result.outcome != "fail":
            yield describe(name, "stale in broken.txt", result)
        elif name not in lists.broken and result.outcome == "fail":
            yield describe(name, "fails in-tree, so suspect the model", result)


def judge_driver(intree: Results, ours: Results,
                 lists: Expected) -> Iterator[str]:
    for name in sorted({*intree, *ours, *lists.absent}):
        theirs, result = intree.get(name, NOT_RUN), ours.get(name, NOT_RUN)
        falls_short = theirs.outcome == "pass" and result.outcome != "pass"
        if name in lists.absent:
            if not falls_short:
                yield describe(name, "stale in absent.txt", result)
        elif falls_short:
            yield describe(name, "passes only in-tree", result)
        elif result.outcome == "fail" and theirs.outcome != "fail":
            yield describe(name, "fails only on ours", result)
