# SPDX-License-Identifier: GPL-2.0
"""Turns a step's trace and answers into what is compared.

All masking happens here, in commands.py, registers.py, places.py and tables.py.
"""
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ..layouts import Value
from ..memory import PAGE
from ..puppet import Step
from ..scenario import Event, Outcome, show
from ..uverbs import FLAG_WORDS, flags
from .bits import bits, datagram_bits
from .commands import Commands, descriptors
from .places import Places, entries
from .registers import Registers, shown
from .tables import Tables

Entry = dict[str, Any]

GSI_NUMBER = 1
SGE_SIZE = 16
LOWEST_UDP_PORT = 0xc000
QUEUE_ENTRIES = ("send", "extra_sge", "receive")


def lists_after(trace: Sequence[Entry], start: int) -> dict[str, list[int]]:
    """Finds the page lists that the model traced for a command."""
    lists = {}
    for at in range(start + 1, len(trace)):
        if trace[at].get("queue") == "roce":
            break
        if trace[at].get("event") == "page-list":
            lists[trace[at]["what"]] = entries(
                bytes.fromhex(trace[at]["pages"]))
    return lists


def after_doorbells(events: Iterable[Event]) -> list[Event]:
    """The device reads a WQE at any time between its doorbell and a command."""
    ordered: list[Event] = []
    for _, run in itertools.groupby(events,
                                    lambda event: "header" in event.fields):
        ordered += sorted(run, key=lambda event: event.name in QUEUE_ENTRIES)
    return ordered


class Decoder:
    """Reads one run's steps in order."""

    def __init__(self) -> None:
        self.places = Places()
        self.commands = Commands(self.places)
        self.registers = Registers()
        self.tables = Tables()

    def command(self, trace: Sequence[Entry], at: int) -> Event:
        entry = trace[at]
        verb, _, kind = entry.get("mailbox", "").partition("_")
        if (lists := lists_after(trace, at)) or verb == "create":
            self.places.learn_lists((kind, entry["tag"]), lists)
        if entry["name"] == "set_geometry":
            self.tables = Tables(descriptors(entry)[0])
        event = self.commands.decode(entry)
        extra = self.registers.take_submitted() - len(descriptors(entry))
        event.fields["ring_producer"] = f"its end{extra:+}"
        return event

    def sends_datagrams(self) -> bool:
        return self.registers.sender == GSI_NUMBER

    def send(self, data: bytes) -> dict[str, str]:
        if not self.sends_datagrams():
            return shown(bits("wqe").split(data))
        values = datagram_bits().split(data)
        fields = shown(values)
        if ("flow_label" not in values and
                values.get("udp_port", 0) >= LOWEST_UDP_PORT):
            fields["udp_port"] = "a random one"
        return fields

    def sges(self, data: bytes) -> dict[str, str]:
        """The RDMA core chooses where its datagrams lie."""
        return {f"slot {at // SGE_SIZE}.{name}":
                self.places.address(value, 1) if name == "address" else
                hex(value) for at in range(0, len(data), SGE_SIZE)
                for name, value in bits("sge").split(
                    data[at:at + SGE_SIZE]).items()}

    def queue_entry(self, entry: Entry) -> Event:
        what, data = entry["what"], bytes.fromhex(entry["data"])
        if what == "the link table":
            return self.commands.link_table(data)
        return Event(what.partition(" ")[2].replace(" ", "_").lower(), {
            "index": hex(entry["index"]),
            **(self.send(data) if what == "a send" else self.sges(data))
        }, "0x0")

    def event(self, trace: Sequence[Entry], at: int) -> Event | None:
        entry = trace[at]
        if entry.get("queue") == "roce":
            return self.command(trace, at)
        match entry.get("event"):
            case "register-write":
                return self.registers.decode(entry)
            case "queue-entry":
                return self.queue_entry(entry)
            case "page-list":
                return Event("page_list", {"of": entry["what"], "pages":
                                           self.places.pages(entries(
                                               bytes.fromhex(entry["pages"])))})
            case "bad-doorbell" | "violation" | "reset" as name:
                return Event(name, {})
        return None

    def answers(self, trace: Sequence[Entry], name: str,
                value: Value | str) -> Iterator[tuple[str, str]]:
        last = name.rpartition(".")[2]
        if name.startswith("frames.") and isinstance(value, bytes):
            self.places.learn_frames(last, value)
        elif last == "res_raw":
            # These contexts hold addresses.
            text = show(value)
            for entry in trace:
                if entry.get("event") == "mailbox-done" and "out" in entry:
                    text = text.replace(entry["out"], f"({entry['name']})", 1)
            yield name, text
        elif last == "dwqe_mmap_key" and isinstance(value, int) and value:
            # Scenarios show which page it maps.
            yield name, f"offset+{value % PAGE:#x}"
        elif last in FLAG_WORDS and isinstance(value, int):
            yield from flags(last, value)
        else:
            yield name, show(value)

    def step(self, step: Step, number: int) -> Outcome:
        trace = step.trace
        events = after_doorbells(event for at in range(len(trace))
                                 if (event := self.event(trace, at)))
        events += self.registers.finish_step(
            sum("wants_event" in event.fields for event in events))
        return Outcome(step.label, self.tables.settle(events), [
            answer for each in step.told
            for answer in self.answers(trace, *each)])
