# SPDX-License-Identifier: GPL-2.0
"""The marks "expect PLACE TEXT", which say what the trace must show."""
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

Record = dict[str, Any]


@dataclass
class Verdict:
    # How many expectations each source file had.
    checked: dict[str, int] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)
    sets_freed_in_use: int = 0

    def judge(self, mark: str, mismatch: Callable[[str], str]) -> None:
        """mismatch(TEXT) says what was found instead, or nothing."""
        if not mark.startswith("expect "):
            return
        _, place, expected = mark.split(" ", 2)
        file = place.split(":")[0]
        self.checked[file] = self.checked.get(file, 0) + 1
        if found := mismatch(expected):
            self.failures.append(f"{place}: expected {expected}; {found}")
