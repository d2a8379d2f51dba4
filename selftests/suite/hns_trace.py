# SPDX-License-Identifier: GPL-2.0
"""Runs on the hns model, and what their logs and traces must show."""
import json
import re

from .support import LabTest

LOG = "dmesg --level=warn,err >log.$LAB_HOST\n"


def read_trace(path):
    return list(map(json.loads, path.read_text().splitlines()))


def bits(data, high, low):
    number = int.from_bytes(bytes.fromhex(data), "little")
    return number >> low & (1 << high - low + 1) - 1


def named(records, name):
    return [each for each in records if each.get("name") == name]


def posts(records, name):
    return [each for each in records if each.get("mailbox") == name]


class HnsTest(LabTest):
    def check_clean(self, share, records, resets=(), expected=None,
                    events=()):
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
