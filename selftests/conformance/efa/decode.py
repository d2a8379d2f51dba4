# SPDX-License-Identifier: GPL-2.0
"""Names every bit that EFA received, and removes what is free to differ.

All masking happens here, one field at a time.
"""
import struct
from collections.abc import Callable, Iterator
from typing import Any

from .. import layouts
from ..layouts import Layout, Value
from ..puppet import Step
from ..scenario import Event, Outcome, show

AQ_BUFFER, PHASE = 2, 1
READ_ID_BITS = 16

# The struct of each command's payload, and of a reply that names an object.
COMMANDS = {
    "alloc_pd": (None, "number"), "dealloc_pd": ("number", None),
    "alloc_uar": (None, "number"), "dealloc_uar": ("number", None),
    "create_eq": ("create_eq", "number"), "destroy_eq": ("number", None),
    "create_ah": ("create_ah", "number"), "destroy_ah": ("destroy_ah", None),
    "create_cq": ("create_cq", "create_cq"), "destroy_cq": ("number", None),
    "reg_mr": ("reg_mr", "reg_mr"), "dereg_mr": ("dereg_mr", None),
    "create_qp": ("create_qp", "create_qp"), "destroy_qp": ("qp", None),
    "modify_qp": ("modify_qp", None), "query_qp": ("qp", None),
    "get_feature": ("feature", None), "set_feature": ("feature", None),
    "get_stats": ("get_stats", None),
}

# Fields that hold an object's number. "number" is of its command's kind.
NUMBERS = {"pd": "pd", "uar": "uar", "ah": "ah", "eqn": "eq", "cqn": "cq",
           "send_cq": "cq", "recv_cq": "cq", "handle": "qp", "qpn": "qpn",
           "lkey": "lkey", "rkey": "rkey"}
NUMBERS_IN_RESPONSES = {
    "alloc_pd.driver.pdn": "pd", "create_cq.driver.cq_idx": "cq",
    "create_ah.driver.efa_address_handle": "ah",
    "ex_create_qp.base.qpn": "qpn", "reg_mr.lkey": "lkey",
    "reg_mr.rkey": "rkey", "reg_dmabuf_mr.lkey": "lkey",
    "reg_dmabuf_mr.rkey": "rkey",
}

# DMA addresses, and the alignment that is still compared.
ADDRESSES = {"address": 4096, "rq_address": 4096, "buffer.address": 4096,
             "page_list.address": 8}
ADDRESS_REGISTERS = ("aq_base", "acq_base", "aenq_base", "read_reply")


def address(value: int, alignment: int) -> str:
    return f"address+{value % alignment:#x}" if value else "0x0"


def page_list(data: bytes) -> Iterator[str]:
    """Numbers pages as they first appear, which keeps order and repeats."""
    seen: dict[int, int] = {}
    for page, in struct.iter_unpack("<Q", data):
        number = seen.setdefault(page, len(seen))
        yield f"page {number}+{page % 4096:#x}" if page else "0x0"


def crc16(data: bytes) -> int:
    crc = 0xffff
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0xa001 if crc & 1 else 0)
    return crc ^ 0xffff


def unnamed_bits(data: bytes, start: int) -> dict[str, str]:
    return {f"bit {index * 8 + bit}": "1"
            for index, byte in enumerate(data[start:], start) if byte
            for bit in range(8) if byte >> bit & 1}


def capability_bits(caps: int) -> list[tuple[str, str]]:
    """Splits query_device's word, so that a difference names its feature."""
    prefix = "EFA_QUERY_DEVICE_CAPS_"
    names = {bit: name.removeprefix(prefix)
             for name, bit in layouts.load("user").constants.items()
             if name.startswith(prefix)}
    return [(f"device_caps.{names.get(1 << bit, bit)}", str(caps >> bit & 1))
            for bit in range(32)]


class Decoder:
    """Reads one run's steps in order."""

    def __init__(self) -> None:
        self.layout: Callable[[str], Layout] = layouts.load("efa").layout
        # What each object is called: after the step that created it.
        self.objects: dict[tuple[str, int], str] = {}
        self.created: list[str] = []
        self.step_number = 0
        self.admin_depth = 1
        self.submitted = 0
        self.kernel: dict[str, str] = {}

    def name(self, kind: str, number: Value | str) -> str:
        assert isinstance(number, int)
        return self.objects.get((kind, number), hex(number))

    @staticmethod
    def kind(command: str, field: str) -> str | None:
        return command.split("_")[1] if field == "number" else NUMBERS.get(
            field)

    def learn(self, command: str, layout: str, reply: bytes) -> None:
        payload = self.layout("efa_acq_entry").unpack(reply)["payload"]
        assert isinstance(payload, bytes)
        values = self.layout(f"efa_reply_{layout}").unpack(payload)
        for field, number in values.items():
            if (kind := self.kind(command, field)) and isinstance(number, int):
                self.created.append(kind)
                self.objects[kind, number] = (
                    f"{kind} {self.created.count(kind)} "
                    f"of step {self.step_number}")

    def header(self, entry: bytes) -> tuple[dict[str, str], bytes]:
        wide = len(entry) == self.layout("efa_aq_wide_entry").size
        layout = self.layout("efa_aq_wide_entry" if wide else "efa_aq_entry")
        values = layout.unpack(entry)
        payload, flags = values.pop("payload"), values["header.flags"]
        token = values["header.id"]
        assert isinstance(payload, bytes)
        assert isinstance(flags, int) and isinstance(token, int)

        fields = {name: show(value) for name, value in values.items()}
        fields["header.id"] = f"token+{token & 0xf000:#x}"
        lap = (self.submitted - 1) // self.admin_depth
        fields["header.flags"] = hex(flags ^ (lap & PHASE))
        if wide:
            at = layout.fields["checksum"].offset
            blank = entry[:at] + bytes(2) + entry[at + 2:]
            fields["checksum"] = ("right" if values["checksum"] == crc16(blank)
                                  else "wrong")
        return fields, payload

    def payload(self, command: str, data: bytes,
                has_buffer: bool) -> dict[str, str]:
        shape = COMMANDS.get(command, (None, None))[0]
        if not shape:
            return unnamed_bits(data, 0)
        layout = self.layout(f"efa_cmd_{shape}")
        fields = unnamed_bits(data, layout.size)
        for name, value in layout.unpack(data).items():
            if name.startswith("page_list.") and not has_buffer:
                continue
            if name == "pages" and isinstance(value, bytes):
                # With a buffer, page_list overlays the start of this.
                fields[name] = (value[self.layout("efa_buffer").size:].hex()
                                if has_buffer else ", ".join(page_list(value)))
            elif name in ADDRESSES and isinstance(value, int):
                fields[name] = address(value, ADDRESSES[name])
            elif kind := self.kind(command, name):
                fields[name] = self.name(kind, value)
            else:
                fields[name] = show(value)
        return fields

    def host_info(self, data: bytes) -> dict[str, str]:
        layout = self.layout("efa_host_info")
        fields = unnamed_bits(data, layout.size)
        for name, value in layout.unpack(data).items():
            # These must describe the guest's kernel, whichever it is.
            right = show(value) == self.kernel.get(name)
            fields[name] = "the kernel's" if right else show(value)
        return fields

    def chunk(self, data: bytes) -> dict[str, str]:
        link = self.layout("efa_buffer")
        length, target = link.unpack(data[-link.size:]).values()
        assert isinstance(target, int)
        return {"blocks": ", ".join(page_list(data[:-link.size])),
                "next.length": show(length),
                "next.address": address(target, 4096)}

    def buffers(self, entry: dict[str, Any]) -> dict[str, str]:
        data = bytes.fromhex(entry.get("buffer", ""))
        if entry["name"] == "set_feature" and data:
            fields = self.host_info(data)
        else:
            fields = {f"[{index}]": page
                      for index, page in enumerate(page_list(data))}
        for index, chunk in enumerate(entry.get("chunks", [])):
            fields.update({f"chunks[{index}].{name}": value for name, value
                           in self.chunk(bytes.fromhex(chunk)).items()})
        return {f"buffer.{name}": value for name, value in fields.items()}

    def command(self, entry: dict[str, Any]) -> Event:
        name = entry["name"]
        fields, payload = self.header(bytes.fromhex(entry["in"]))
        has_buffer = int(fields["header.flags"], 16) & AQ_BUFFER
        fields |= self.payload(name, payload, bool(has_buffer))
        fields |= self.buffers(entry)
        reply = COMMANDS.get(name, (None, None))[1]
        if reply and entry["status"] == 0:
            self.learn(name, reply, bytes.fromhex(entry["out"]))
        return Event(name, fields)

    def register(self, name: str, value: int) -> Event:
        text = hex(value)
        if name == "aq_caps":
            self.admin_depth, self.submitted = value & 0xffff, 0
        elif name == "aq_doorbell":
            text = f"{value - self.submitted % 2**16} more"
            self.submitted += 1
        elif name == "read_request":
            text = f"register {value >> READ_ID_BITS:#x}"
        elif name == "eq_doorbell":
            text = f"{value & ~0xffff:#x} for {self.name('eq', value & 0xffff)}"
        elif name.startswith(ADDRESS_REGISTERS):
            text = address(value, 4096) if name.endswith("lo") else "address"
        return Event(name, {"value": text})

    def step(self, step: Step, number: int) -> Outcome:
        self.step_number, self.created = number, []
        told = []
        for name, value in step.told:
            if name.startswith("kernel."):
                self.kernel[name.removeprefix("kernel.")] = show(value)

        events = [self.command(entry) if "opcode" in entry else
                  self.register(entry["name"], entry["value"])
                  for entry in step.trace
                  if "opcode" in entry or entry["event"] == "reg-write"]

        for name, value in step.told:
            if kind := NUMBERS_IN_RESPONSES.get(name):
                told.append((name, self.name(kind, value)))
            elif name.endswith(".device_caps") and isinstance(value, int):
                told += capability_bits(value)
            elif not name.startswith("kernel."):
                told.append((name, show(value)))
        return Outcome(step.label, events, told)
