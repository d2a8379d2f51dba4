# SPDX-License-Identifier: GPL-2.0
"""Checks what mlx5 kselftests say that the device must have received.

A case writes a mark "expect PLACE COMMAND, COMMAND..." or "expect PLACE
nothing". The commands of FIELDS since the previous mark must be exactly those.
A COMMAND is a name and any number of FIELD=VALUE. Unless it has failed=1, it
must have succeeded. A VALUE that is no number stands for whatever the field
held when the word was first used, until the device is set up again.
"""
import json
from collections.abc import Iterable

from .marks import Record, Verdict

# The half of the record, the bit offset and the width.
Field = tuple[str, int, int]

QPC, DCTC = 0xc0, 0x80
TRANSITION: dict[str, Field] = {
    "qpn": ("in", 0x48, 24),
    # The bit of the optional parameters that selects the counter set.
    "rebinds": ("in", 0x86, 1),
    "set": ("in", QPC + 0x60, 8),
}
FIELDS: dict[str, dict[str, Field]] = {
    "create_qp": {
        "req_e2e_credit_mode": ("in", QPC + 0x16, 2),
        "cs_req": ("in", QPC + 0x630, 8),
        "cs_res": ("in", QPC + 0x638, 8),
    },
    "create_dct": {"cs_res": ("in", DCTC + 0x88, 8)},
    "alloc_q_counter": {"set": ("out", 0x58, 8)},
    "dealloc_q_counter": {"set": ("in", 0x58, 8)},
    **dict.fromkeys(("rst2init_qp", "init2init_qp", "init2rtr_qp", "rtr2rts_qp",
                     "rts2rts_qp", "qp_2err", "qp_2rst"), TRANSITION),
}


def read(command: Record, name: str) -> int:
    if name == "failed":
        return int(command["status"] != 0)
    half, offset, width = FIELDS[command["name"]][name]
    data = command[half]
    return int(data, 16) >> (4 * len(data) - offset - width) & (1 << width) - 1


def mismatch(expected: str, commands: list[Record],
             words: dict[str, int]) -> str:
    wanted = [] if expected == "nothing" else [
        each.split() for each in expected.split(",")]
    names = [command["name"] for command in commands]
    if names != [name for name, *_ in wanted]:
        return f"got {', '.join(names) or 'nothing'}"
    for command, (_, *pairs) in zip(commands, wanted):
        values = {"failed": "0"} | dict(pair.split("=") for pair in pairs)
        for name, value in values.items():
            found = read(command, name)
            if found != (int(value) if value.isdigit() else
                         words.setdefault(value, found)):
                return f"{command['name']} has {name}={found}"
    return ""


def check(lines: Iterable[str]) -> Verdict:
    verdict = Verdict()
    commands: list[Record] = []
    words: dict[str, int] = {}
    for record in map(json.loads, lines):
        if "mark" in record:
            verdict.judge(record["mark"],
                          lambda expected: mismatch(expected, commands, words))
            commands = []
        elif record.get("event") == "counter-set-in-use":
            verdict.sets_freed_in_use += 1
        elif "opcode" in record and record["name"] == "init_hca":
            words = {}
        elif "opcode" in record and record["name"] in FIELDS:
            commands.append(record)
    return verdict
