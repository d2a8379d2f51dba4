# SPDX-License-Identifier: GPL-2.0
"""Scenarios for address handles, and for what the kernel sends on QP1."""
import struct
from collections.abc import Iterator

from ..layouts import Value
from ..puppet import PATIENCE_MS
from ..uverbs import describe
from .bench import Bench
from .qp import PEERS, path

REGISTER_AGENT = 0xc0281b04
# The kernel leaves the last of these classes to applications.
LID_ROUTED, DIRECTED, VENDOR, FREE_CLASS = 0x01, 0x81, 0x09, 0x0b
GET = 1
MAD_SIZE, AFTER_AGENT_NUMBER = 256, 12
PERMISSIVE_LID = 0xffff
GSI_QKEY = 0x80010000
# The guest's own port on InfiniBand.
LOCAL = {"dlid": 1, "is_global": 0, "src_path_bits": 0}


def big(value: int, size: int) -> int:
    return int.from_bytes(value.to_bytes(size, "big"), "little")


def variations() -> Iterator[dict[str, int]]:
    yield from ({"sgid_index": index} for index in (*PEERS, 7, 8, 200))
    yield from ({"sl": level} for level in (0, 7, 8, 15))
    yield from ({"flow_label": label} for label in (0, 0xfffff))
    yield from ({"traffic_class": each} for each in (0, 3, 0xff))
    yield {"is_global": 0}
    yield {"hop_limit": 0}
    yield {"src_path_bits": 0xff}


def address_handles(bench: Bench) -> None:
    context = bench.open()
    rates = [{"static_rate": rate} for rate in range(28)]
    for changes in [*variations(), {"port_num": 2}, *rates]:
        context.attempt("ah", describe("AH with", **changes),
                        lambda: context.create_ah(**changes))


class Agent:
    """Sends management datagrams of one class through ib_umad."""

    def __init__(self, bench: Bench, mad_class: int = FREE_CLASS) -> None:
        self.guest = guest = bench.guest
        self.header = guest.types.layout("ib_user_mad_hdr")
        self.mad_class = mad_class
        self.qp = int(mad_class not in (LID_ROUTED, DIRECTED))
        self.sent = 0
        served = 1 << GET if mad_class == FREE_CLASS else 0
        with guest.step(f"register an agent for class {mad_class:#x}"):
            self.fd = guest.open("/dev/infiniband/umad0")
            guest.call("ioctl", self.fd, REGISTER_AGENT, guest.arena,
                       data=guest.types.layout("ib_user_mad_reg_req2").pack({
                           "qpn": self.qp, "mgmt_class": mad_class,
                           "mgmt_class_version": 1,
                           "method_mask": struct.pack("<2Q", served, 0)}))

    def request(self, attribute: int) -> bytes:
        self.sent += 1
        # A directed route of no hops, which other classes ignore.
        return struct.pack(">4B4xQH14x2H", 1, self.mad_class, 1, GET, self.sent,
                           attribute, PERMISSIVE_LID,
                           PERMISSIVE_LID).ljust(MAD_SIZE, b"\0")

    def send(self, attribute: int = 0, wait_ms: int = 1,
             **changes: Value) -> None:
        """Returns once something has come back, or the time is up."""
        to = path(**changes)
        lid, label = to["dlid"], to["flow_label"]
        assert isinstance(lid, int) and isinstance(label, int)
        message = self.header.pack({
            "timeout_ms": wait_ms, "qpn": big(self.qp, 4),
            "qkey": big(GSI_QKEY, 4), "lid": big(lid, 2), "sl": to["sl"],
            "path_bits": to["src_path_bits"], "grh_present": to["is_global"],
            "gid_index": to["sgid_index"], "hop_limit": to["hop_limit"],
            "traffic_class": to["traffic_class"], "gid": to["dgid"],
            "flow_label": big(label, 4)}) + self.request(attribute)
        with self.guest.step(describe("send", attribute=attribute, **changes)):
            if not self.guest.told_result("send",
                                          self.guest.write(self.fd, message)):
                return
            reply = self.guest.await_data(self.fd)
            for name, value in self.header.unpack(reply).items():
                self.guest.told(f"received.mad_{name}", value)
            mad = reply[self.header.size:]
            self.guest.told("received.mad", mad[:8] + mad[AFTER_AGENT_NUMBER:])

    def close(self) -> None:
        with self.guest.step("unregister it"):
            self.guest.call("close", self.fd)


def send_one(bench: Bench) -> None:
    agent = Agent(bench)
    agent.send()
    agent.close()


def management(bench: Bench) -> None:
    agent = Agent(bench)
    for changes in variations():
        agent.send(0, 1, **changes)
    if not bench.is_roce:
        agent.send(0, 0, **LOCAL)
    agent.close()
    if bench.is_roce:
        return
    for mad_class, attributes, lid in (
            (DIRECTED, (0x10, 0x11, 0x15), PERMISSIVE_LID),
            (LID_ROUTED, (0x11, 0x16), LOCAL["dlid"]),
            (VENDOR, (0x01,), LOCAL["dlid"])):
        agent = Agent(bench, mad_class)
        for attribute in attributes:
            agent.send(attribute, PATIENCE_MS, **LOCAL | {"dlid": lid})
        agent.close()
