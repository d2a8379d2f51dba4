# SPDX-License-Identifier: GPL-2.0
"""The compilers, linters and QEMU, and the sandbox in which they run."""
import functools
import os
import platform
from collections.abc import Mapping
from pathlib import Path

from . import cache, debian, process
from .process import Argv, LabError

PACKAGES = (
    # Guests. vfio-user needs QEMU 10.1 or later.
    "qemu-system-x86", "busybox-static", "cpio", "erofs-utils", "kmod",
    # Kernels and modules. Debian builds 6.1 with gcc 12.
    "gcc", "gcc-12", "gcc-aarch64-linux-gnu", "gcc-12-aarch64-linux-gnu",
    "make", "bc", "bison", "flex", "libelf-dev", "libssl-dev", "pahole",
    "dkms", "xz-utils",
    # Test programs.
    "libc6-dev", f"libibverbs-dev/{debian.STABLE}",
    # Linters.
    "clang-format", "flake8", "mypy", "perl", "shellcheck", "sparse",
)

# Variables that mean the same inside the sandbox.
INHERITED = ("TERM", "HOME")


def sandbox(system: Path, command: Argv,
            mounts: Mapping[str, Path] = {}, cwd: Path | None = None,
            writable: bool = False) -> list[str | Path]:
    """Wraps a command to run on a system tree, with no network.

    The cache and the checkout keep their paths. Whatever the command starts
    dies with it, and it dies with the lab.
    """
    debian.install_on_host("bwrap", "bubblewrap")
    bind = "--bind" if writable else "--ro-bind"
    argv: list[str | Path] = [
        "bwrap", "--die-with-parent", "--unshare-pid", "--unshare-net",
        "--unshare-ipc", "--clearenv",
        "--setenv", "PATH", "/usr/bin:/usr/sbin",
        "--setenv", "LC_ALL", "C.UTF-8",
        bind, system / "usr", "/usr", bind, system / "etc", "/etc",
        "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp",
        "--dir", "/var/tmp"]
    if os.geteuid():
        argv += ["--unshare-user", "--uid", "0", "--gid", "0"]
    for name in ("bin", "lib", "lib64", "sbin"):
        argv += ["--symlink", f"usr/{name}", f"/{name}"]
    for name in INHERITED:
        if name in os.environ:
            argv += ["--setenv", name, os.environ[name]]
    shared = {str(path): path for path in (cache.CHECKOUT, cache.root())}
    for inside, outside in sorted({**shared, **mounts}.items()):
        option = "--dev-bind" if inside.startswith("/dev/") else "--bind"
        argv += [option, outside, inside]
    return [*argv, "--chdir", cwd or cache.CHECKOUT, "--", *command]


def finish_system(system: Path) -> None:
    """Builds the indexes that install scripts would have built."""
    script = "ldconfig && python3 -m compileall -qq -j0 /usr/lib/python3*"
    # Some packages ship Python files that are not meant to compile.
    process.check(sandbox(system, ["sh", "-c", f"{script}; python3 -c ''"],
                          writable=True),
                  "starting a sandbox (are user namespaces allowed?)")


@functools.cache
def tree() -> Path:
    if platform.machine() != "x86_64":
        raise LabError("the lab runs on amd64 hosts only")

    def fill(path: Path) -> None:
        debian.unpack_system(PACKAGES, debian.BACKPORTS, path)
        (path / "usr/lib/modules").mkdir(exist_ok=True)
        finish_system(path)

    return cache.entry("toolbox", PACKAGES,
                       "setting up compilers, linters and QEMU", fill)


def command(argv: Argv, mounts: Mapping[str, Path] = {},
            cwd: Path | None = None) -> list[str | Path]:
    return sandbox(tree(), argv, mounts, cwd)


def check(argv: Argv, what: str = "", mounts: Mapping[str, Path] = {},
          cwd: Path | None = None) -> str:
    return process.check(command(argv, mounts, cwd), what or str(argv[0]))


def make(arguments: Argv, what: str, cwd: Path | None = None) -> str:
    return check(["make", "-s", f"-j{process.jobs()}", *arguments], what,
                 cwd=cwd)
