# SPDX-License-Identifier: GPL-2.0
"""What only arm64 guests need. Nothing here is fetched before one boots."""
from collections.abc import Mapping
from pathlib import Path

from . import cache, debian, rootfs, toolbox
from .process import Argv

MACHINE = ("-M", "virt,gic-version=3,memory-backend=ram", "-accel", "tcg",
           "-cpu", "neoverse-n1")
CONSOLE = "ttyAMA0"

QEMU_PACKAGES = ("qemu-system-arm",)
SYSROOT_PACKAGES = ("libc6-dev", "libibverbs-dev")


def qemu(arguments: Argv, mounts: Mapping[str, Path]) -> list[str | Path]:
    system = cache.entry(
        "qemu-arm64", QEMU_PACKAGES, "setting up QEMU for arm64",
        lambda path: debian.unpack_system(QEMU_PACKAGES, debian.BACKPORTS,
                                          path))
    return toolbox.sandbox(system, ["qemu-system-aarch64", *arguments], mounts)


def busybox() -> Path:
    packages = ("busybox-static:arm64",)
    return cache.entry(
        "busybox-arm64", packages, "fetching busybox for arm64",
        lambda path: debian.unpack(packages, debian.STABLE, path)
    ) / "usr/bin/busybox"


def kexec() -> list[Path]:
    """Returns the program, and those of its libraries that guests lack."""
    packages = ("kexec-tools",)
    tree = cache.entry(
        "kexec-arm64", packages, "fetching kexec for arm64",
        lambda path: debian.unpack(packages, debian.STABLE, path,
                                   with_dependencies=True, arch="arm64"))
    return [tree / "usr/sbin/kexec", *tree.glob("usr/lib/*/libxen*")]


def make_variables() -> list[str]:
    """Has a Makefile in the toolbox build programs for arm64 guests."""
    sysroot = cache.entry(
        "sysroot-arm64", SYSROOT_PACKAGES, "fetching libraries for arm64",
        lambda path: debian.unpack(SYSROOT_PACKAGES, debian.STABLE, path,
                                   with_dependencies=True, arch="arm64"))
    return [f"CC=aarch64-linux-gnu-gcc --sysroot={sysroot}",
            "AR=aarch64-linux-gnu-ar"]


def root_image() -> Path:
    """Returns the arm64 twin of rootfs.image()."""
    def fill(path: Path) -> None:
        system = path / "system"
        debian.unpack_system(rootfs.PACKAGES, debian.STABLE, system, "arm64")
        # The host cannot run its programs, but bytecode is portable.
        toolbox.check(["python3", "-m", "compileall", "-qq", "-j0", "-s",
                       system, "-p", "/", *system.glob("usr/lib/python3*")])
        toolbox.check(["mkfs.erofs", "--quiet", "--all-root", "-x-1",
                       "-b4096", path / "root.erofs", system])
        cache.remove(system)

    toolbox.tree()
    return cache.entry("rootfs-arm64", rootfs.PACKAGES,
                       "setting up the arm64 guests' root",
                       fill) / "root.erofs"
