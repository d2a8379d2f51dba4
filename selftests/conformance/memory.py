# SPDX-License-Identifier: GPL-2.0
"""Guest memory whose page lists come out the same in every boot."""
import fcntl
import mmap
import os
import struct

from .puppet import Puppet

PAGE = 4096
HUGE_PAGE = 2 << 20
READ_WRITE = mmap.PROT_READ | mmap.PROT_WRITE
MAP_FIXED = 0x10
UDMABUF_CREATE = 0x40187542
# An entry of /proc/self/pagemap.
FRAME, FRAME_MASK = struct.Struct("<Q"), (1 << 55) - 1

SCATTERED = 0x2000_0000_0000
HUGE = 0x3000_0000_0000
WINDOW_PAGES = 1024


def memfd(guest: Puppet, size: int, flags: int = 0) -> int:
    fd = guest.call("memfd_create", guest.arena, flags | os.MFD_CLOEXEC,
                    data=b"conformance\0")
    guest.call("ftruncate", fd, size)
    return fd


def map_at(guest: Puppet, address: int, size: int, fd: int,
           offset: int = 0) -> None:
    guest.call("mmap", address, size, READ_WRITE, mmap.MAP_SHARED | MAP_FIXED,
               fd, offset)


def scattered(guest: Puppet, pages: int, start: int = SCATTERED) -> int:
    """Maps memory on which a region of any length gets 4 KiB pages.

    Pages that happened to be contiguous would allow larger ones, so the first
    page appears twice, and regions start within the first.
    """
    fd = memfd(guest, WINDOW_PAGES * PAGE)
    map_at(guest, start, PAGE, fd)
    for first in range(1, pages + 1, WINDOW_PAGES):
        map_at(guest, start + first * PAGE, WINDOW_PAGES * PAGE, fd)
    guest.call("close", fd)
    return start


def huge_memfd(guest: Puppet) -> int:
    guest.shell("echo 4 >/proc/sys/vm/nr_hugepages")
    return memfd(guest, HUGE_PAGE, os.MFD_HUGETLB | os.MFD_ALLOW_SEALING)


def repeat_huge(guest: Puppet, fd: int, pages: int) -> None:
    for index in range(pages):
        map_at(guest, HUGE + index * HUGE_PAGE, HUGE_PAGE, fd)


def huge(guest: Puppet, pages: int) -> int:
    """Maps one huge page several times in a row."""
    fd = huge_memfd(guest)
    repeat_huge(guest, fd, pages)
    guest.call("close", fd)
    return HUGE


def export(guest: Puppet, memory: int) -> int:
    """Returns a dma-buf of a huge memfd."""
    guest.call("fcntl", memory, fcntl.F_ADD_SEALS, fcntl.F_SEAL_SHRINK)
    maker = guest.open("/dev/udmabuf")
    request = guest.types.layout("udmabuf_create").pack(
        {"memfd": memory, "size": HUGE_PAGE})
    fd = guest.call("ioctl", maker, UDMABUF_CREATE, guest.arena, data=request)
    guest.call("close", maker)
    return fd


def dma_buf(guest: Puppet) -> int:
    """Returns a dma-buf of one huge page."""
    memory = huge_memfd(guest)
    fd = export(guest, memory)
    guest.call("close", memory)
    return fd


def locate(guest: Puppet, area: str, start: int, pages: int) -> None:
    """Holds pages in place, and tells the decoder which frames they have."""
    guest.write_file("/proc/sys/vm/compact_unevictable_allowed", "0")
    guest.call("mlock", start, pages * PAGE)
    fd = guest.open("/proc/self/pagemap", os.O_RDONLY)
    size = pages * FRAME.size
    entries = guest.request("pread", fd, guest.arena, size,
                            start // PAGE * FRAME.size, data=bytes(size))[1]
    guest.call("close", fd)
    guest.told(f"frames.{area}", entries)


def frames(entries: bytes) -> list[int]:
    """Reads what locate() has told."""
    return [entry & FRAME_MASK for entry, in FRAME.iter_unpack(entries)]


def runs(offsets: list[int]) -> list[str]:
    """Shortens offsets to runs, as FIRST by STRIDE xCOUNT."""
    found, at = [], 0
    while at < len(offsets):
        end = min(at + 2, len(offsets))
        stride = offsets[end - 1] - offsets[at]
        while end < len(offsets) and offsets[end] - offsets[end - 1] == stride:
            end += 1
        found.append(hex(offsets[at]) + (f" by {stride:#x} x{end - at}"
                                         if end - at > 1 else ""))
        at = end
    return found
