# SPDX-License-Identifier: GPL-2.0
"""Runs the real dkms on a guest's module tree."""
from collections.abc import Iterable
from pathlib import Path

from . import build, kernels, toolbox

MACHINES = {"amd64": "x86_64", "arm64": "aarch64"}


class System:
    """The folders that dkms touches, for a kernel that is not running."""

    def __init__(self, kernel: str, folder: Path,
                 distribution_modules: Iterable[Path] = (),
                 packaged_modules: tuple[str, ...] = (),
                 arch: str = "amd64") -> None:
        found = kernels.kernel(kernel, packaged_modules, arch)
        self.arch = arch
        self.release = found.headers.release
        self.modules = build.module_tree(found, distribution_modules, folder,
                                         subfolder="kernel")
        (self.modules / self.release / "build").symlink_to(found.headers.path)
        self.mounts = {"/usr/lib/modules": self.modules,
                       "/boot": folder / "boot",
                       "/usr/src": folder / "src",
                       "/var/lib/dkms": folder / "dkms",
                       "/verbena": folder / "verbena"}
        for path in self.mounts.values():
            path.mkdir(exist_ok=True)
        (folder / f"boot/vmlinuz-{self.release}").symlink_to(found.image)
        build.copy_driver(folder / "verbena")

    def run(self, *argv: str) -> str:
        """Runs a command in a copy of the sources."""
        return toolbox.check(argv, " ".join(argv), self.mounts,
                             Path("/verbena"))

    def dkms(self, *arguments: str) -> str:
        return self.run(
            "env", f"CROSS_COMPILE={kernels.TOOL_PREFIXES[self.arch]}", "dkms",
            *arguments, "-k", self.release, "-a", MACHINES[self.arch])

    def remove(self) -> None:
        name, version = self.run("dkms", "status").split(",")[0].split("/")
        self.dkms("remove", "-m", name, "-v", version)
