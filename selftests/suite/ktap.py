# SPDX-License-Identifier: GPL-2.0
"""Reads the two-level KTAP that run_kselftests.sh prints."""
import re
from dataclasses import dataclass, field

PLAN = re.compile(r"1\.\.(\d+)")
RESULT = re.compile(r"(ok|not ok) (\d+) (\S+)(?: # SKIP (.*))?")
FACT = re.compile(r"# (driver|library): (.*)")
INDENT = "  "


@dataclass
class Outcome:
    """Cases are named PROGRAM:CASE."""
    passed: set[str] = field(default_factory=set)
    skipped: set[str] = field(default_factory=set)
    # Failed cases with their diagnostics, and flaws of the stream itself.
    failures: list[str] = field(default_factory=list)
    # What the programs say that they ran against.
    facts: set[tuple[str, str]] = field(default_factory=set)


def check_plan(name: str, lines: list[str], outcome: Outcome) -> None:
    plans = [int(plan[1]) for plan in map(PLAN.fullmatch, lines) if plan]
    numbers = [int(result[2]) for result in map(RESULT.fullmatch, lines)
               if result]
    outcome.failures += [f"{name}: {line}" for line in lines
                         if line.startswith("Bail out!")]
    if not numbers or plans != [len(numbers)] or (
            numbers != list(range(1, len(numbers) + 1))):
        outcome.failures.append(
            f"{name}: planned {plans}, but reported {len(numbers)}")


def read_program(program: str, lines: list[str], outcome: Outcome) -> None:
    check_plan(program, lines, outcome)
    diagnostics = ""
    for line in lines:
        if fact := FACT.fullmatch(line):
            outcome.facts.add((fact[1], fact[2]))
        elif result := RESULT.fullmatch(line):
            name = f"{program}:{result[3]}"
            if result[1] != "ok":
                outcome.failures.append(name + diagnostics)
            else:
                (outcome.skipped if result[4] else outcome.passed).add(name)
            diagnostics = ""
        elif line.startswith("#"):
            diagnostics += f"\n{INDENT}{line}"


def parse(stream: str) -> Outcome:
    outcome, lines = Outcome(), stream.splitlines()
    check_plan("the run", lines, outcome)
    nested: list[str] = []
    for line in lines:
        if line.startswith(INDENT):
            nested.append(line.removeprefix(INDENT))
        elif result := RESULT.fullmatch(line):
            read_program(result[3].split(":")[0], nested, outcome)
            if result[1] != "ok":
                outcome.failures.append(f"{result[3]} failed")
            nested = []
    if nested:
        read_program("the unfinished program", nested, outcome)
    return outcome
