#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Compares our user ABI headers with a kernel's, at compile time.

The assertions are derived from our header, so nothing added to it can escape
them: a declaration of a kind that this script does not know is an error.
Our names get a prefix, which lets one C file include both headers.
"""
import argparse
import os
import re
import shlex
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

LINE_MARKER = re.compile(r'# \d+ "(.*)"')
DEFINE = re.compile(r"#define (\w+)(?: (.*))?")
UNION = re.compile(r"union\s*\{([^{}]*)\}\s*;")
DECLARATION = re.compile(r"\s*(struct|enum)\s*(\w*)\s*\{([^{}]*)\}\s*;")
ATTRIBUTE = re.compile(r"__attribute__\s*\(\(aligned\(\d+\)\)\)")
MEMBER = re.compile(r"(?:\w+\s+)+(\w+)\s*(?:\[[^\]]+\]\s*)*")
NESTED = re.compile(r"struct\s+(\w+)\s+(\w+)\s*;")
ENUMERATOR = re.compile(r"(\w+)\s*(?:=.+)?", re.DOTALL)


class Mismatch(Exception):
    pass


@dataclass
class Header:
    structs: dict[str, list[str]] = field(default_factory=dict)
    # For a struct and a member of it that is a struct itself, the latter's tag.
    nested: dict[tuple[str, str], str] = field(default_factory=dict)
    # The members of anonymous unions that take no room beyond the first one's.
    overlaid: set[str] = field(default_factory=set)
    enum_tags: list[str] = field(default_factory=list)
    enumerators: list[str] = field(default_factory=list)
    macros: list[str] = field(default_factory=list)


def run_compiler(source: str, *flags: str) -> str:
    compiler = shlex.split(os.environ.get("CC", "cc"))
    result = subprocess.run([*compiler, "-std=gnu11", *flags, "-xc", "-"],
                            input=source, capture_output=True, text=True)
    if result.returncode:
        errors = re.findall(r"error: (.*)", result.stderr)
        raise Mismatch("\n  ".join(errors) or result.stderr)
    return result.stdout


def own_lines(path: Path) -> list[str]:
    """Returns a header's preprocessed lines, without those it includes."""
    lines, inside = [], False
    for line in run_compiler(f'#include "{path}"', "-E", "-dD").splitlines():
        if marker := LINE_MARKER.match(line):
            inside = marker[1] == str(path)
        elif inside:
            lines.append(line)
    return lines


def names(pattern: re.Pattern[str], body: str, separator: str) -> list[str]:
    found = []
    for item in filter(None, map(str.strip, body.split(separator))):
        if not (match := pattern.fullmatch(item)):
            raise Mismatch(f"cannot check '{item}'")
        found.append(match[1])
    return found


def parse(path: Path) -> Header:
    header, code = Header(), ""
    for line in own_lines(path):
        if not line.startswith("#"):
            code += ATTRIBUTE.sub("", line) + "\n"
        elif not (define := DEFINE.fullmatch(line.strip())):
            raise Mismatch(f"cannot check '{line}'")
        elif define[2]:
            header.macros.append(define[1])

    for body in UNION.findall(code):
        header.overlaid.update(names(MEMBER, body, ";")[1:])
    code = UNION.sub(r"\1", code)

    while declaration := DECLARATION.match(code):
        kind, tag, body = declaration.groups()
        code = code[declaration.end():]
        if kind == "struct":
            header.structs[tag] = names(MEMBER, body, ";")
            header.nested |= {(tag, name): inner
                              for inner, name in NESTED.findall(body)}
        else:
            header.enum_tags += [tag] if tag else []
            header.enumerators += names(ENUMERATOR, body, ",")
    if code.strip():
        raise Mismatch(f"cannot check '{code.strip().splitlines()[0]}'")
    return header


def struct_checks(header: Header, tag: str) -> dict[str, str]:
    members = header.structs[tag]
    ours, theirs = f"struct ours_{tag}", f"struct {tag}"
    sizes = " + ".join(f"sizeof((({ours} *)0)->{name})" for name in members
                       if name not in header.overlaid)
    checks = {
        f"{tag} differs in size": f"sizeof({ours}) == sizeof({theirs})",
        f"{tag} differs in alignment":
            f"_Alignof({ours}) == _Alignof({theirs})",
        f"{tag} has unnamed padding": f"sizeof({ours}) == {sizes}",
    }
    for name in members:
        checks[f"{tag}.{name} differs in offset"] = (
            f"offsetof({ours}, {name}) == offsetof({theirs}, {name})")
        # Our copy of an inner struct is another type, with checks of its own.
        inner = header.nested.get((tag, name))
        kind = f"struct {inner}" if inner else f"typeof((({ours} *)0)->{name})"
        checks[f"{tag}.{name} differs in type"] = (
            f"__builtin_types_compatible_p({kind}, "
            f"typeof((({theirs} *)0)->{name}))")
    return checks


def compare(ours: Path, theirs: Path) -> str:
    """Raises Mismatch, or returns a summary of what agrees."""
    header = parse(ours)
    renamed = [*header.structs, *header.enum_tags, *header.enumerators]
    constants = header.enumerators + header.macros
    checks = {f"{name} differs in value": f"ours_{name} == (long long){name}"
              for name in constants}
    for tag in header.structs:
        checks |= struct_checks(header, tag)

    run_compiler("\n".join([
        "#include <stddef.h>",
        *(f"#define {name} ours_{name}" for name in renamed),
        f'#include "{ours}"',
        *(f"enum {{ ours_{name} = {name} }};" for name in header.macros),
        *(f"#undef {name}" for name in renamed + header.macros),
        f'#include "{theirs}"',
        *(f'_Static_assert({condition}, "{complaint}");'
          for complaint, condition in checks.items()),
    ]), "-fsyntax-only", "-isystem", str(theirs.parents[1]))
    return (f"{len(header.structs)} structs, "
            f"{sum(map(len, header.structs.values()))} members and "
            f"{len(constants)} constants agree")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("kernel", type=Path,
                        help="a kernel's include/uapi/rdma")
    parser.add_argument("headers", type=Path, nargs="+", help="our headers")
    arguments = parser.parse_args()

    status = 0
    for ours in arguments.headers:
        theirs = arguments.kernel / ours.name
        try:
            print(f"{ours.name}: {compare(ours.resolve(), theirs.resolve())}")
        except Mismatch as mismatch:
            print(f"{ours} against {theirs}:\n  {mismatch}", file=sys.stderr)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
