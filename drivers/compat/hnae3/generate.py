# SPDX-License-Identifier: GPL-2.0
"""Prints hnae3.h, or the reason why it cannot. generate.sh finds the files.

usage: generate.py RELEASE LIST MODULE [VMLINUX_OR_IMAGE...]
MODULE is empty if hnae3 is built into the kernel.
"""
import re
import sys
from pathlib import Path

import binaries
import btf
import header
from btf import Btf, Unusable

TEMPLATE = """\
/* What Linux {release} has in its private hnae3.h, according to its BTF. */
#ifndef VERBENA_HNAE3_H
#define VERBENA_HNAE3_H

#include <linux/build_bug.h>
#include <linux/stddef.h>

{declarations}

#endif"""


def check_release(pattern: bytes, data: bytes, release: str) -> None:
    named = re.search(pattern + rb"(\d[!-~]*) ", data)
    if named and named[1].decode() != release:
        raise Unusable(f"it belongs to Linux {named[1].decode()}")


def module_btf(path: Path, release: str) -> bytes:
    elf = binaries.unpacked(binaries.read(path))
    check_release(b"vermagic=", binaries.section(elf, ".modinfo"), release)
    return binaries.section(elf, ".BTF")


def kernel_btf(path: Path, release: str) -> Btf:
    for payload in binaries.payloads(binaries.read(path)):
        # The kernel's own is the largest: it may hold BPF programs too.
        found = max(btf.embedded(payload), default=None,
                    key=lambda each: len(each.starts))
        if found:
            check_release(b"Linux version ", payload, release)
            return found
    raise Unusable("it holds no BTF that can be read")


def on_base(module: bytes, kernels: list[Path], release: str) -> Btf:
    """Returns a module's BTF on the first kernel file that fits it."""
    reasons = []
    for path in filter(Path.exists, kernels):
        try:
            found = kernel_btf(path, release)
        except Unusable as reason:
            reasons.append(f"{path}: {reason}")
            continue
        try:
            if module:
                found = Btf(module, base=found)
                found.check()
            return found
        except Unusable as reason:
            reasons.append(f"{path} does not fit it ({reason})")
    raise Unusable("its BTF needs the kernel's, but " + ("; ".join(reasons) or
                   f"none of {', '.join(map(str, kernels))} exists"))


def load(module: str, kernels: list[Path], release: str) -> Btf:
    data = module_btf(Path(module), release) if module else b""
    if not module or btf.is_split(data):
        return on_base(data, kernels, release)
    alone = Btf(data)
    alone.check()
    return alone


def main(release: str, wanted: str, module: str, *kernels: str) -> int:
    parts = header.parse_list(Path(wanted).read_text())
    try:
        found = load(module, list(map(Path, kernels)), release)
        declarations = header.Header(found).text(parts)
    except Unusable as reason:
        print(f"{module or 'hnae3'}: {reason}")
        return 1
    print(TEMPLATE.format(release=release, declarations=declarations))
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
