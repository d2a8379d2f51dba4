# SPDX-License-Identifier: GPL-2.0
"""Names every bit of the WQEs that the kernel builds."""
from typing import Any

from ..scenario import Event
from .bits import Bits, ifc
from .names import Names

BLOCK = 64
UMR = 0x25
UMR_IS_INLINE = 0x80
UMR_SETS_VARIANT = 1 << 13
# What the device requires of a UMR's pointer to its page list.
LIST_ALIGNMENT = 2048

CONTROL = Bits([("modifier", 8), ("index", 16), ("opcode", 8), ("qpn", 24),
                ("segments", 8), ("signature", 8), ("reserved", 16),
                ("flags", 8), ("immediate", 32)])
UMR_CONTROL = Bits([("flags", 8), ("reserved", 24), ("octowords", 16),
                    ("offset", 16), ("mask", 64), ("offset_high", 32),
                    ("rest", 224)])
ADDRESS = Bits([("q_key", 32), ("reserved", 32), ("qp", 32),
                ("rate_and_level", 8), ("lid_bits", 8), ("lid_or_port", 16),
                ("reserved_too", 32), ("mac", 48), ("traffic_class", 8),
                ("hop_limit", 8), ("global", 32), ("gid", 128)])
DATA = Bits([("length", 32), ("key", 32), ("address", 64)])


def shown(segment: str, values: dict[str, int]) -> dict[str, str]:
    return {f"{segment}.{name}": hex(value) for name, value in values.items()}


class Wqes:
    def __init__(self, names: Names) -> None:
        self.names = names
        # The blocks that each QP has sent, by its name.
        self.sent: dict[str, int] = {}

    def forget(self, qp: str) -> None:
        self.sent.pop(qp, None)

    def pointers(self, data: bytes, alignment: int) -> dict[str, str]:
        fields: dict[str, str] = {}
        for index in range(len(data) // DATA.size):
            values = DATA.split(data[index * DATA.size:])
            fields |= shown(f"data[{index}]", values)
            fields[f"data[{index}].key"] = self.names.key(values.get("key", 0))
            if address := values.get("address"):
                fields[f"data[{index}].address"] = (
                    f"address+{address % alignment:#x}")
        return fields

    def umr(self, key: int, data: bytes, translations: str) -> dict[str, str]:
        control = UMR_CONTROL.split(data)
        context = ifc("mkc").split(data[UMR_CONTROL.size:])
        rest = data[UMR_CONTROL.size + ifc("mkc").size:]
        variant = context.get("mkey_7_0", 0)
        fields = shown("umr", control) | shown("mkc", context) | {
            "control.immediate": self.names.key(key),
            "mkc.pd": self.names.object("pd", context.get("pd", 0)),
            "mkc.mkey_7_0": self.names.variant(key >> 8, variant)}
        if control.get("mask", 0) & UMR_SETS_VARIANT:
            self.names.variants[key >> 8] = variant
        if not control.get("flags", 0) & UMR_IS_INLINE:
            fields |= self.pointers(rest, LIST_ALIGNMENT)
            rest = bytes.fromhex(translations)
        return fields | {"pages": self.names.pages(rest)}

    def decode(self, entry: dict[str, Any]) -> Event:
        data = bytes.fromhex(entry["wqe"])
        control, body = CONTROL.split(data), data[CONTROL.size:]
        qp = self.names.object("qp", entry["qp"])
        sent = self.sent.get(qp, 0)
        self.sent[qp] = sent + -(-len(data) // BLOCK)
        fields = shown("control", control) | {
            "qp": qp,
            "control.qpn": self.names.object("qp", control.get("qpn", 0)),
            "control.index":
                f"the next+{(control.get('index', 0) - sent) % 2**16}"}
        if control.get("opcode") == UMR:
            fields |= self.umr(control.get("immediate", 0), body,
                               entry.get("translations", ""))
            return Event("umr", fields, "0x0")
        fields |= shown("address", ADDRESS.split(body))
        return Event("send", fields | self.pointers(body[ADDRESS.size:], 1),
                     "0x0")
