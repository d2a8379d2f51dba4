# SPDX-License-Identifier: GPL-2.0
"""Tells from an hns trace how each QP had its congestion context cleared."""
import json
from collections.abc import Iterator
from itertools import dropwhile
from pathlib import Path

PAYLOAD_OFFSET = 8
STATE_SHIFT = 477
STATE_MASK = 7
STATE_INIT = 1


def first_word(descriptor: str) -> int:
    payload = bytes.fromhex(descriptor)[PAYLOAD_OFFSET:]
    return int.from_bytes(payload[:4], "little")


def state(context: str) -> int:
    number = int.from_bytes(bytes.fromhex(context), "little")
    return number >> STATE_SHIFT & STATE_MASK


def sequence(trace: Path) -> Iterator[str]:
    """Yields a line for each command that matters, from the first mark on."""
    records = map(json.loads, trace.read_text().splitlines())
    for each in dropwhile(lambda record: "mark" not in record, records):
        name = each.get("mailbox") or each.get("name")
        if "opcode" not in each:
            continue
        if name == "scc_reset_flag":
            detail = ""
        elif name == "scc_clear":
            detail = f"QP {first_word(each['in'])}"
        elif name == "scc_query":
            detail = "done" if first_word(each["out"]) else "not done"
        elif name == "modify_qp" and state(each["buffer"]) == STATE_INIT:
            detail = f"QP {each['tag']} to INIT"
        else:
            continue
        yield f"{each['opcode']:#06x}  {name:15} {detail}".rstrip()
