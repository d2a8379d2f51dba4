# SPDX-License-Identifier: GPL-2.0
"""Runs on the hns model, and what their logs and traces must show."""
import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .support import LabTest

Records = list[dict[str, Any]]

LOG = "dmesg --level=warn,err >log.$LAB_HOST\n"


def read_trace(path: Path) -> Records:
    return list(map(json.loads, path.read_text().splitlines()))


def bits(data: str, high: int, low: int) -> int:
    number = int.from_bytes(bytes.fromhex(data), "little")
    return number >> low & (1 << high - low + 1) - 1


def named(records: Records, name: str) -> Records:
    return [each for each in records if each.get("name") == name]


def posts(records: Records, name: str) -> Records:
    return [each for each in records if each.get("mailbox") == name]


class HnsTest(LabTest):
    def check_clean(self, share: Path, records: Records,
                    resets: Sequence[str] = (), expected: str = "",
                    events: Sequence[str] = ()) -> None:
        """No complaint in a log, and nothing refused or odd in the trace."""
        for log in share.glob("log.*"):
            lines = re.findall(".*(?:hns|hclge|infiniband).*", log.read_text())
            self.assertEqual([line for line in lines if not expected or
                              not re.search(expected, line)], [])
        self.assertEqual([each["reason"] for each in records
                          if each.get("event") == "reset"], list(resets))
        harmless = [(None, 0), ("mailbox-done", 1), ("reset", None),
                    *((event, None) for event in events)]
        self.assertEqual(
            [each for each in records if "mark" not in each and
             (each.get("event"), each.get("status")) not in harmless], [])
        for each in records:
            if "opcode" in each:
                self.assertEqual(bits(each["in"], 15, 0), each["opcode"])
