# SPDX-License-Identifier: GPL-2.0
"""The host's end of puppet.c, which records what user space is told."""
import contextlib
import errno
import os
import select
import socket
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ..lab.process import LabError
from . import layouts
from .layouts import Value

AT_FDCWD = -100
# Only turns a hang into a difference.
PATIENCE_MS = 60_000


class Gone(LabError):
    """The guest has ended."""


@dataclass
class Step:
    """What one action caused. The recorder adds the device's side."""
    label: str
    # If not, it only prepares, and may differ as it likes.
    is_compared: bool = True
    told: list[tuple[str, Value | str]] = field(default_factory=list)
    trace: list[dict[str, Any]] = field(default_factory=list)


class Puppet:
    def __init__(self, link: socket.socket, nic: str) -> None:
        self.link = link
        self.nic = nic
        self.types = layouts.load("user")
        self.arena = self.types["PUPPET_ARENA"]
        # Each one's index is its mark in the trace.
        self.steps: list[Step] = []
        self.in_step = False

    def receive(self, size: int) -> bytes:
        data = self.link.recv(size, socket.MSG_WAITALL) if size else b""
        if len(data) < size:
            raise Gone("the guest ended in the middle of a scenario")
        return data

    def request(self, op: str, *args: int,
                data: bytes = b"") -> tuple[int, bytes]:
        """Returns the result, which may be a negative errno, and the data."""
        words = [arg % 2**64 for arg in args] + [0] * (6 - len(args))
        self.link.sendall(self.types.layout("puppet_request").pack({
            "op": self.types[f"PUPPET_{op.upper()}"], "size": len(data),
            "args": struct.pack("<6Q", *words)}) + data)
        result, size = struct.unpack("<qQ", self.receive(16))
        return result, self.receive(size)

    def call(self, op: str, *args: int, data: bytes = b"") -> int:
        """Makes a system call that must succeed."""
        result = self.request(op, *args, data=data)[0]
        if result < 0:
            raise LabError(f"{op} failed in the guest: {os.strerror(-result)}")
        return result

    def open(self, path: str, mode: int = os.O_RDWR) -> int:
        return self.call("openat", AT_FDCWD, self.arena, mode | os.O_CLOEXEC,
                         data=f"{path}\0".encode())

    def read(self, fd: int, most: int = 4096) -> bytes:
        size, data = self.request("read", fd, self.arena, most,
                                  data=bytes(most))
        if size < 0:
            raise LabError(f"read failed in the guest: {os.strerror(-size)}")
        return data[:size]

    def await_data(self, fd: int) -> bytes:
        """Reads what is about to come; nothing if it never does."""
        ready = self.call("poll", self.arena, 1, PATIENCE_MS,
                          data=struct.pack("<ihh", fd, select.POLLIN, 0))
        return self.read(fd) if ready else b""

    def write(self, fd: int, data: bytes) -> int:
        """Returns the count, or a negative errno."""
        return self.request("write", fd, self.arena, len(data), data=data)[0]

    def read_file(self, path: str) -> str:
        fd = self.open(path, os.O_RDONLY)
        data = b"".join(iter(lambda: self.read(fd), b""))
        self.call("close", fd)
        return data.decode()

    def write_file(self, path: str, text: str) -> int:
        """Returns the count, or a negative errno."""
        fd = self.open(path, os.O_WRONLY)
        result = self.write(fd, text.encode())
        self.call("close", fd)
        return result

    def shell(self, command: str) -> str:
        status, output = self.request("shell", data=f"{command}\0".encode())
        if status:
            raise LabError(f"'{command}' failed in the guest")
        return output.decode(errors="replace")

    def tell_model(self, line: str) -> None:
        answer = self.request("tell_model", data=f"{line}\n".encode())[1]
        if answer != b"ok\n":
            raise LabError(f"the model refuses '{line}': {answer.decode()}")

    def set(self, *settings: str) -> None:
        for setting in settings:
            self.tell_model(f"set {setting}")

    @contextlib.contextmanager
    def step(self, label: str, is_compared: bool = True) -> Iterator[None]:
        """Makes one step of the block. Steps within it become part of it."""
        if self.in_step:
            yield
            return
        self.tell_model(f"mark {len(self.steps)}")
        self.steps.append(Step(label, is_compared))
        self.in_step = True
        try:
            yield
        finally:
            self.in_step = False

    def told(self, name: str, value: Value | str) -> None:
        self.steps[-1].told.append((name, value))

    def told_result(self, verb: str, result: int) -> bool:
        self.told(f"{verb}.errno",
                  errno.errorcode[-result].replace("ENOTSUP", "EOPNOTSUPP")
                  if result < 0 else "0")
        return result >= 0

    def observe(self, label: str, command: str) -> None:
        """Records a shell command's output, which is NAME:VALUE lines."""
        with self.step(label):
            for line in self.shell(command).splitlines():
                name, _, value = line.partition(":")
                self.told(name, value)
