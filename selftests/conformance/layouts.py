# SPDX-License-Identifier: GPL-2.0
"""C layouts and constants, read from the headers through the compiler's BTF."""
import functools
import struct
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from ..lab import build, kernels

INT, POINTER, ARRAY, STRUCT, UNION, ENUM = range(1, 7)
PROTOTYPE, VARIABLE, SECTION, ENUM64 = 13, 14, 15, 19

# The 32-bit words that follow a type's header: once, and for each member.
FIXED_WORDS = {INT: 1, ARRAY: 3, VARIABLE: 1}
MEMBER_WORDS = {STRUCT: 3, UNION: 3, ENUM: 2, PROTOTYPE: 2, SECTION: 3,
                ENUM64: 3}

Value = int | bytes


@dataclass(frozen=True)
class Field:
    offset: int
    size: int
    is_bytes: bool = False


class Layout:
    """A little-endian struct. Nested fields have dotted names."""

    def __init__(self, size: int, fields: dict[str, Field]) -> None:
        self.size = size
        self.fields = fields

    def pack(self, values: Mapping[str, Value]) -> bytes:
        data = bytearray(self.size)
        for name, value in values.items():
            field = self.fields[name]
            if isinstance(value, int):
                value = value.to_bytes(field.size, "little", signed=value < 0)
            assert len(value) == field.size, name
            data[field.offset:field.offset + field.size] = value
        return bytes(data)

    def unpack(self, data: bytes) -> dict[str, Value]:
        values: dict[str, Value] = {}
        for name, field in self.fields.items():
            raw = data[field.offset:field.offset + field.size]
            values[name] = (raw if field.is_bytes
                            else int.from_bytes(raw, "little"))
        return values


@dataclass(frozen=True)
class Type:
    name: str
    kind: int
    size_or_target: int
    members: list[tuple[int, ...]]


class Types:
    def __init__(self, path: Path) -> None:
        data = path.read_bytes()
        header, start, length, names = struct.unpack_from("<4I", data, 4)
        self.strings = data[header + names:]
        words = struct.unpack_from(f"<{length // 4}I", data, header + start)
        self.types = [Type("void", 0, 0, []), *self.parse(words)]
        self.constants = {self.string(name): low | sum(high) << 32
                          for each in self.types if each.kind in (ENUM, ENUM64)
                          for name, low, *high in each.members}

    def string(self, offset: int) -> str:
        return self.strings[offset:self.strings.index(0, offset)].decode()

    def parse(self, words: tuple[int, ...]) -> Iterator[Type]:
        at = 0
        while at < len(words):
            name, info, size = words[at:at + 3]
            kind, at = info >> 24 & 0x1f, at + 3
            width = MEMBER_WORDS.get(kind) or FIXED_WORDS.get(kind, 0)
            count = info & 0xffff if kind in MEMBER_WORDS else 1
            members = [words[at + i * width:at + (i + 1) * width]
                       for i in range(count)]
            at += count * width
            yield Type(self.string(name), kind, size, members)

    def resolve(self, index: int) -> Type:
        """Looks through typedefs and qualifiers."""
        found = self.types[index]
        if found.kind in (INT, POINTER, ARRAY, STRUCT, UNION, ENUM):
            return found
        return self.resolve(found.size_or_target)

    def size(self, of: Type) -> int:
        if of.kind == ARRAY:
            element, _, count = of.members[0]
            return count * self.size(self.resolve(element))
        return 8 if of.kind == POINTER else of.size_or_target

    def flatten(self, of: Type, name: str,
                offset: int) -> Iterator[tuple[str, Field]]:
        if of.kind in (STRUCT, UNION):
            for member, index, bits in of.members:
                inner = ".".join(filter(None, (name, self.string(member))))
                yield from self.flatten(self.resolve(index), inner,
                                        offset + bits // 8)
        elif self.size(of):
            yield name, Field(offset, self.size(of), of.kind == ARRAY)

    @functools.cache
    def layout(self, name: str) -> Layout:
        found = next(each for each in self.types
                     if each.name == name and each.kind in (STRUCT, UNION))
        return Layout(self.size(found), dict(self.flatten(found, "", 0)))

    def enum(self, name: str) -> dict[str, int]:
        found = next(each for each in self.types
                     if each.name == name and each.kind == ENUM)
        return {self.string(member): value for member, value in found.members}

    def __getitem__(self, constant: str) -> int:
        return self.constants[constant]


@functools.cache
def built() -> Path:
    layouts = next(kernels.headers("newest").path.parent.glob(
        "*-common/include/linux/mlx5"))
    return build.program("selftests/conformance", [f"MLX5_IFC={layouts}"])


def puppet(arch: str) -> Path:
    """Returns the folder of a puppet that such guests can run."""
    if arch == "amd64":
        return built()
    return build.program("selftests/conformance", ["guest"], arch=arch)


@functools.cache
def load(name: str) -> Types:
    return Types(built() / f"{name}.btf")
