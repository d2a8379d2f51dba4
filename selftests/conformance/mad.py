# SPDX-License-Identifier: GPL-2.0
"""Management datagrams, which make the kernel post on QP0 and QP1."""
import struct
from collections.abc import Callable

from .layouts import Value
from .puppet import Puppet
from .uverbs import Fields, describe

REGISTER_AGENT = 0xc0281b04
# The kernel leaves the last of these classes to applications.
LID_ROUTED, DIRECTED, VENDOR, FREE_CLASS = 0x01, 0x81, 0x09, 0x0b
GET = 1
MAD_SIZE, AFTER_AGENT_NUMBER = 256, 12
PERMISSIVE_LID = 0xffff
GSI_QKEY = 0x80010000


def big(value: int, size: int) -> int:
    return int.from_bytes(value.to_bytes(size, "big"), "little")


class Agent:
    """Sends management datagrams of one class through ib_umad."""

    def __init__(self, guest: Puppet, path: Callable[..., Fields],
                 mad_class: int = FREE_CLASS) -> None:
        """`path` makes an address from the changes that send() is given."""
        self.guest = guest
        self.path = path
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
        to = self.path(**changes)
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
