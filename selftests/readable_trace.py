# SPDX-License-Identifier: GPL-2.0
"""scripts/lab trace: a model's trace, with its fields named for people."""
import json
import textwrap
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from .conformance import layouts
from .conformance.efa.decode import COMMANDS
from .conformance.hns import bits as hns_bits
from .conformance.hns import commands as hns_commands
from .conformance.mlx5 import bits as mlx5_bits
from .conformance.mlx5 import decode as mlx5_decode
from .lab.process import LabError

Record = dict[str, Any]
Fields = Mapping[str, int | bytes | str]
# A command's name, its fields, and those of its reply.
Decoded = tuple[str, Fields, Fields]

WIDTH = 100
LONGEST_VALUE = 48
REGISTER_EVENTS = ("reg-write", "register-write")


def efa_payload(entry: str, layout: str, data: bytes) -> Fields:
    types = layouts.load("efa")
    start = types.layout(entry).fields["payload"].offset
    return types.layout(layout).unpack(data[start:])


def efa(record: Record, sent: bytes, reply: bytes) -> Decoded:
    asks, answers = COMMANDS.get(record["name"], (None, None))
    is_wide = len(sent) == layouts.load("efa").layout("efa_aq_wide_entry").size
    entry = "efa_aq_wide_entry" if is_wide else "efa_aq_entry"
    return (record["name"],
            efa_payload(entry, f"efa_cmd_{asks}", sent) if asks else {},
            efa_payload("efa_acq_entry", f"efa_reply_{answers}", reply)
            if answers else {})


def mlx5(record: Record, sent: bytes, reply: bytes) -> Decoded:
    name, fields, rest = mlx5_decode.split(record["name"], sent)
    fields.pop("opcode", None)
    # The replies to queries are whole contexts and tables.
    makes = name.startswith(("create_", "alloc_"))
    return (name, {**fields, "more": rest},
            mlx5_bits.ifc(f"{name}_out").split(reply) if makes else {})


def hns_payloads(name: str, data: bytes) -> Fields:
    fields: dict[str, int] = {}
    size, header = hns_commands.DESCRIPTOR_SIZE, hns_commands.HEADER_SIZE
    for index, at in enumerate(range(0, len(data), size)):
        values = hns_commands.payload_bits(name, index).split(
            data[at + header:at + size])
        fields |= {f"{index}.{field}" if len(data) > size else field: value
                   for field, value in values.items()}
    return fields


def hns(record: Record, sent: bytes, reply: bytes) -> Decoded:
    if "mailbox" not in record:
        name = record["name"]
        asked, told = hns_payloads(name, sent), hns_payloads(name, reply)
        return name, asked, told if told != asked else {}

    verb, _, kind = record["mailbox"].partition("_")
    fields = {"tag": record["tag"]}
    if "buffer" in record:
        data = bytes.fromhex(record["buffer"])
        # A mask follows the context.
        size = len(data) // 2 if verb == "modify" else len(data)
        fields |= hns_bits.bits(hns_commands.CONTEXTS[kind]).split(data[:size])
    return f"mailbox {record['mailbox']}", fields, {}


DECODERS: dict[str, Callable[[Record, bytes, bytes], Decoded]] = {
    "admin": efa, "command": mlx5, "roce": hns, "nic": hns}


def pairs(fields: Fields) -> Iterator[str]:
    """Leaves out what is zero, and cuts what is long."""
    for name, value in fields.items():
        if isinstance(value, bytes):
            text = value.rstrip(b"\0").hex()
        else:
            text = value if isinstance(value, str) else hex(value)
        if len(text) > LONGEST_VALUE:
            text = f"{text[:LONGEST_VALUE]}..."
        if text not in ("", "0x0"):
            yield f"{name.replace(' ', '')}={text}"


def describe_command(record: Record) -> str:
    name, asked, told = DECODERS[record["queue"]](
        record, bytes.fromhex(record["in"]), bytes.fromhex(record["out"]))
    words = [name, *pairs(asked)]
    if record["status"]:
        words.insert(1, f"FAILED with status {record['status']}:")
    elif answer := list(pairs(told)):
        words += ["->", *answer]
    return " ".join(words)


def describe_event(record: Record) -> str:
    if "cause" in record:
        return f"* {record['event']}: {record['cause']}"
    rest = {name: value for name, value in record.items()
            if name not in ("host", "event")}
    return " ".join(["*", record["event"], *pairs(rest)])


def is_routine(record: Record) -> bool:
    return (record.get("event") in REGISTER_EVENTS or
            record.get("queue") == "nic" or
            record.get("name") == "mailbox_status")


def describe(record: Record) -> str:
    if "mark" in record:
        return f"--- {record['mark']}"
    text = (describe_command if "opcode" in record else describe_event)(record)
    return textwrap.fill(text, WIDTH, initial_indent=f"[{record['host']}] ",
                         subsequent_indent=" " * 8, break_on_hyphens=False,
                         break_long_words=False)


def show(path: Path, everything: bool) -> None:
    try:
        lines = open(path, errors="replace")
    except OSError as error:
        raise LabError(f"cannot read {path}: {error.strerror}")
    with lines:
        for number, line in enumerate(lines, 1):
            try:
                record = json.loads(line)
                if everything or not is_routine(record):
                    print(describe(record))
            except (ValueError, LookupError, TypeError, AttributeError,
                    StopIteration):
                raise LabError(f"{path}:{number}: this is no record of a trace")
