# SPDX-License-Identifier: GPL-2.0
"""Names every bit that mlx5_ib sent, and removes what is free to differ.

All masking happens here and in wqe.py, one field at a time.
"""
import itertools
import struct
from collections.abc import Iterable, Iterator
from typing import Any

from ..layouts import Value
from ..memory import PAGE
from ..puppet import Step
from ..scenario import Event, Outcome, show
from ..uverbs import FLAG_WORDS, flags
from .background import is_background
from .bits import ifc, leaf
from .names import Names
from .wqe import Wqes

NUMBER_MASK = 0xffffff
# The RDMA core puts it in the high half of a MAD's transaction id.
AGENT_NUMBER = 0xffffffff << (256 - 12) * 8
ATTRIBUTE_SHIFT = (256 - 18) * 8
REGISTERS = {0x5003: "pmtu", 0x5004: "ptys", 0x5008: "ppcnt", 0x500f: "pvlc",
             0x5001: "pcap", 0x6001: "node_desc"}
WITH_PAGE_LIST = ("create_cq", "modify_cq", "create_qp", "create_rmp",
                  "create_xrc_srq", "create_mkey", "create_eq", "create_sq",
                  "create_rq")

# Fields that hold an object's number, and the kinds that it may be of.
SRQ = "rmp xrc_srq"
NUMBERS = {
    "pd": "pd", "pdn": "pd", "xrcd": "xrcd", "mkey_index": "mkey",
    "uar": "uar", "uar_page": "uar", "page_id": "uar",
    "cqn": "cq", "cqn_snd": "cq", "cqn_rcv": "cq",
    "qpn": "qp sq rq", "res_lqpn": "qp dct sq rq", "dctn": "dct",
    "srqn": SRQ, "srqn_xrqn": SRQ, "srqn_rmpn_xrqn": SRQ, "rmpn": "rmp",
    "xrc_srqn": "xrc_srq", "transport_domain": "transport_domain",
    "counter_set_id": "q_counter", "stat_counter_id": "q_counter",
    "sqn": "sq", "rqn": "rq", "inline_rqn": "rq", "wqn": "rq", "tirn": "tir",
    "tisn": "tis", "tis_num_0": "tis", "group_id": "flow_group",
    "rqtn": "rqt", "indirect_table": "rqt", "ind_tbl_num": "rqt",
    "table_id": "flow_table", "table_miss_id": "flow_table",
}
# Commands that end in a list, whose entries start with a type and a number.
WITH_NUMBER_LIST = {"create_rqt": (">I", "rq"),
                    "set_fte": (">2I", "tir flow_table")}
KEYS = ("lkey", "rkey")


def default_udp_port(local: int, remote: int) -> int:
    """The RDMA core's source port for a connection with no flow label."""
    product = local * remote
    product ^= product >> 20
    label = (product ^ product >> 40) & 0xfffff
    return 0xc000 | (label ^ label >> 14) & 0x3fff


def split(name: str, data: bytes) -> tuple[str, dict[str, int], bytes]:
    """Returns a command's name, its fields, and what follows them."""
    layout = ifc("nop_in" if name == "unknown" else f"{name}_in")
    values, rest = layout.split(data), data[layout.size:]
    if name == "mad_ifc":
        name += f"_{values.get('mad', 0) >> ATTRIBUTE_SHIFT & 0xffff:#x}"
    if name == "access_register":
        register = values.get("register_id", 0)
        name = f"access_{REGISTERS.get(register, hex(register))}"
        if name not in ("access_node_desc", f"access_{register:#x}"):
            layout = ifc(f"{REGISTERS[register]}_reg")
            values, rest = values | layout.split(rest), rest[layout.size:]
    return name, values, rest


def sort_freed_mkeys(events: Iterable[Event]) -> list[Event]:
    """A pool may free its idle mkeys in any order."""
    ordered: list[Event] = []
    for frees, run in itertools.groupby(
            events, lambda event: event.name == "destroy_mkey"):
        ordered += (sorted(run, key=lambda event: event.fields["mkey_index"])
                    if frees else run)
    return ordered


class Decoder:
    """Reads one run's steps in order."""

    def __init__(self, has_netdev: bool) -> None:
        self.has_netdev = has_netdev
        self.names = Names()
        self.wqes = Wqes(self.names)

    def learn(self, name: str, values: dict[str, int], reply: bytes) -> None:
        verb, _, kind = name.partition("_")
        if name == "enable_hca":
            self.names.interrupts.clear()
        if verb not in ("create", "alloc"):
            return
        number = int.from_bytes(reply[8:12], "big") & NUMBER_MASK
        self.names.learn(kind, number)
        if kind == "mkey":
            self.names.variants[number] = values.get(
                "memory_key_mkey_entry.mkey_7_0", 0)
        elif kind == "qp":
            qp = self.names.object("qp", number)
            self.wqes.forget(qp)
            self.names.records[values.get("qpc.dbr_addr", 0)] = f"that of {qp}"
        elif kind == "eq" and "event_bitmask" not in values:
            self.names.interrupts[number] = values.get(
                "eq_context_entry.intr", 0)

    def field(self, command: str, name: str, values: dict[str, int]) -> str:
        value, last = values[name], leaf(name)
        if last in NUMBERS:
            return self.names.object(NUMBERS[last], value)
        if last == "c_eqn_or_apu_element":
            return self.names.eq(value)
        if last == "dbr_addr":
            return self.names.record(value, command.startswith("create"))
        if last == "udp_sport" and value == default_udp_port(
                values.get("qpn", 0), values.get("qpc.remote_qpn", 0)):
            return "from the QP numbers"
        return hex(value)

    def fields(self, command: str, values: dict[str, int]) -> dict[str, str]:
        values = dict(values)
        if command == "create_mkey":
            values.pop("memory_key_mkey_entry.mkey_7_0", None)
        if command.startswith("mad_ifc"):
            values["mad"] = values.get("mad", 0) & ~AGENT_NUMBER
        if command == "create_xrc_srq":
            half = "xrc_srq_context_entry.db_record_addr"
            values["dbr_addr"] = (values.pop(f"{half}_h", 0) << 32 |
                                  values.pop(f"{half}_l", 0) << 2)
        return {name: self.field(command, name, values) for name in values}

    def numbers(self, data: bytes, shape: str, kinds: str) -> str:
        return ", ".join(
            f"{first >> 24} {self.names.object(kinds, first & NUMBER_MASK)} "
            f"{more}"
            for first, *more in struct.iter_unpack(shape, data))

    def command(self, entry: dict[str, Any]) -> Event | None:
        data, reply = bytes.fromhex(entry["in"]), bytes.fromhex(entry["out"])
        name, values, rest = split(entry["name"], data)
        if is_background(name, values, self.names, self.has_netdev):
            return None
        fields = self.fields(name, values)
        fields |= {"input size": hex(len(data)), "output size": hex(len(reply))}
        if name in WITH_PAGE_LIST:
            fields["pages"] = self.names.pages(rest)
        elif name in WITH_NUMBER_LIST:
            fields["list"] = self.numbers(rest, *WITH_NUMBER_LIST[name])
        else:
            fields["data"] = rest.hex()
        if entry["status"] == 0:
            self.learn(name, values, reply)
        return Event(name, fields, "0x0")

    def event(self, entry: dict[str, Any]) -> Event | None:
        if "opcode" in entry:
            return self.command(entry)
        if entry["event"] == "kernel-wqe":
            return self.wqes.decode(entry)
        return None

    def answers(self, name: str,
                value: Value | str) -> Iterator[tuple[str, str]]:
        last = leaf(name)
        if name.startswith("frames.") and isinstance(value, bytes):
            self.names.learn_frames(last, value)
        elif not isinstance(value, int):
            yield name, show(value)
        elif last == "mmap_offset":
            # Scenarios show which page it maps.
            yield name, f"offset+{value % PAGE:#x}"
        elif last in NUMBERS:
            yield name, self.names.object(NUMBERS[last], value)
        elif last in KEYS:
            yield name, self.names.key(value)
        elif last in FLAG_WORDS:
            yield from flags(last, value)
        else:
            yield name, hex(value)

    def step(self, step: Step, number: int) -> Outcome:
        self.names.begin_step(number if step.is_compared else None)
        events = sort_freed_mkeys(filter(None, map(self.event, step.trace)))
        return Outcome(step.label, events, [
            answer for each in step.told for answer in self.answers(*each)])
