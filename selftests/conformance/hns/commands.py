# SPDX-License-Identifier: GPL-2.0
"""Names every bit of the commands on the RoCE queue, and of the mailbox."""
from typing import Any

from .. import memory
from ..memory import PAGE
from ..scenario import Event
from .bits import UNNAMED, Bits, bits
from .places import Places, entries

DESCRIPTOR_SIZE, HEADER_SIZE = 32, 8
POLLED_TOKEN = 0xffff
CONTEXTS = {"aeq": "eqc", "ceq": "eqc", "cq": "cqc", "srq": "srqc",
            "mr": "mrc", "qp": "qpc"}

# For each descriptor of a command that holds addresses: an enum and a prefix.
PAYLOADS = {
    "post_mailbox": [("mailbox", "HNS_POST_")],
    "set_address_page": [("address", "HNS_ADDRESS_")],
    "set_link_table": [("payload", "HNS_LINK_TABLE_"),
                       ("payload", "HNS_LINK_TABLE1_")],
}


def descriptors(entry: dict[str, Any]) -> list[bytes]:
    data = bytes.fromhex(entry["in"])
    return [data[at:at + DESCRIPTOR_SIZE]
            for at in range(0, len(data), DESCRIPTOR_SIZE)]


def payload_bits(command: str, index: int) -> Bits:
    known = PAYLOADS.get(command, [])
    return bits(*known[index]) if index < len(known) else UNNAMED


class Commands:
    def __init__(self, places: Places) -> None:
        self.places = places
        # Where each entry of the link table, and each of its pages, is.
        self.links: dict[int, str] = {}

    def link_table(self, data: bytes) -> Event:
        links = [bits("link").split(link.to_bytes(8, "little"))
                 for link in entries(data)]
        pages = [link.get("page", 0) * PAGE for link in links]
        self.links = {}
        for index, link in enumerate(entries(data)):
            self.links[pages[index]] = f"the page of link {index}"
            self.links[link] = f"link {index}"
        return Event("link_table", {
            "pages": self.places.pages(pages),
            "next": ", ".join(memory.runs([link.get("next", 0)
                                           for link in links]))})

    def payload_field(self, name: str, value: int) -> str:
        if name in ("input", "output", "address"):
            return self.places.address(value)
        if name == "page":
            return self.places.address(value * PAGE)
        if name in ("head", "tail_page"):
            return self.links.get(value, "not in the link table")
        if name == "token" and value != POLLED_TOKEN:
            return "any"
        return hex(value)

    def context(self, entry: dict[str, Any]) -> dict[str, str]:
        """A mask is shown inverted: as the bits that the command changes."""
        verb, _, kind = entry["mailbox"].partition("_")
        layout, data = bits(CONTEXTS[kind]), bytes.fromhex(entry["buffer"])
        size = len(data) // 2 if verb == "modify" else len(data)
        changed = bytes(byte ^ 0xff for byte in data[size:])
        return {
            **{f"context.{name}": self.places.field((kind, entry["tag"]), name,
                                                    value)
               for name, value in layout.split(data[:size]).items()},
            **{f"unmasked.{name}": hex(value)
               for name, value in layout.split(changed).items()}}

    def decode(self, entry: dict[str, Any]) -> Event:
        fields = {}
        for index, descriptor in enumerate(descriptors(entry)):
            prefix = f"descriptor {index}." if index else ""
            fields[f"{prefix}header"] = descriptor[:HEADER_SIZE].hex()
            values = payload_bits(entry["name"], index).split(
                descriptor[HEADER_SIZE:])
            if values.get("wants_event"):
                values.setdefault("token", 0)
            fields |= {prefix + name: self.payload_field(name, value)
                       for name, value in values.items()}
        if "buffer" in entry:
            fields |= self.context(entry)
        return Event(entry.get("mailbox", entry["name"]), fields, "0x0")
