# SPDX-License-Identifier: GPL-2.0
"""Checks what hns kselftests say that the device must have received.

A case writes a mark "expect PLACE SUBJECT PATTERN". Each record since the
previous mark that is about SUBJECT becomes a word and a space. PATTERN is a
regular expression for all of that text, with or without the last space, or it
is "nothing".
"""
import json
import re
from collections.abc import Callable, Iterable

from .hns_trace import bits
from .marks import Record, Verdict

DESCRIPTOR_BYTES, HEADER_BYTES = 32, 8
RTR = 2
TEMPLATES_PER_ALGORITHM = 64


def payload(data: str, descriptor: int = 0) -> str:
    return data[2 * (descriptor * DESCRIPTOR_BYTES + HEADER_BYTES):]


def scc(record: Record) -> str:
    if record.get("event") == "reset":
        return "reset"
    if "opcode" not in record or not record["name"].startswith("scc_"):
        return ""
    if record["status"]:
        return "refused"
    if record["name"] == "scc_clear":
        return f"clear={bits(payload(record['in']), 31, 0)}"
    if record["name"] == "scc_query":
        return "done" if bits(payload(record["out"]), 31, 0) else "miss"
    return "flag"


def algorithms(record: Record) -> str:
    """That of each QP that goes to RTR, and "@" any context for DIP."""
    context = record.get("buffer", "")
    if record.get("mailbox") != "modify_qp" or bits(context, 479, 477) != RTR:
        return ""
    algorithm = bits(context, 455, 448) // TEMPLATES_PER_ALGORITHM
    uses_dip = bits(context, 2050, 2050)
    return f"{algorithm}" + (f"@{bits(context, 2070, 2051)}" * uses_dip)


def moderation(record: Record) -> str:
    """COUNT/PERIOD"""
    if record.get("mailbox") != "modify_cq":
        return ""
    context = record["buffer"]
    return f"{bits(context, 431, 416)}/{bits(context, 447, 432)}"


def keys(record: Record) -> str:
    """Each destroyed MR, and with trace-detail each send."""
    if record.get("event") == "queue-entry" and record["what"] == "a send":
        return "send"
    return "destroy" if record.get("mailbox") == "destroy_mr" else ""


def macs(record: Record) -> str:
    """HIP09 has one for each GID, which is zero when that is removed."""
    if record.get("queue") != "roce":
        return ""
    mac = 0
    if record["name"] == "set_mac":
        mac = bits(payload(record["in"]), 79, 32)
    elif record["name"] == "set_address":
        mac = bits(payload(record["in"], 1), 47, 0)
    return mac.to_bytes(6, "little").hex(":") if mac else ""


def repairs(record: Record) -> str:
    """Each memory whose ECC error has been put right."""
    return record["memory"] if record.get("event") == "ecc-repaired" else ""


SUBJECTS: dict[str, Callable[[Record], str]] = {
    subject.__name__: subject
    for subject in (scc, algorithms, moderation, keys, macs, repairs)}


def mismatch(expected: str, records: list[Record]) -> str:
    subject, pattern = expected.split(" ", 1)
    words = filter(None, map(SUBJECTS[subject], records))
    text = "".join(f"{word} " for word in words) or "nothing"
    return "" if re.fullmatch(f"(?:{pattern}) ?", text) else f"got {text}"


def check(lines: Iterable[str]) -> Verdict:
    verdict = Verdict()
    records: list[Record] = []
    for record in map(json.loads, lines):
        if "mark" in record:
            verdict.judge(record["mark"],
                          lambda expected: mismatch(expected, records))
            records = []
        else:
            records.append(record)
    return verdict
