# SPDX-License-Identifier: GPL-2.0
"""Reads BTF, the kernel's description of its types, without trusting it."""
import re
import struct
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple, Optional

# The magic number and the version, little-endian as hns hardware is.
MAGIC = b"\x9f\xeb\x01"
HEADER = struct.Struct("<4xIIIII")
TYPE = struct.Struct("<III")
POINTER_BYTES = 8
MAX_DEPTH = 32


class Unusable(Exception):
    """Says why no header can be made."""


class Kind(IntEnum):
    VOID = 0
    INT = 1
    PTR = 2
    ARRAY = 3
    STRUCT = 4
    UNION = 5
    ENUM = 6
    FWD = 7
    TYPEDEF = 8
    VOLATILE = 9
    CONST = 10
    RESTRICT = 11
    FUNC = 12
    FUNC_PROTO = 13
    VAR = 14
    DATASEC = 15
    FLOAT = 16
    DECL_TAG = 17
    TYPE_TAG = 18
    ENUM64 = 19


ALIASES = (Kind.TYPEDEF, Kind.VOLATILE, Kind.CONST, Kind.RESTRICT,
           Kind.TYPE_TAG)
COMPOSITES = (Kind.STRUCT, Kind.UNION)
SIZED = (*COMPOSITES, Kind.INT, Kind.ENUM, Kind.ENUM64, Kind.FLOAT)

# The 32-bit words that follow a type: once, or for each of its items.
FIXED_WORDS: dict[int, int] = {
    Kind.INT: 1, Kind.ARRAY: 3, Kind.VAR: 1, Kind.DECL_TAG: 1}
ITEM_WORDS: dict[int, int] = {
    Kind.STRUCT: 3, Kind.UNION: 3, Kind.ENUM: 2, Kind.FUNC_PROTO: 2,
    Kind.DATASEC: 3, Kind.ENUM64: 3}


class Type(NamedTuple):
    kind: Kind
    name: str
    flag: bool
    # The size in bytes, or the number of the type that this one refers to.
    value: int
    words: tuple[int, ...]

    def items(self) -> list[tuple[int, ...]]:
        step = ITEM_WORDS[self.kind]
        return [self.words[at:at + step]
                for at in range(0, len(self.words), step)]


class Member(NamedTuple):
    name: str
    type: int
    bit_offset: int
    # Zero unless it is a bit field.
    bits: int


def words_after(info: int) -> int:
    kind = info >> 24 & 0x7f
    if not Kind.INT <= kind <= Kind.ENUM64:
        raise Unusable(f"BTF kind {kind} is unknown")
    return FIXED_WORDS.get(kind, 0) + ITEM_WORDS.get(kind, 0) * (info & 0xffff)


def sections(data: bytes, at: int) -> tuple[bytes, bytes]:
    """Returns the types and the strings of the BTF that starts at an offset."""
    if not data.startswith(MAGIC, at) or len(data) < at + HEADER.size:
        raise Unusable("the BTF has no valid header")
    length, types, types_size, strings, strings_size = HEADER.unpack_from(
        data, at)
    types, strings = at + length + types, at + length + strings
    if length < HEADER.size or types + types_size > strings:
        raise Unusable("the BTF has no valid header")
    if strings + strings_size > len(data):
        raise Unusable("the BTF is truncated")
    return data[types:types + types_size], data[strings:strings + strings_size]


def is_split(data: bytes) -> bool:
    """Tells whether the empty string, which comes first, is left to a base."""
    return not sections(data, 0)[1].startswith(b"\0")


class Btf:
    """A module's numbers for types and strings go on from its base's."""

    def __init__(self, data: bytes, at: int = 0,
                 base: Optional["Btf"] = None) -> None:
        types, strings = sections(data, at)
        self.types: bytes = (base.types if base else b"") + types
        self.strings: bytes = (base.strings if base else b"") + strings
        # Where each type starts. Number 0 is void, which is not stored.
        self.starts: list[int] = list(base.starts) if base else [0]
        self.first_own = len(self.starts)
        if self.strings[:1] != b"\0" or self.strings[-1:] != b"\0":
            raise Unusable("the BTF's strings are damaged")

        at = len(self.types) - len(types)
        while at + TYPE.size <= len(self.types):
            self.starts.append(at)
            at += TYPE.size + 4 * words_after(
                TYPE.unpack_from(self.types, at)[1])
        if at != len(self.types):
            raise Unusable("the BTF's last type is truncated")

    def string(self, offset: int) -> str:
        if offset >= len(self.strings) or offset and self.strings[offset - 1]:
            raise Unusable(f"no BTF string starts at {offset}")
        end = self.strings.index(b"\0", offset)
        return self.strings[offset:end].decode("ascii", "replace")

    def __getitem__(self, number: int) -> Type:
        if not number:
            return Type(Kind.VOID, "", False, 0, ())
        if number >= len(self.starts):
            raise Unusable(f"BTF type {number} does not exist")
        at = self.starts[number]
        name, info, value = TYPE.unpack_from(self.types, at)
        words = struct.unpack_from(f"<{words_after(info)}I", self.types,
                                   at + TYPE.size)
        return Type(Kind(info >> 24 & 0x7f), self.string(name),
                    bool(info >> 31), value, words)

    def find(self, kind: Kind, name: str) -> Type:
        """Returns the one type of a name; a module's own hides its base's."""
        offsets = {match.start() + 1 for match in
                   re.finditer(b"\0%s(?=\0)" % name.encode(), self.strings)}

        def among(first: int, end: int) -> list[int]:
            return [each for each in range(first, end) if
                    TYPE.unpack_from(self.types, self.starts[each])[0]
                    in offsets and self[each].kind == kind]

        numbers = (among(self.first_own, len(self.starts)) or
                   among(1, self.first_own))
        shapes = {(self[each].value, tuple(item[::2] for item in
                                           self[each].items()))
                  if kind in ITEM_WORDS else each for each in numbers}
        if len(shapes) != 1:
            raise Unusable(f"the BTF has {'more than one' if shapes else 'no'}"
                           f" {kind.name.lower()} {name}")
        return self[numbers[0]]

    def resolve(self, number: int) -> Type:
        """Looks through typedefs and qualifiers."""
        for _ in range(MAX_DEPTH):
            found = self[number]
            if found.kind not in ALIASES:
                return found
            number = found.value
        raise Unusable("the BTF's types form a loop")

    def size(self, number: int) -> int:
        count = 1
        for _ in range(MAX_DEPTH):
            found = self.resolve(number)
            if found.kind == Kind.PTR:
                return count * POINTER_BYTES
            if found.kind in SIZED:
                return count * found.value
            if found.kind != Kind.ARRAY:
                raise Unusable(f"BTF type {number} has no size")
            number, count = found.words[0], count * found.words[2]
        raise Unusable("the BTF's types form a loop")

    def members(self, composite: Type) -> list[Member]:
        return [Member(self.string(name), number, place & 0xffffff, place >> 24)
                if composite.flag else
                Member(self.string(name), number, place, 0)
                for name, number, place in composite.items()]

    def check_layout(self, composite: Type) -> None:
        end = 0
        for member in self.members(composite):
            start = end if composite.kind == Kind.STRUCT else 0
            end = member.bit_offset + (member.bits or
                                       8 * self.size(member.type))
            if member.bit_offset < start or end > 8 * composite.value:
                raise Unusable(f"member {member.name!r} does not fit into "
                               f"{composite.name!r}")

    def check(self) -> None:
        """Checks that the types make sense, apart from those of the base.

        Nothing in a module names its base. But with any other, its names start
        in the middle of strings, and its members get types that do not fit.
        """
        for number in range(self.first_own, len(self.starts)):
            found = self[number]
            if found.kind in COMPOSITES:
                self.check_layout(found)
            elif found.kind in (Kind.ENUM, Kind.ENUM64):
                for item in found.items():
                    self.string(item[0])
            elif found.kind == Kind.FUNC:
                if self[found.value].kind != Kind.FUNC_PROTO:
                    raise Unusable(f"function {found.name!r} has no prototype")


def embedded(data: bytes) -> Iterator[Btf]:
    """Yields each stand-alone BTF in a kernel image, which has no sections."""
    for match in re.finditer(MAGIC + b"\0[\x18-\x40]\0\0\0", data):
        try:
            yield Btf(data, match.start())
        except Unusable:
            pass
