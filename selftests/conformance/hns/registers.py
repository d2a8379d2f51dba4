# SPDX-License-Identifier: GPL-2.0
"""Names the register writes and doorbells of the RoCE driver."""
from typing import Any

from ..memory import PAGE
from ..scenario import Event
from .bits import bits, members, work_doorbell_bits

DIRECT_BAR, DIRECT_WINDOW = 4, 0x10000
DEPTH_UNIT = 8
SEQUENCES = 4


def shown(values: dict[str, int]) -> dict[str, str]:
    return {name: hex(value) for name, value in values.items()}


class Registers:
    """Indices that count from the probe are shown by how they move.

    How many entries one interrupt finds is up to timing, so only a step's last
    doorbell for each EQ and CQ counts.
    """

    def __init__(self) -> None:
        own = members("hns_register")
        ring = own.pop("command_ring")
        self.names = {offset: name for name, offset in own.items()} | {
            ring + offset: f"ring_{name}"
            for name, offset in members("hns_ring_register").items()}
        self.kinds = {code: name for name, code in
                      members("hns_doorbell_kind").items()}
        self.depth = self.producer = self.submitted = 0
        # The QP whose SQ was rung last.
        self.sender = 0
        # By the doorbell's name and the queue's number.
        self.latest: dict[tuple[str, int], dict[str, int]] = {}
        self.consumed: dict[tuple[str, int], int] = {}

    def take_submitted(self) -> int:
        """Tells how many descriptors the ring's producer has moved on by."""
        count, self.submitted = self.submitted, 0
        return count

    def doorbell(self, data: bytes, bar: int, offset: int) -> Event | None:
        values = bits("doorbell").split(data)
        kind = self.kinds.get(values.get("kind", 0), "doorbell")
        if kind.endswith("_cq"):
            self.latest[kind, values.get("queue", 0)] = values
            return None
        self.sender = values.get("queue", 0)
        values = work_doorbell_bits().split(data)
        return Event(kind, shown({"bar": bar, "offset": offset, **values}),
                     "0x0")

    def eq_doorbell(self, data: bytes) -> None:
        values = bits("eq_doorbell").split(data)
        kind = "ring_ceq" if values.get("is_ceq") else "ring_aeq"
        self.latest[kind, values.get("ceq", 0)] = values

    def direct(self, offset: int, data: bytes) -> Event:
        """The model traces the whole WQE as it executes it."""
        self.sender, start = divmod(offset, DIRECT_WINDOW)
        return Event("direct_write", {"offset": hex(offset),
                                      "size": hex(len(data)),
                                      "data": "" if start else data.hex()})

    def register(self, offset: int, data: bytes) -> Event | None:
        name = self.names.get(offset, f"register_{offset:#x}")
        value = int.from_bytes(data, "little")
        if name == "ring_depth":
            self.depth, self.producer = value * DEPTH_UNIT, 0
            self.consumed.clear()
        if name == "ring_producer" and value != self.producer and self.depth:
            self.submitted += (value - self.producer) % self.depth
            self.producer = value
            return None
        if name == "ring_address_low" and value:
            return Event(name, {"value": f"kernel+{value % PAGE:#x}"})
        return Event(name, {"value": hex(value)})

    def decode(self, entry: dict[str, Any]) -> Event | None:
        offset, data = entry["offset"], bytes.fromhex(entry["data"])
        if entry["bar"] == DIRECT_BAR:
            return self.direct(offset, data)
        if self.names.get(offset) == "eq_doorbell":
            self.eq_doorbell(data)
            return None
        if self.names.get(offset) == "doorbell":
            return self.doorbell(data, entry["bar"], offset)
        return self.register(offset, data)

    def finish_step(self, mails: int) -> list[Event]:
        """Takes the number of the step's commands that ended with an event."""
        events = []
        # The EQs come first.
        for queue, values in sorted(self.latest.items(),
                                    key=lambda item: ("_cq" in item[0][0],
                                                      item[0])):
            name, fields = queue[0], shown(values)
            if name.endswith("eq"):
                index = values.get("consumer", 0)
                moved = index - self.consumed.get(queue, 0)
                self.consumed[queue] = index
                fields["consumer"] = (f"the mailbox's events{moved - mails:+}"
                                      if name == "ring_aeq" else
                                      "onwards" if moved > 0 else hex(index))
            else:
                fields.pop("producer", None)
                fields.pop("service_level", None)
            if name == "arm_cq":
                fired = sum(count for (kind, _), count in self.consumed.items()
                            if kind == "ring_ceq")
                ahead = (values.get("sequence", 0) - fired) % SEQUENCES
                fields["sequence"] = f"its events+{ahead}"
            events.append(Event(name, fields, "0x0"))
        self.latest.clear()
        return events
