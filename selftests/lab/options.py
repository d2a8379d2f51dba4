# SPDX-License-Identifier: GPL-2.0
"""What a run is asked to do."""
import socket
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

MAX_HOSTS = 8


@dataclass(frozen=True)
class Options:
    nic: str = "efa"
    kernel: str = "6.12"
    driver: str = "verbena"
    hosts: int = 1
    settings: Sequence[str] = ()
    share: Path | None = None
    trace: Path | None = None
    # Seconds that the command may take.
    timeout: float | None = None
    # Each guest's processors and memory, if not the usual.
    cpus: int = 0
    gigabytes: int = 0
    # A /lib/modules to boot with, instead of one that holds `driver`.
    modules: Path | None = None
    # A kernel image and its initramfs, to boot with `share` as the root.
    installed: tuple[Path, Path] | None = None
    # Without it, the command loads the driver.
    autoload: bool = True
    # Becomes host 0's /dev/lab/link, a serial line for the command's own use.
    link: socket.socket | None = None
    # The command ends by powering its guest off.
    powers_off: bool = False

    @property
    def debug(self) -> bool:
        return self.kernel == "debug"
