# SPDX-License-Identifier: GPL-2.0
"""What the device got from the kernel's RC QPs, SRQs and fast registration.

The kselftest kernel/verbs does the posting, so there are no steps to name
objects by: of a number, a key or a DMA address, only its presence is compared.
"""
import json
from collections.abc import Iterable, Iterator
from typing import Any

from ..memory import PAGE
from .bits import Bits, ifc, leaf
from .decode import NUMBERS
from .wqe import ADDRESS, CONTROL, DATA, UMR, UMR_CONTROL, UMR_IS_INLINE

SEND_WITH_INVALIDATE = 0x01
RDMA_OPCODES = (0x08, 0x09, 0x10)
RC, UD = 0, 2
IS_INLINE = 1 << 31
PAGE_ENTRY = 8
LIST_ALIGNMENT = 2048

REMOTE = Bits([("address", 64), ("key", 32), ("reserved", 32)])

COMMANDS = ("create_qp", "create_rmp", "create_mkey")
FREE_TO_DIFFER = {*NUMBERS, "key", "mkey_7_0", "dbr_addr", "qp", "lid_or_port"}
ADDRESSES = ("address", "start_addr")

Fields = dict[str, int]


def masked(segment: str, layout: Bits, data: bytes) -> Fields:
    return {f"{segment}.{name}":
            1 if leaf(name) in FREE_TO_DIFFER else
            PAGE + value % PAGE if leaf(name) in ADDRESSES else value
            for name, value in layout.split(data).items()}


def payload(data: bytes) -> Fields:
    """Past the end of inline data is whatever the ring held before."""
    header = int.from_bytes(data[:4], "big")
    if header & IS_INLINE:
        end = 4 + (header ^ IS_INLINE)
        return {"inline": int.from_bytes(data[:end], "big")}
    fields: Fields = {}
    for start in range(0, len(data), DATA.size):
        fields |= masked(f"data+{start}", DATA, data[start:])
    return fields


def key_change(key: int, data: bytes, translations: str) -> Fields:
    context, rest = data[UMR_CONTROL.size:], data[UMR_CONTROL.size + 64:]
    values = ifc("mkc").split(context)
    fields = masked("umr", UMR_CONTROL, data) | masked("mkc", ifc("mkc"),
                                                       context)
    fields["mkc.mkey_7_0"] = (not values.get("len") or
                              values.get("mkey_7_0", 0) == key & 0xff)
    if not fields["umr.flags"] & UMR_IS_INLINE:
        fields |= payload(rest)
        # Beyond that, where the list lies is the allocator's choice.
        fields["data+0.address"] %= LIST_ALIGNMENT
        rest = bytes.fromhex(translations)

    span = values.get("start_addr", 0) % PAGE + values.get("len", 0)
    pages = [int.from_bytes(rest[start:start + PAGE_ENTRY], "big")
             for start in range(0, len(rest), PAGE_ENTRY)][:-(-span // PAGE)]
    return fields | {f"page[{index}]": page - pages[0] // PAGE * PAGE
                     for index, page in enumerate(pages)}


def wqe(entry: dict[str, Any], service: int) -> Fields:
    data = bytes.fromhex(entry["wqe"])
    fields, body = masked("control", CONTROL, data), data[CONTROL.size:]
    opcode, key = fields["control.opcode"], fields.get("control.immediate", 0)
    if opcode in (UMR, SEND_WITH_INVALIDATE):
        fields["control.immediate"] = bool(key)
    if opcode == UMR:
        return fields | key_change(key, body, entry.get("translations", ""))

    for layout, present in ((ADDRESS, service == UD),
                            (REMOTE, opcode in RDMA_OPCODES)):
        if present:
            fields |= masked("peer", layout, body)
            body = body[layout.size:]
    return fields | payload(body)


def received(trace: Iterable[str]) -> Iterator[tuple[str, Fields]]:
    """Yields the commands after the first mark, and then each QP's WQEs."""
    services: dict[int, int] = {}
    wqes: dict[int, list[Fields]] = {}
    queues: list[list[Fields]] = []
    started = False
    for entry in map(json.loads, trace):
        started |= "mark" in entry
        if started and (name := entry.get("name")) in COMMANDS:
            fields = masked(name, ifc(f"{name}_in"), bytes.fromhex(entry["in"]))
            fields.pop("create_mkey.memory_key_mkey_entry.mkey_7_0", None)
            yield name, fields
            if name == "create_qp":
                qpn = int(entry["out"][18:24], 16)
                services[qpn] = fields.get("create_qp.qpc.st", RC)
                queues.append(wqes.setdefault(qpn, []))
            continue
        if entry.get("name") == "destroy_qp":
            wqes.pop(int(entry["in"][18:24], 16), None)
        if entry.get("event") == "kernel-wqe" and entry["qp"] in wqes:
            wqes[entry["qp"]].append(wqe(entry, services[entry["qp"]]))
    yield from (("wqe", fields) for queue in queues for fields in queue)
