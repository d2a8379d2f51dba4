# SPDX-License-Identifier: GPL-2.0
"""The two uverbs commands whose driver data tells what a device offers.

rdma-core would hide whatever is newer than the host's copy of it.
"""
import ctypes
import errno
import os
import struct
from pathlib import Path
from typing import Self

from .host import children, read

GET_CONTEXT = 0
EXTENDED_QUERY_DEVICE = 0x8000_0001

# The core's part of each response, which the driver's part follows.
CONTEXT_BYTES = 8
DEVICE_BYTES = 184
# Enough for every field that is read. Drivers cut a response to its buffer.
DRIVER_BYTES = 64


def node_of(rdma: Path) -> Path:
    for each in children(Path("/sys/class/infiniband_verbs")):
        if read(each / "ibdev") == rdma.name:
            return Path("/dev/infiniband", each.name)
    raise OSError(errno.ENODEV, "ib_uverbs is not loaded")


class Context:
    """A user context, with the driver's answer to `request` in `response`."""

    def __init__(self, rdma: Path, request: bytes) -> None:
        self.fd = os.open(node_of(rdma), os.O_RDWR)
        try:
            self.response = self.get_context(request)
        except OSError:
            os.close(self.fd)
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self.fd)

    def get_context(self, request: bytes) -> bytes:
        out = ctypes.create_string_buffer(CONTEXT_BYTES + DRIVER_BYTES)
        header = struct.Struct("=IHHQ")
        os.write(self.fd, header.pack(
            GET_CONTEXT, (header.size + len(request)) // 4, len(out) // 4,
            ctypes.addressof(out)) + request)
        event_fd, = struct.unpack_from("=I", out.raw)
        os.close(event_fd)
        return out.raw[CONTEXT_BYTES:]

    def query_device(self) -> bytes:
        out = ctypes.create_string_buffer(DEVICE_BYTES + DRIVER_BYTES)
        request = bytes(8)
        os.write(self.fd, struct.pack(
            "=IHHQHH4x", EXTENDED_QUERY_DEVICE, len(request) // 8,
            DEVICE_BYTES // 8, ctypes.addressof(out), 0, DRIVER_BYTES // 8
        ) + request)
        return out.raw[DEVICE_BYTES:]
