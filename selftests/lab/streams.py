# SPDX-License-Identifier: GPL-2.0
"""Carries the guests' output, and a user's typing, through one event loop."""
import contextlib
import functools
import os
import selectors
import shutil
import socket
import sys
import termios
import tty
from collections.abc import Callable, Iterator, Sequence
from typing import BinaryIO

from .guest import Guest
from .process import LabError, say

# Receives what was read; no bytes mean end of file.
Reader = Callable[[bytes], None]

SWITCH_KEY = b"\x1d"  # Ctrl-]


class Loop:
    def __init__(self) -> None:
        # Unlike epoll, poll takes regular files, which stdin may be.
        self.selector = selectors.PollSelector()

    def watch(self, source: socket.socket | int, reader: Reader) -> None:
        self.selector.register(source, selectors.EVENT_READ, reader)

    def step(self, timeout: float | None) -> bool:
        """Serves what is readable; tells if anything was."""
        ready = self.selector.select(timeout)
        for key, _ in ready:
            try:
                data = os.read(key.fd, 1 << 16)
            except OSError:
                data = b""
            if not data:
                self.selector.unregister(key.fd)
            key.data(data)
        return bool(ready)

    def flush(self) -> None:
        """Ends every stream here, so that unfinished lines come out."""
        for key in list(self.selector.get_map().values()):
            with contextlib.suppress(LabError):
                key.data(b"")


def lines(reader: Reader) -> Reader:
    """Hands a reader whole lines, so that hosts do not garble each other."""
    held = bytearray()

    def split(data: bytes) -> None:
        held.extend(data)
        if not data and held:
            held.extend(b"\n")
        end = held.rfind(b"\n") + 1
        for line in bytes(held[:end]).split(b"\n")[:-1]:
            reader(line + b"\n")
        del held[:end]
        if not data:
            reader(b"")

    return split


def echo(output: BinaryIO, host: int, hosts: int) -> Reader:
    """Returns a reader that shows a host's stream to the user."""
    label = b"[%d] " % host if hosts > 1 and output.isatty() else b""

    def write(data: bytes) -> None:
        if data:
            output.write(label + data)
            output.flush()

    return lines(write) if hosts > 1 else write


class Terminal:
    """Connects the user to one guest's shell at a time."""

    def __init__(self, guests: Sequence[Guest], loop: Loop) -> None:
        self.guests = guests
        self.loop = loop
        self.current = 0
        self.unseen = [bytearray() for _ in guests]
        for guest in guests:
            loop.watch(guest.ports["terminal"],
                       functools.partial(self.show, guest.host))

    @staticmethod
    def settings() -> str:
        """Returns stty's arguments for the guests' side."""
        size = shutil.get_terminal_size()
        return f"rows {size.lines} cols {size.columns}"

    def show(self, host: int, data: bytes) -> None:
        self.unseen[host] += data
        if host == self.current:
            sys.stdout.buffer.write(self.unseen[host])
            sys.stdout.buffer.flush()
            self.unseen[host].clear()

    def type(self, data: bytes) -> None:
        first, *rest = (data or b"exit\n").split(SWITCH_KEY)
        self.guests[self.current].ports["terminal"].sendall(first)
        for keys in rest:
            self.current = (self.current + 1) % len(self.guests)
            self.show(self.current, b"\r\n[host %d]\r\n" % self.current)
            self.guests[self.current].ports["terminal"].sendall(keys)

    @contextlib.contextmanager
    def attached(self) -> Iterator[None]:
        if len(self.guests) > 1:
            say("Ctrl-] switches to the next host; leaving a shell ends all")
        saved = termios.tcgetattr(0) if os.isatty(0) else None
        try:
            if saved:
                tty.setraw(0, termios.TCSANOW)
            self.loop.watch(0, self.type)
            yield
        finally:
            if saved:
                termios.tcsetattr(0, termios.TCSADRAIN, saved)
            with contextlib.suppress(KeyError):
                self.loop.selector.unregister(0)
