# SPDX-License-Identifier: GPL-2.0
"""Unpacks modules and kernel images, without trusting them."""
import itertools
import lzma
import re
import struct
import subprocess
import tempfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path

from btf import Unusable

MAX_UNPACKED_BYTES = 512 << 20
MAX_STREAMS = 16

ELF_MAGIC = b"\x7fELF\x02\x01"
# Where the section table is, its length, and the section that holds names.
ELF_HEADER = struct.Struct("<40xQ12xHH")
# A section's name, offset and size.
ELF_SECTION = struct.Struct("<I20xQQ24x")


def gunzip(data: bytes) -> bytes:
    return zlib.decompressobj(16 + zlib.MAX_WBITS).decompress(
        data, MAX_UNPACKED_BYTES)


def unxz(data: bytes) -> bytes:
    return lzma.LZMADecompressor(memlimit=MAX_UNPACKED_BYTES).decompress(
        data, MAX_UNPACKED_BYTES)


def unzstd(data: bytes) -> bytes:
    # The status is no guide: zstd fails on what follows an image's stream.
    with tempfile.TemporaryFile() as packed:
        packed.write(data)
        packed.seek(0)
        try:
            with subprocess.Popen(["zstd", "-dcq"], stdin=packed,
                                  stdout=subprocess.PIPE,
                                  stderr=subprocess.DEVNULL) as zstd:
                assert zstd.stdout
                return zstd.stdout.read(MAX_UNPACKED_BYTES)
        except FileNotFoundError:
            raise Unusable("zstd is not installed") from None


UNPACKERS: dict[bytes, Callable[[bytes], bytes]] = {
    b"\x1f\x8b\x08": gunzip, b"\xfd7zXZ\0": unxz, b"\x28\xb5\x2f\xfd": unzstd}


def unpacked(data: bytes) -> bytes:
    for magic, unpack in UNPACKERS.items():
        if data.startswith(magic):
            try:
                return unpack(data)
            except (zlib.error, lzma.LZMAError):
                raise Unusable("it cannot be decompressed") from None
    return data


def read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise Unusable(error.strerror) from None


def payloads(image: bytes) -> Iterator[bytes]:
    """Yields an image, then what each compressed stream in it holds."""
    yield image
    streams = re.finditer(b"|".join(map(re.escape, UNPACKERS)), image)
    for stream in itertools.islice(streams, MAX_STREAMS):
        try:
            yield unpacked(image[stream.start():])
        except Unusable:
            pass


def section(elf: bytes, name: str) -> bytes:
    if not elf.startswith(ELF_MAGIC):
        raise Unusable("it is no 64-bit little-endian ELF file")
    try:
        table, count, names_index = ELF_HEADER.unpack_from(elf)
        entries = [ELF_SECTION.unpack_from(elf, table + ELF_SECTION.size * each)
                   for each in range(count)]
        names = entries[names_index][1]
        for label, offset, size in entries:
            if elf.startswith(f"{name}\0".encode(), names + label):
                return elf[offset:offset + size]
    except (struct.error, IndexError, OverflowError):
        raise Unusable("it is truncated or damaged") from None
    raise Unusable(f"it has no {name} section")
