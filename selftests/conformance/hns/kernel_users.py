# SPDX-License-Identifier: GPL-2.0
"""What the device got from the kernel's QPs, SRQs and fast registration.

The kselftest kernel/verbs does the posting, so there are no steps to compare
by. Instead, each kind of command, WQE and doorbell is a sequence of its own.
"""
import itertools
from collections.abc import Sequence

from ..scenario import Event
from .bits import Bits, bits, members
from .decode import SGE_SIZE, Decoder, Entry
from .registers import shown

KINDS = ("create_cq", "create_srq", "create_mr", "modify_qp", "page_list",
         "send", "extra_sge", "receive", "ring_sq", "direct_write")
ADDRESSES = ("remote_address", "root", "iova")
BODY = 32
END = 0x80000000

Fields = dict[str, str]


def fast_bits() -> Bits:
    """Only the first word of a registration is like that of other WQEs."""
    common = members("hns_wqe_field")
    return Bits({name: code for name, code in common.items()
                 if code < common["length"]} | members("hns_fast_field"))


class KernelDecoder(Decoder):
    def __init__(self) -> None:
        super().__init__()
        self.opcodes = members("hns_wqe_opcode")
        self.services: dict[int, int] = {}
        # Whether the extra SGEs that follow hold data instead of addresses.
        self.is_inline = False

    def command(self, trace: Sequence[Entry], at: int) -> Event:
        event = super().command(trace, at)
        if "unmasked.service" in event.fields:
            self.services[trace[at]["tag"]] = int(
                event.fields.get("context.service", "0"), 0)
        return event

    def sends_datagrams(self) -> bool:
        return (self.services.get(self.registers.sender) ==
                members("hns_service")["ud"])

    def placed(self, values: dict[str, int]) -> Fields:
        return shown(values) | {name: self.places.address(values[name])
                                for name in ADDRESSES if name in values}

    def send(self, data: bytes) -> Fields:
        head = bits("wqe").split(data[:BODY])
        opcode, self.is_inline = head.get("opcode", 0), "is_inline" in head
        if self.sends_datagrams():
            return super().send(data)
        if opcode == self.opcodes["fast_register"]:
            return self.placed(fast_bits().split(data))
        if opcode in (self.opcodes["compare_swap"], self.opcodes["fetch_add"]):
            return self.placed(head) | self.sges(data[BODY:-SGE_SIZE]) | {
                "operands": data[-SGE_SIZE:].hex()}
        return self.placed(head) | self.body(data[BODY:])

    def sges(self, data: bytes) -> Fields:
        """Past the mark that ends a list is whatever the ring held before."""
        for at in range(0, len(data), SGE_SIZE):
            if bits("sge").split(data[at:at + SGE_SIZE]).get("length") == END:
                return super().sges(data[:at + SGE_SIZE])
        return super().sges(data)

    def body(self, data: bytes) -> Fields:
        return {"inline": data.hex()} if self.is_inline else self.sges(data)

    def queue_entry(self, entry: Entry) -> Event:
        if entry["what"] != "an extra SGE":
            return super().queue_entry(entry)
        return Event("extra_sge", {"index": hex(entry["index"]),
                                   **self.body(bytes.fromhex(entry["data"]))})


def window_doorbells(writes: Sequence[Fields]) -> list[Fields]:
    """Drops the writes of direct WQEs, which are traced whole as sends.

    Only a write to the start of a window has its data shown.
    """
    return [write for write, after in itertools.pairwise([*writes, None])
            if write and write["data"] and (not after or after["data"])]


def received(trace: Sequence[Entry]) -> dict[str, list[Fields]]:
    """Decodes what follows the first mark."""
    trace = list(itertools.dropwhile(lambda entry: "mark" not in entry, trace))
    decoder = KernelDecoder()
    events = [decoder.event(trace, at) for at in range(len(trace))]
    found = {kind: [event.fields for event in events
                    if event and event.name == kind] for kind in KINDS}
    found["direct_write"] = window_doorbells(found["direct_write"])
    # How many commands one flush takes is up to timing.
    failed = hex(members("hns_qp_state")["err"])
    found["modify_qp"] = [fields for fields in found["modify_qp"]
                          if fields.get("context.state") != failed]
    return found
