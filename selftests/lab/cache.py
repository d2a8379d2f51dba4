# SPDX-License-Identifier: GPL-2.0
"""Everything that the lab downloads or builds, kept outside the checkout."""
import contextlib
import fcntl
import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from .process import LabError, progress, say

CHECKOUT = Path(__file__).resolve().parents[2]


def root() -> Path:
    base = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    path = Path(os.environ.get("VERBENA_CACHE") or Path(base, "verbena"))
    path = path.resolve()
    if any(letter in str(path) for letter in " \t\n:,#$%'\""):
        raise LabError(f"kbuild cannot work under '{path}': set VERBENA_CACHE "
                       "to a path without spaces or punctuation")
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise LabError(f"cannot create the cache {path}: {error.strerror}")
    return path


def digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:10]


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keeps other lab processes out of a path."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{path}.lock", "w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            say(f"waiting for another lab process to finish {path.name}")
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def remove(path: Path) -> None:
    if path.exists():
        shutil.rmtree(path)


def entry(name: str, recipe: object, what: str,
          fill: Callable[[Path], None]) -> Path:
    """Returns a folder that `fill` made once for this recipe.

    It counts only once it is stamped, so an interrupted one is made again.
    """
    path = root() / f"{name}-{digest(recipe)}"
    stamp = path / ".complete"
    if stamp.exists():
        return path
    with locked(path):
        if not stamp.exists():
            remove(path)
            path.mkdir()
            with progress(what):
                fill(path)
            stamp.touch()
    return path


@contextlib.contextmanager
def scratch() -> Iterator[Path]:
    """Provides a temporary folder that the sandbox can see."""
    (root() / "scratch").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=root() / "scratch") as name:
        yield Path(name)


@contextlib.contextmanager
def build_dir(name: str) -> Iterator[Path]:
    """Holds a folder for incremental builds of this checkout."""
    path = root() / "build" / digest(CHECKOUT) / name
    unfinished = path / ".unfinished"
    with locked(path):
        # A killed compiler leaves a truncated file that looks up to date.
        if unfinished.exists():
            remove(path)
        path.mkdir(exist_ok=True)
        unfinished.touch()
        try:
            yield path
        except LabError:
            unfinished.unlink()
            raise
        unfinished.unlink()
