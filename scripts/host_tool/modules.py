# SPDX-License-Identifier: GPL-2.0
"""A driver's module: the one that is loaded, and the one that is on disk."""
from dataclasses import dataclass
from pathlib import Path

from .host import ask, read

LOADED = Path("/sys/module")
LIBRARY = "verbena_core"


@dataclass(frozen=True)
class Module:
    # "verbena", "in-tree", or "other" for another package's.
    origin: str
    version: str
    # A checksum of the sources, which tells apart two builds of one version.
    sources: str
    file: Path | None = None

    @property
    def is_ours(self) -> bool:
        return self.origin == "verbena"


def loaded(name: str) -> Module | None:
    folder = LOADED / name.replace("-", "_")
    if not folder.is_dir():
        return None
    if (LOADED / LIBRARY / "holders" / folder.name).exists():
        origin = "verbena"
    else:
        origin = "other" if "O" in read(folder / "taint") else "in-tree"
    return Module(origin, read(folder / "version"), read(folder / "srcversion"))


def installed(name: str) -> Module | None:
    """Returns the module that modprobe would load."""
    fields = {}
    for line in ask("modinfo", name).stdout.splitlines():
        key, _, value = line.partition(":")
        fields[key] = value.strip()
    if "filename" not in fields:
        return None
    if LIBRARY in fields.get("depends", "").split(","):
        origin = "verbena"
    elif "intree" in fields or fields["filename"] == "(builtin)":
        origin = "in-tree"
    else:
        origin = "other"
    return Module(origin, fields.get("version", ""),
                  fields.get("srcversion", ""), Path(fields["filename"]))


def is_outdated(name: str) -> bool:
    """Tells whether a module is loaded, and is not the one on disk."""
    running, on_disk = loaded(name), installed(name)
    return bool(running and on_disk and
                (running.version, running.sources) !=
                (on_disk.version, on_disk.sources))


def reload_command(name: str) -> str:
    """A new driver cannot load while another holds the old library.

    modprobe -r would also unload mlx5_core, and take the netdev with it.
    """
    holders = {each.name for each in (LOADED / LIBRARY).glob("holders/*")}
    drivers = sorted({name.replace("-", "_"), *holders})
    running = filter(loaded, (*drivers, LIBRARY))
    return f"rmmod {' '.join(running)} && modprobe -a {' '.join(drivers)}"
