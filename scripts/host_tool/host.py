# SPDX-License-Identifier: GPL-2.0
"""Reading the host's files, and asking its programs."""
import os
import subprocess
from pathlib import Path

# The checkout, or its installed parts.
HOME = Path(__file__).resolve().parents[2]

# kmod is in sbin, which most users' PATH lacks.
ENVIRONMENT = {"LC_ALL": "C", "PATH": "/usr/local/sbin:/usr/local/bin:"
                                      "/usr/sbin:/usr/bin:/sbin:/bin"}


class Failure(Exception):
    """A failure that the message alone explains to the user."""


def read(path: Path) -> str:
    """Returns "" for what cannot be read: devices come and go."""
    try:
        return path.read_text(errors="replace").strip()
    except OSError:
        return ""


def children(folder: Path) -> list[Path]:
    try:
        return sorted(folder.iterdir(),
                      key=lambda path: (len(path.name), path.name))
    except OSError:
        return []


def ask(*argv: str | Path) -> "subprocess.CompletedProcess[str]":
    """Runs a program; one that is missing counts as one that has failed."""
    try:
        return subprocess.run(argv, capture_output=True, env=ENVIRONMENT,
                              stdin=subprocess.DEVNULL, errors="replace")
    except OSError as error:
        return subprocess.CompletedProcess(
            argv, 127, "", f"{argv[0]}: {error.strerror}")


def release() -> str:
    return os.uname().release
