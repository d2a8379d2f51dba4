# SPDX-License-Identifier: GPL-2.0
"""The RDMA core's netlink interface, which the rdma tool uses."""
import socket
import struct
from collections.abc import Iterator

from .layouts import Value
from .puppet import Puppet

NETLINK_RDMA = 20
HEADER, ATTRIBUTE = struct.Struct("<IHHII"), struct.Struct("<HH")
REQUEST, ACKNOWLEDGE, DUMP = 1, 4, 0x300
ERROR, DONE = 2, 3
TYPE_MASK, CLIENT_SHIFT = 0x3fff, 10
LONGEST_REPLY = 16384

PREFIX = "RDMA_NLDEV_ATTR_"
TABLES = ("STAT_COUNTER", "STAT_COUNTER_ENTRY", "STAT_HWCOUNTERS",
          "STAT_HWCOUNTER_ENTRY", "RES_QP", "RES_QP_ENTRY", "RES_MR",
          "RES_MR_ENTRY", "RES_CQ", "RES_CQ_ENTRY", "RES_SRQ", "RES_SRQ_ENTRY",
          "DRIVER")
TEXTS = ("STAT_HWCOUNTER_ENTRY_NAME", "DRIVER_STRING", "RES_SUBTYPE")

# The attributes of a reply in order, with its tables flattened.
Attributes = list[tuple[str, Value | str]]


def records(data: bytes,
            header: struct.Struct) -> Iterator[tuple[int, bytes]]:
    """Splits messages or attributes into their types and contents."""
    while data:
        size, kind = header.unpack_from(data)[:2]
        yield kind & TYPE_MASK, data[header.size:size]
        data = data[size + -size % 4:]


class Netlink:
    """Talks about the guest's only device."""

    def __init__(self, guest: Puppet) -> None:
        self.guest = guest
        self.names = {number: name.removeprefix(PREFIX)
                      for name, number in guest.types.constants.items()
                      if name.startswith(PREFIX)}
        self.fd = guest.call("socket", socket.AF_NETLINK,
                             socket.SOCK_RAW | socket.SOCK_CLOEXEC,
                             NETLINK_RDMA)
        self.device = 0

    def find_device(self) -> None:
        self.device = number(self.exchange("GET", DUMP, {})[1], "DEV_INDEX")

    def flatten(self, data: bytes) -> Iterator[tuple[str, Value | str]]:
        for kind, content in records(data, ATTRIBUTE):
            name = self.names.get(kind, "")
            if name in TABLES:
                yield from self.flatten(content)
            elif name in TEXTS:
                yield name, content.rstrip(b"\0").decode()
            elif len(content) > 8:
                yield name, content
            elif content:
                yield name, int.from_bytes(content, "little")

    def exchange(self, command: str, flags: int,
                 given: dict[str, int]) -> tuple[int, Attributes]:
        types = self.guest.types
        body = b"".join(ATTRIBUTE.pack(8, types[PREFIX + name]) +
                        value.to_bytes(4, "little")
                        for name, value in given.items())
        self.guest.write(self.fd, HEADER.pack(
            HEADER.size + len(body), types["RDMA_NL_NLDEV"] << CLIENT_SHIFT |
            types[f"RDMA_NLDEV_CMD_{command}"], REQUEST | flags, 0, 0) + body)
        found: Attributes = []
        while True:
            for kind, content in records(
                    self.guest.read(self.fd, LONGEST_REPLY), HEADER):
                if kind in (ERROR, DONE):
                    return struct.unpack_from("<i", content)[0], found
                found += self.flatten(content)

    def ask(self, command: str, flags: int = ACKNOWLEDGE,
            **given: int) -> tuple[int, Attributes]:
        """Returns 0 or a negative errno, and the reply."""
        return self.exchange(command, flags,
                             {"DEV_INDEX": self.device, **given})

    def observe(self, verb: str, command: str, wanted: tuple[str, ...],
                flags: int = ACKNOWLEDGE, **given: int) -> Attributes | None:
        """Records the errno, and those attributes that drivers decide."""
        with self.guest.step(verb):
            result, reply = self.ask(command, flags, **given)
            if not self.guest.told_result(verb, result):
                return None
            for name, value in reply:
                if name.startswith(wanted):
                    self.guest.told(f"{verb}.{name.lower()}", value)
            return reply


def number(reply: Attributes, name: str) -> int:
    value = dict(reply)[name]
    assert isinstance(value, int)
    return value
