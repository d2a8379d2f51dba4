# SPDX-License-Identifier: GPL-2.0
"""Takes the guests through a run in step. agent/agent is the other side."""
import contextlib
import functools
import time
from collections.abc import Callable, Sequence

from . import streams
from .guest import Guest
from .process import LabError

# These only turn a hang into a failure; nothing waits for them to pass.
BOOT_SECONDS = 600
FINISH_SECONDS = 300
# After one host's command fails, its peers usually wait for it in vain.
GRACE_SECONDS = 30


class Conductor:
    def __init__(self, guests: Sequence[Guest], loop: streams.Loop) -> None:
        self.guests = guests
        self.loop = loop
        # For each word that an agent says: who said it, and what followed.
        self.heard: dict[str, dict[int, str]] = {
            word: {} for word in ("ready", "started", "status", "finished")}
        for guest in guests:
            loop.watch(guest.ports["agent"],
                       streams.lines(functools.partial(self.hear, guest)))

    def hear(self, guest: Guest, line: bytes) -> None:
        if not line and guest.options.powers_off and guest.powered_off():
            self.heard["status"].setdefault(guest.host, "0")
            self.heard["finished"][guest.host] = ""
            return
        if not line:
            raise LabError(f"host {guest.host} stopped unexpectedly"
                           f"{guest.last_words()}")
        word, _, rest = line.decode(errors="replace").strip().partition(" ")
        if word not in self.heard:
            raise LabError(f"host {guest.host}: {rest}")
        if word == "ready" and guest.host in self.heard["started"]:
            # Its command has started another kernel, and now runs again.
            guest.ports["agent"].sendall(b"start\n")
        self.heard[word][guest.host] = rest

    def tell(self, word: str) -> None:
        for guest in self.guests:
            # A guest that has gone is noticed when it is next read.
            with contextlib.suppress(ConnectionError):
                guest.ports["agent"].sendall(f"{word}\n".encode())

    def silent(self, word: str) -> list[int]:
        return [guest.host for guest in self.guests
                if guest.host not in self.heard[word]]

    def wait(self, done: Callable[[], bool], seconds: float | None) -> bool:
        """Serves the guests until done; False if the time ran out first."""
        start = time.monotonic()
        while not done():
            left = seconds and start + seconds - time.monotonic()
            if left is not None and left <= 0:
                return False
            self.loop.step(left)
        return True

    def wait_for_all(self, word: str, seconds: float, goal: str) -> None:
        if not self.wait(lambda: not self.silent(word), seconds):
            raise LabError(f"host {self.silent(word)[0]} did not {goal} "
                           f"within {seconds:g} s")

    def statuses(self) -> dict[int, int]:
        return {host: int(status)
                for host, status in sorted(self.heard["status"].items())}

    def start(self) -> None:
        self.wait_for_all("ready", BOOT_SECONDS, "boot to an active port")
        self.tell("start")
        self.wait_for_all("started", BOOT_SECONDS, "start its command")

    def wait_for_commands(self, timeout: float | None) -> None:
        def all_ended() -> bool:
            return not self.silent("status")

        if not self.wait(lambda: all_ended() or any(self.statuses().values()),
                         timeout):
            raise LabError(f"host {self.silent('status')[0]}: the command "
                           f"timed out after {timeout:g} s")
        if not self.wait(all_ended, GRACE_SECONDS):
            raise LabError(f"host {self.silent('status')[0]}: stopped "
                           f"{GRACE_SECONDS} s after another host failed")

    def wait_for_shell(self) -> None:
        """Waits until the user leaves any one shell."""
        self.wait(lambda: bool(self.statuses()), None)

    def finish(self) -> None:
        self.tell("finish")
        self.wait_for_all("finished", FINISH_SECONDS, "unload its driver")
        while self.loop.step(0):
            pass
