# SPDX-License-Identifier: GPL-2.0
"""Runs the real dkms on a guest's module tree."""
from collections.abc import Iterable
from pathlib import Path

from . import build, kernels, toolbox


class System:
    """The folders that dkms touches, for a kernel that is not running."""

    def __init__(self, kernel: str, folder: Path,
                 distribution_modules: Iterable[Path] = (),
                 packaged_modules: tuple[str, ...] = ()) -> None:
        found = kernels.kernel(kernel, packaged_modules)
        self.release = found.headers.release
        self.modules = build.module_tree(found, distribution_modules, folder,
                                         subfolder="kernel")
        (self.modules / self.release / "build").symlink_to(found.headers.path)
        self.mounts = {"/usr/lib/modules": self.modules,
                       "/usr/src": folder / "src",
                       "/var/lib/dkms": folder / "dkms",
                       "/verbena": folder / "verbena"}
        for path in self.mounts.values():
            path.mkdir(exist_ok=True)
        build.copy_driver(folder / "verbena")

    def run(self, *argv: str) -> str:
        """Runs a command in a copy of the sources."""
        return toolbox.check(argv, " ".join(argv), self.mounts,
                             Path("/verbena"))

    def dkms(self, *arguments: str) -> str:
        return self.run("dkms", *arguments, "-k", self.release)
