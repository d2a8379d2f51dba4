# SPDX-License-Identifier: GPL-2.0
"""Why Verbena does not drive a NIC, and what to do about it."""
import os
import re
from dataclasses import dataclass
from pathlib import Path

from . import modules
from .host import HOME, ask, read, release
from .modules import Module
from .nics import MODULES, Nic

SCRIPTS = HOME / "scripts/dkms"
DKMS_TREE = Path("/var/lib/dkms/verbena")


@dataclass(frozen=True)
class Cause:
    # For programs; verbena(1) lists them.
    code: str
    message: str


def complaint_of(script: str) -> str:
    result = ask(SCRIPTS / script)
    return (result.stderr.strip().removeprefix("verbena: ")
            if result.returncode else "")


def unenrolled_key() -> Cause | None:
    # Nobody else can see the kernel's keys.
    if os.geteuid() == 0 and (complaint := complaint_of("check-key")):
        return Cause("key-not-enrolled", complaint)
    return None


def is_chosen(family: str) -> bool:
    """A faulty file leaves nothing out, and is reported by itself."""
    chosen = ask(SCRIPTS / "read-config").stdout.split()
    return chosen in ([], ["all"]) or family in chosen


def why_not_installed(family: str, on_disk: Module | None) -> Cause:
    name = MODULES[family]
    if not DKMS_TREE.exists():
        return Cause("not-installed", "Verbena's drivers are not installed")
    if complaint := complaint_of("read-config"):
        return Cause("bad-configuration", complaint)
    if on_disk and on_disk.origin == "other":
        return Cause("other-package",
                     f"{on_disk.file} belongs to another package; remove "
                     "that, and install Verbena again")
    if not Path("/lib/modules", release(), "build").exists():
        return Cause("no-headers", "nothing could be built for this kernel; "
                     f"install linux-headers-{release()}")
    return unenrolled_key() or Cause(
        "not-built", f"{name} was not built for this kernel; install Verbena "
        "again, which says why if it cannot be")


def stale_initramfs(name: str, file: Path) -> Cause | None:
    image = Path(f"/boot/initrd.img-{release()}")
    listing = ask("lsinitramfs", image).stdout
    if f"/{name}.ko" not in listing:
        return None
    if (f"/{modules.LIBRARY}.ko" in listing and
            image.stat().st_mtime >= file.stat().st_mtime):
        return None
    return Cause("stale-initramfs", f"{image} has another {name}; run "
                 f"'update-initramfs -u -k {release()}' and reboot")


def blacklisted(name: str) -> Cause | None:
    name = name.replace("-", "_")
    if re.search(rf"(?m)^(blacklist|install) {name}( |$)",
                 ask("modprobe", "--showconfig").stdout):
        return Cause("blacklisted", f"a 'blacklist' or 'install' rule keeps "
                     f"{name} from loading; look in /etc/modprobe.d and on "
                     "the kernel's command line")
    return None


def why_not_loaded(name: str, file: Path, running: Module | None) -> Cause:
    if cause := unenrolled_key() or stale_initramfs(name, file):
        return cause
    if running or modules.is_outdated(modules.LIBRARY):
        previous = name if running else modules.LIBRARY
        return Cause("not-reloaded", f"the previous {previous} is still "
                     "loaded; reboot, or stop its users and run "
                     f"'{modules.reload_command(name)}'")
    return blacklisted(name) or Cause(
        "not-loaded", f"{name} is not loaded; run 'modprobe {name}'")


def why_no_device(nic: Nic, name: str) -> Cause:
    address = nic.pci.name if nic.pci else name
    if nic.pci and read(nic.pci / "driver_override") not in ("", "(null)"):
        return Cause("no-device", "driver_override reserves it for "
                     f"{read(nic.pci / 'driver_override')}")
    return Cause("no-device", f"{name} is loaded, but has made no RDMA device "
                 f"of it; 'dmesg | grep {address}' says why")


def find(nic: Nic) -> Cause | None:
    """Returns None if all is as the operator has asked."""
    if not nic.family:
        return None
    name = MODULES[nic.family]
    running, on_disk = modules.loaded(name), modules.installed(name)
    runs_ours = running and running.is_ours

    if on_disk and on_disk.is_ours and on_disk.file:
        if not runs_ours or modules.is_outdated(name):
            return why_not_loaded(name, on_disk.file, running)
    elif runs_ours:
        return Cause("removed", f"the loaded {name} is Verbena's, but is not "
                     "installed, so it will be gone after a reboot")
    elif is_chosen(nic.family):
        return why_not_installed(nic.family, on_disk)
    else:
        return None
    return None if nic.rdma else why_no_device(nic, name)
