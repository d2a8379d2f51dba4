# SPDX-License-Identifier: GPL-2.0
"""Child processes that never outlive the lab, and how their work is shown."""
import contextlib
import os
import shlex
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from types import FrameType
from typing import Any

Argv = Sequence[str | Path]

HEARTBEAT_SECONDS = 15


class LabError(Exception):
    """A failure that the message alone explains to the user."""


class Interrupted(KeyboardInterrupt):
    """A signal asked the lab to end."""

    def __init__(self, number: int) -> None:
        super().__init__(signal.Signals(number).name)
        self.number = number


def say(text: str) -> None:
    print(f"lab: {text}", file=sys.stderr, flush=True)


def run_main(main: Callable[[], int]) -> int:
    """Runs a tool so that signals unwind it and a LabError is one message."""
    endings = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

    def interrupt(number: int, _: FrameType | None) -> None:
        # A second signal must not cut the clean-up short.
        for ending in endings:
            signal.signal(ending, signal.SIG_IGN)
        raise Interrupted(number)

    for number in endings:
        signal.signal(number, interrupt)
    try:
        return main()
    except LabError as error:
        say(str(error))
        return 1
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except Interrupted as interrupted:
        say(f"stopped by {interrupted}")
        return 128 + interrupted.number


@contextlib.contextmanager
def progress(what: str) -> Iterator[None]:
    """Announces a long step and shows that it is still going."""
    start, done = time.monotonic(), threading.Event()

    def beat() -> None:
        while not done.wait(HEARTBEAT_SECONDS):
            say(f"  {what}: {time.monotonic() - start:.0f} s so far")

    say(what)
    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        done.set()


@contextlib.contextmanager
def spawn(argv: Argv, pass_fds: Sequence[int] = (),
          **options: Any) -> Iterator["subprocess.Popen[bytes]"]:
    """Starts a process group; when the block ends, all of it is gone."""
    # Every descendant inherits the pipe, so its end of file proves that.
    gone, alive = os.pipe()
    options.setdefault("stdin", subprocess.DEVNULL)
    with open(gone, "rb") as watch:
        try:
            child = subprocess.Popen(argv, start_new_session=True,
                                     pass_fds=[alive, *pass_fds], **options)
        except OSError as error:
            raise LabError(f"cannot run {argv[0]}: {error.strerror}")
        finally:
            os.close(alive)
        with child:
            try:
                yield child
            finally:
                if child.returncode is None:
                    os.killpg(child.pid, signal.SIGKILL)
                watch.read()


def capture(argv: Argv, **options: Any) -> tuple[int, str]:
    """Runs a command; returns its status and its output and errors."""
    with spawn(argv, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
               **options) as child:
        output = child.communicate()[0]
    return child.returncode, output.decode(errors="replace")


def check(argv: Argv, what: str = "", **options: Any) -> str:
    """Runs a command that must succeed, and returns its output."""
    status, output = capture(argv, **options)
    if status:
        tail = "\n".join(output.splitlines()[-60:])
        what = what or shlex.join(map(str, argv))
        raise LabError(f"{what} failed with status {status}:\n{tail}")
    return output


def jobs() -> int:
    return len(os.sched_getaffinity(0))
