# SPDX-License-Identifier: GPL-2.0
"""Declares in C the parts of some BTF that a list asks for."""
import re
from collections.abc import Iterator
from typing import NamedTuple

from btf import ALIASES, COMPOSITES, MAX_DEPTH, Btf, Kind, Member, Type
from btf import Unusable

IDENTIFIER = re.compile(r"[A-Za-z_]\w*", re.ASCII)
INTEGER = re.compile(r"((_Bool|char|short|int|long|signed|unsigned)\b ?)+")
# Types may share their parts, so depth alone does not bound the work.
MAX_STEPS = 100_000


class Wanted(NamedTuple):
    keyword: str
    name: str
    # Each member or enumerator, and its address space if it has one.
    parts: dict[str, str]


def parse_list(text: str) -> list[Wanted]:
    wanted: list[Wanted] = []
    for line in text.splitlines():
        words = line.partition("#")[0].split()
        if words and line[0].isspace():
            wanted[-1].parts[words[0]] = " ".join(words[1:])
        elif words:
            wanted.append(Wanted(words[0], words[1], {}))
    return wanted


class Header:
    def __init__(self, btf: Btf) -> None:
        self.btf = btf
        self.pointed_to: set[str] = set()
        self.defined: set[str] = set()
        self.steps = 0

    def step(self, depth: int) -> None:
        self.steps += 1
        if depth > MAX_DEPTH or self.steps > MAX_STEPS:
            raise Unusable("the BTF's types form a loop")

    def specifier(self, found: Type, behind_pointer: bool) -> str:
        if found.kind == Kind.VOID:
            return "void"
        if found.kind == Kind.INT and INTEGER.fullmatch(found.name):
            return found.name
        keyword = {Kind.STRUCT: "struct", Kind.UNION: "union",
                   Kind.FWD: "union" if found.flag else "struct",
                   Kind.ENUM: "enum"}.get(found.kind)
        if not keyword or not IDENTIFIER.fullmatch(found.name):
            raise Unusable(f"{found.kind.name.lower()} {found.name!r} cannot "
                           "be declared")
        name = f"{keyword} {found.name}"
        if behind_pointer and keyword != "enum":
            self.pointed_to.add(name)
        elif name not in self.defined:
            raise Unusable(f"{name} is used, but not in the list")
        return name

    def declare(self, number: int, inner: str, depth: int = 0) -> str:
        """Wraps a declarator in a type, with typedefs spelled out."""
        self.step(depth)
        found, depth = self.btf[number], depth + 1
        if found.kind == Kind.CONST:
            return self.declare(found.value, f"const {inner}", depth)
        if found.kind in ALIASES:
            return self.declare(found.value, inner, depth)
        if found.kind == Kind.PTR:
            return self.declare(found.value, f"*{inner}", depth)
        if found.kind not in (Kind.ARRAY, Kind.FUNC_PROTO):
            pointer = inner.removeprefix("const ").startswith("*")
            return f"{self.specifier(found, pointer)} {inner}".rstrip()

        if inner.startswith("*"):
            inner = f"({inner})"
        if found.kind == Kind.ARRAY:
            return self.declare(found.words[0], f"{inner}[{found.words[2]}]",
                                depth)
        parameters = ", ".join(self.declare(each, "", depth) if each else "..."
                               for _, each in found.items())
        return self.declare(found.value, f"{inner}({parameters or 'void'})",
                            depth)

    def flattened(self, composite: Type, start: int = 0,
                  depth: int = 0) -> Iterator[Member]:
        """Yields the members, with those of anonymous structs and unions."""
        self.btf.check_layout(composite)
        for member in self.btf.members(composite):
            self.step(depth)
            offset = start + member.bit_offset
            inner = self.btf.resolve(member.type)
            if not member.name and inner.kind in COMPOSITES:
                yield from self.flattened(inner, offset, depth + 1)
            else:
                yield member._replace(bit_offset=offset)

    def struct(self, wanted: Wanted) -> list[str]:
        found = self.btf.find(Kind.STRUCT, wanted.name)
        name = f"struct {wanted.name}"
        members = {each.name: each for each in self.flattened(found)}
        for part in wanted.parts:
            if part not in members:
                raise Unusable(f"{name} has no member {part}")

        lines, assertions, end = [f"{name} {{"], [], 0
        for member in sorted((members[part] for part in wanted.parts),
                             key=lambda each: each.bit_offset):
            offset = member.bit_offset // 8
            if member.bits or member.bit_offset % 8 or offset < end:
                raise Unusable(f"{member.name} of {name} shares its bytes")
            if offset > end:
                lines.append(f"\tchar unused_{end}[{offset - end}];")
            text = self.declare(member.type, member.name)
            if space := wanted.parts[member.name]:
                text = text.replace("*", f"{space} *", 1)
            lines.append(f"\t{text};")
            end = offset + self.btf.size(member.type)
            assertions += [f"offsetof({name}, {member.name}) == {offset}",
                           f"offsetofend({name}, {member.name}) == {end}"]
        if found.value > end:
            lines.append(f"\tchar unused_{end}[{found.value - end}];")
        self.defined.add(name)
        assertions.append(f"sizeof({name}) == {found.value}")
        return [*lines, "} __no_randomize_layout;",
                *(f"static_assert({each});" for each in assertions)]

    def enum(self, wanted: Wanted) -> list[str]:
        found = self.btf.find(Kind.ENUM, wanted.name)
        name = f"enum {wanted.name}"
        values = {self.btf.string(label): value
                  for label, value in found.items()}
        lines = [f"{name} {{"]
        for part in wanted.parts:
            if part not in values:
                raise Unusable(f"{name} has no {part}")
            negative = found.flag and values[part] >> 31
            lines.append(f"\t{part} = {values[part] - (negative << 32)},")
        self.defined.add(name)
        return [*lines, "};",
                f"static_assert(sizeof({name}) == {found.value});"]

    def function(self, wanted: Wanted) -> list[str]:
        found = self.btf.find(Kind.FUNC, wanted.name)
        return [f"{self.declare(found.value, wanted.name)};"]

    def text(self, wanted: list[Wanted]) -> str:
        writers = {"struct": self.struct, "enum": self.enum,
                   "function": self.function}
        blocks = [writers[each.keyword](each) for each in wanted]
        blocks.insert(0, [f"{name};" for name in sorted(self.pointed_to)])
        return "\n\n".join("\n".join(block) for block in blocks)
