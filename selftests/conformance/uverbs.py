# SPDX-License-Identifier: GPL-2.0
"""The kernel's uverbs interface, with no provider library in between."""
import re
from collections.abc import Mapping
from dataclasses import dataclass

from .layouts import Value
from .puppet import Puppet

RDMA_VERBS_IOCTL = 0xc0181b01
MANDATORY = 1
POISON = b"\xa5"

# Where a request's parts go, relative to the puppet's arena.
ATTRIBUTE_SPACE = 256

Fields = Mapping[str, Value]


@dataclass(frozen=True)
class In:
    """A struct, or a 32-bit number, for the kernel to read."""
    layout: str | None
    value: Fields | int


@dataclass(frozen=True)
class Out:
    """A struct, or a number of so many bytes, for the kernel to write."""
    layout: str | int


@dataclass(frozen=True)
class Immediate:
    """A constant (8 bytes) or a handle (0), in the attribute itself."""
    value: int
    size: int = 0


@dataclass(frozen=True)
class NewHandle:
    pass


Attribute = In | Out | Immediate | NewHandle | None


class Reply(dict[str, Value]):
    def number(self, name: str) -> int:
        value = self[name]
        assert isinstance(value, int)
        return value


class Uverbs:
    """An open device file. Its calls return None when they fail."""

    def __init__(self, guest: Puppet, driver_id: str) -> None:
        self.guest = guest
        self.types = guest.types
        self.driver_id = self.types[driver_id]
        self.fd = guest.open("/dev/infiniband/uverbs0")

    def constant(self, name: str) -> int:
        """Finds a name of the core's, or else of a driver's."""
        known = self.types.constants
        return known[f"UVERBS_{name}" if f"UVERBS_{name}" in known else name]

    def content(self, attribute: In | Out) -> bytes:
        if isinstance(attribute, Out):
            shape = attribute.layout
            return POISON * (shape if isinstance(shape, int)
                             else self.types.layout(shape).size)
        if isinstance(attribute.value, int):
            return attribute.value.to_bytes(4, "little")
        return self.types.layout(str(attribute.layout)).pack(attribute.value)

    def encode(self, name: str, attribute: Attribute,
               buffers: bytearray) -> bytes:
        size, data = 0, 0
        if isinstance(attribute, Immediate):
            size, data = attribute.size, attribute.value
        elif isinstance(attribute, In | Out):
            content = self.content(attribute)
            size, data = len(content), self.guest.arena + len(buffers)
            if isinstance(attribute, In) and size <= 8:
                data = int.from_bytes(content, "little")
            buffers += content + bytes(-size % 8)
        return self.types.layout("ib_uverbs_attr").pack({
            "attr_id": self.constant(name), "flags": MANDATORY, "len": size,
            "data": data})

    def decode(self, name: str, attribute: Attribute, encoded: bytes,
               memory: bytes) -> Fields:
        word = int.from_bytes(encoded[-8:], "little")
        if isinstance(attribute, NewHandle):
            return {"handle": word}
        if not isinstance(attribute, Out):
            return {}
        content = memory[word - self.guest.arena:]
        if isinstance(attribute.layout, int):
            return {re.split("RESP_|CONTEXT_", name)[-1].lower():
                    int.from_bytes(content[:attribute.layout], "little")}
        prefix = "driver." if name == "ATTR_UHW_OUT" else ""
        return {prefix + field: value for field, value in
                self.types.layout(attribute.layout).unpack(content).items()}

    def method(self, verb: str, target: str, method: str,
               **attributes: Attribute) -> Reply | None:
        """Calls an ioctl method, and records its errno and its answers."""
        given = [(name, each) for name, each in attributes.items() if each]
        header = self.types.layout("ib_uverbs_ioctl_hdr")
        width = self.types.layout("ib_uverbs_attr").size
        memory = bytearray(ATTRIBUTE_SPACE)
        body = b"".join(self.encode(*each, memory) for each in given)
        memory[:header.size + len(body)] = header.pack({
            "length": header.size + len(body), "num_attrs": len(given),
            "object_id": self.constant(f"OBJECT_{target}"),
            "method_id": self.constant(method),
            "driver_id": self.driver_id}) + body

        result, after = self.guest.request(
            "ioctl", self.fd, RDMA_VERBS_IOCTL, self.guest.arena,
            data=bytes(memory))
        if not self.guest.told_result(verb, result):
            return None
        reply = Reply()
        for index, each in enumerate(given):
            encoded = after[header.size + index * width:][:width]
            reply.update(self.decode(*each, encoded, after))
        for name, value in reply.items():
            self.guest.told(f"{verb}.{name}", value)
        return reply

    def command(self, verb: str, request: Fields, driver_in: In | None = None,
                driver_out: Out | None = None,
                responds: bool = True) -> Reply | None:
        """Calls a write() command, through the ioctl as rdma-core does."""
        if verb.startswith("ex_"):
            number = self.types[f"IB_USER_VERBS_EX_CMD_{verb[3:].upper()}"]
            number |= 0x80000000
        else:
            number = self.types[f"IB_USER_VERBS_CMD_{verb.upper()}"]
        return self.method(
            verb, "DEVICE", "METHOD_INVOKE_WRITE",
            ATTR_WRITE_CMD=Immediate(number, 8),
            ATTR_CORE_IN=In(f"ib_uverbs_{verb}", request),
            ATTR_CORE_OUT=Out(f"ib_uverbs_{verb}_resp") if responds else None,
            ATTR_UHW_IN=driver_in, ATTR_UHW_OUT=driver_out)

    def destroy(self, kind: str, handle: int) -> bool:
        verb = {"pd": "dealloc_pd", "mr": "dereg_mr"}.get(kind,
                                                          f"destroy_{kind}")
        with self.guest.step(verb):
            return self.command(verb, {f"{kind}_handle": handle},
                                responds=kind in ("cq", "qp")) is not None
