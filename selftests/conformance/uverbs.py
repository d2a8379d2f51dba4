# SPDX-License-Identifier: GPL-2.0
"""The kernel's uverbs interface, with no provider library in between."""
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass
from enum import IntEnum

from ..lab.process import LabError
from . import layouts
from .layouts import Value
from .puppet import Puppet

RDMA_VERBS_IOCTL = 0xc0181b01
MANDATORY = 1
POISON = b"\xa5"

# Where a request's parts go, relative to the puppet's arena.
ATTRIBUTE_SPACE = 256

Fields = Mapping[str, Value]

DESTROYERS = {"pd": "dealloc_pd", "mr": "dereg_mr", "mw": "dealloc_mw",
              "xrcd": "close_xrcd"}
FLAG_WORDS = ("device_cap_flags", "device_cap_flags_ex")
FLAG_PREFIX = "IB_UVERBS_DEVICE_"


class State(IntEnum):
    RESET, INIT, RTR, RTS, SQD, SQE, ERR = range(7)


class Refused(LabError):
    """A verb that the scenario builds on has failed."""


@dataclass(frozen=True)
class In:
    """A struct, or a 32-bit number, for the kernel to read."""
    layout: str | None
    value: Fields | int
    _: KW_ONLY
    tail: bytes = b""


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


def need(reply: Reply | None) -> Reply:
    if reply is None:
        raise Refused("a verb that the scenario builds on has failed")
    return reply


def handle_of(created: Reply) -> int:
    pattern = re.compile(r"(base\.)?([a-z]+_)?handle")
    return created.number(next(filter(pattern.fullmatch, created)))


def describe(verb: str, **arguments: Value) -> str:
    return " ".join([verb, *(
        f"{name}={value.hex() if isinstance(value, bytes) else hex(value)}"
        for name, value in arguments.items())])


def within(prefix: str, fields: Fields) -> dict[str, Value]:
    return {f"{prefix}.{name}": value for name, value in fields.items()}


def flags(word: str, value: int) -> Iterator[tuple[str, str]]:
    """Splits a word, so that a difference names its feature."""
    known = {bit: name.removeprefix(FLAG_PREFIX)
             for name, bit in layouts.load("user").constants.items()
             if name.startswith(FLAG_PREFIX)}
    for bit in range(64):
        yield f"{word}.{known.get(1 << bit, bit)}", str(value >> bit & 1)


class Uverbs:
    """An open device file. Its calls return None when they fail."""

    def __init__(self, guest: Puppet, driver_id: str) -> None:
        self.guest = guest
        self.types = guest.types
        self.driver_id = self.types[driver_id]
        self.fd = guest.open("/dev/infiniband/uverbs0")
        # What verbs default to, once a subclass has allocated it.
        self.pd = 0

    def close(self) -> None:
        with self.guest.step("close"):
            self.guest.call("close", self.fd)

    def constant(self, name: str) -> int:
        """Finds a name of the core's, or else of a driver's."""
        known = self.types.constants
        return next(known[prefix + name] for prefix in
                    ("UVERBS_", "UVERBS_OBJECT_", "") if prefix + name in known)

    def sort(self, layout: str, changes: Fields, driver: dict[str, Value],
             core: dict[str, Value]) -> In:
        """Gives each change to the driver's request if that has the field."""
        for name, value in changes.items():
            known = name in self.types.layout(layout).fields
            (driver if known else core)[name] = value
        return In(layout, driver)

    def content(self, attribute: In | Out) -> bytes:
        if isinstance(attribute, Out):
            shape = attribute.layout
            return POISON * (shape if isinstance(shape, int)
                             else self.types.layout(shape).size)
        if isinstance(attribute.value, int):
            return attribute.value.to_bytes(4, "little")
        layout = self.types.layout(str(attribute.layout))
        return layout.pack(attribute.value) + attribute.tail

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
            return {re.split("RESP_|CONTEXT_|ALLOC_", name)[-1].lower():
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
            "object_id": self.constant(target),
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
                responds: bool = True, like: str = "", named: str = "",
                tail: bytes = b"") -> Reply | None:
        """Calls a write() command, through the ioctl as rdma-core does.

        `like` names the verb whose response it shares, and `named` is what its
        structs are called, if not after the verb. `tail` follows the request.
        """
        named = named or verb
        response = Out(f"ib_uverbs_{like or named}_resp") if responds else None
        if verb.startswith("ex_"):
            number = self.types[f"IB_USER_VERBS_EX_CMD_{verb[3:].upper()}"]
            number |= 0x80000000
        else:
            number = self.types[f"IB_USER_VERBS_CMD_{verb.upper()}"]
        return self.method(
            verb, "DEVICE", "METHOD_INVOKE_WRITE",
            ATTR_WRITE_CMD=Immediate(number, 8),
            ATTR_CORE_IN=In(f"ib_uverbs_{named}", request, tail=tail),
            ATTR_CORE_OUT=response,
            ATTR_UHW_IN=driver_in, ATTR_UHW_OUT=driver_out)

    def destroy(self, kind: str, handle: int) -> bool:
        verb = DESTROYERS.get(kind, f"destroy_{kind}")
        with self.guest.step(verb):
            return self.command(
                verb, {f"{kind}_handle": handle},
                responds=kind in ("cq", "qp", "srq")) is not None

    def attempt(self, kind: str, label: str,
                create: Callable[[], Reply | None]) -> None:
        """Creates and destroys an object in one step, which may fail."""
        with self.guest.step(label):
            if created := create():
                self.destroy(kind, handle_of(created))

    def reg_mr(self, start: int, length: int, access: int = 1,
               iova: int | None = None, pd: int | None = None) -> Reply | None:
        request = {"start": start, "length": length, "access_flags": access,
                   "hca_va": start if iova is None else iova}
        with self.guest.step(describe("reg_mr", **request)):
            return self.command("reg_mr", {
                **request, "pd_handle": self.pd if pd is None else pd})

    def try_mr(self, start: int, length: int, access: int = 1,
               iova: int | None = None) -> None:
        self.attempt(
            "mr",
            f"MR of {length:#x} at {start:#x}, access {access:#x}, iova {iova}",
            lambda: self.reg_mr(start, length, access, iova))

    def reg_dmabuf_mr(self, fd: int, offset: int, length: int, iova: int,
                      access: int = 1) -> Reply | None:
        with self.guest.step(describe("reg_dmabuf_mr", offset=offset,
                                      length=length, iova=iova,
                                      access=access)):
            return self.method(
                "reg_dmabuf_mr", "MR", "METHOD_REG_DMABUF_MR",
                ATTR_REG_DMABUF_MR_HANDLE=NewHandle(),
                ATTR_REG_DMABUF_MR_PD_HANDLE=Immediate(self.pd),
                ATTR_REG_DMABUF_MR_OFFSET=Immediate(offset, 8),
                ATTR_REG_DMABUF_MR_LENGTH=Immediate(length, 8),
                ATTR_REG_DMABUF_MR_IOVA=Immediate(iova, 8),
                ATTR_REG_DMABUF_MR_FD=In(None, fd),
                ATTR_REG_DMABUF_MR_ACCESS_FLAGS=In(None, access),
                ATTR_REG_DMABUF_MR_RESP_LKEY=Out(4),
                ATTR_REG_DMABUF_MR_RESP_RKEY=Out(4))
