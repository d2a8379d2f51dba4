# SPDX-License-Identifier: GPL-2.0
"""Finds the differences between two recordings, and judges them."""
import tomllib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from fnmatch import fnmatchcase
from itertools import zip_longest
from pathlib import Path

from ..lab.process import LabError
from .scenario import ABSENT, Event, Outcome, Recording

INTENDED = Path(__file__).with_name("differences.toml")


@dataclass(frozen=True)
class Difference:
    scenario: str
    step: str
    field: str
    ours: str
    theirs: str

    def __str__(self) -> str:
        return (f"{self.scenario} / {self.step}: {self.field}: "
                f"ours {self.ours}, theirs {self.theirs}")


def compare_events(ours: Sequence[Event],
                   theirs: Sequence[Event]) -> Iterator[tuple[str, str, str]]:
    names = [[event.name for event in side] for side in (ours, theirs)]
    matcher = SequenceMatcher(None, names[0], names[1], autojunk=False)
    for kind, start, end, their_start, their_end in matcher.get_opcodes():
        if kind != "equal":
            yield ("sequence", " ".join(names[0][start:end]) or ABSENT,
                   " ".join(names[1][their_start:their_end]) or ABSENT)
            continue
        for one, other in zip(ours[start:end], theirs[their_start:their_end]):
            for field in {**one.fields, **other.fields}:
                yield (f"{one.name}.{field}", one.fields.get(field, one.blank),
                       other.fields.get(field, other.blank))


def compare_told(ours: Outcome,
                 theirs: Outcome) -> Iterator[tuple[str, str, str]]:
    for one, other in zip_longest(ours.told, theirs.told,
                                  fillvalue=(ABSENT, "")):
        if one[0] != other[0]:
            yield "answers", one[0], other[0]
            return
        yield one[0], one[1], other[1]
        # The rest of the step follows from that.
        if one[0].endswith(".errno") and one != other:
            return


def compare(ours: Recording, theirs: Recording) -> Iterator[Difference]:
    for scenario, steps in ours.items():
        missing = Outcome(ABSENT, [], [])
        for one, other in zip_longest(steps, theirs[scenario],
                                      fillvalue=missing):
            if one.label != other.label:
                yield Difference(scenario, one.label, "next step", one.label,
                                 other.label)
                break
            for field, mine, reference in (
                    *compare_events(one.events, other.events),
                    *compare_told(one, other)):
                if mine != reference:
                    yield Difference(scenario, one.label, field, mine,
                                     reference)


@dataclass(frozen=True)
class Intended:
    """One row of an entry in differences.toml. All five are glob patterns."""
    pattern: Difference
    kernels: Sequence[str] | None

    def applies_to(self, scenarios: Iterable[str]) -> bool:
        return any(fnmatchcase(name, self.pattern.scenario)
                   for name in scenarios)

    def covers(self, found: Difference) -> bool:
        return all(map(fnmatchcase, vars(found).values(),
                       vars(self.pattern).values()))


def read_intended(nic: str, path: Path = INTENDED) -> list[Intended]:
    rows = []
    for entry in tomllib.loads(path.read_text()).get("difference", []):
        if not entry.get("reason", "").strip():
            raise LabError(f"{path.name}: {entry} gives no reason")
        if nic not in entry["nics"]:
            continue
        rows += [Intended(Difference(entry["scenario"], entry["step"], *row),
                          entry.get("kernels")) for row in entry["fields"]]
    return rows


def judge(found: Sequence[Difference], intended: Iterable[Intended],
          scenarios: Iterable[str], kernel: str) -> list[str]:
    """Lists the differences that are not intended, and stale intentions."""
    played = list(scenarios)
    rows = [row for row in intended
            if kernel in (row.kernels or [kernel]) and row.applies_to(played)]
    covered: set[int] = set()
    unlisted: dict[tuple[str, str, str], list[Difference]] = {}
    for each in found:
        matches = {at for at, row in enumerate(rows) if row.covers(each)}
        covered |= matches
        if not matches:
            unlisted.setdefault((each.field, each.ours, each.theirs),
                                []).append(each)
    return [*(f"{first} (and {len(more)} more like it)" if more else str(first)
              for first, *more in unlisted.values()),
            *(f"stale entry: {row.pattern}" for at, row in enumerate(rows)
              if at not in covered)]
