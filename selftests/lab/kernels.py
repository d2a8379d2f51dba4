# SPDX-License-Identifier: GPL-2.0
"""The kernels that guests boot and that modules are built for."""
import lzma
import re
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from . import cache, debian, toolbox
from .process import LabError, check

SUITES = {"6.1": debian.OLDSTABLE, "6.12": debian.STABLE,
          "newest": debian.BACKPORTS}
NAMES = (*SUITES, "debug")
TOOL_PREFIXES = {"amd64": "", "arm64": "aarch64-linux-gnu-"}

DEBUG_BASE = "6.12"
DEBUG_CONFIG = Path(__file__).with_name("debug.config")
HNAE3 = Path("drivers/net/ethernet/hisilicon/hns3/hnae3.ko")

# Guests get these modules and their dependencies, unless built in. Leaving
# out the other thousands keeps depmod quick enough for every run.
BOOT_MODULES = ("virtio_pci", "virtio_blk", "virtio_console", "virtio_net",
                "crc32c_generic", "erofs", "overlay", "9pnet_virtio", "9p")
RDMA_MODULES = ("ib_core", "ib_uverbs", "ib_umad", "rdma_ucm", "rdma_rxe",
                "crc16", "udmabuf", "8021q", "ib_ipoib", "nvme_rdma",
                "nvmet_rdma")

# What the lab takes from a kernel's sources.
SOURCE_PARTS = ("drivers/infiniband/hw/efa", "include/uapi/rdma",
                "scripts/checkpatch.pl", "scripts/spelling.txt",
                "scripts/const_structs.checkpatch")


@dataclass(frozen=True)
class Headers:
    """What it takes to build modules for a kernel."""
    release: str
    path: Path
    make_flags: tuple[str, ...] = ()


@dataclass(frozen=True)
class Kernel:
    headers: Headers
    image: Path
    modules: Path
    initramfs_modules: tuple[Path, ...]
    arch: str


def packaged_release(name: str, arch: str) -> str:
    """Resolves a kernel's version through its meta-package."""
    prefix = "linux-headers-"
    return next(package.removeprefix(prefix) for package in
                debian.dependencies(f"{prefix}{arch}:{arch}", SUITES[name])
                if package.startswith(prefix))


def headers(name: str, arch: str = "amd64") -> Headers:
    if name == "debug":
        return kernel(name).headers

    def fill(path: Path) -> None:
        package = f"linux-headers-{packaged_release(name, arch)}:{arch}"
        packages = [package]
        for needed in debian.dependencies(package, SUITES[name]):
            if needed.startswith(("linux-headers-", "linux-kbuild-")):
                packages.append(needed)
            elif needed.startswith("linux-base-"):
                packages.append(f"{needed}:{arch}")
        debian.unpack(packages, SUITES[name], path)
        for makefile in path.glob(f"usr/src/*-{arch}/Makefile"):
            makefile.write_text(makefile.read_text().replace(
                "/usr/src/", f"{path}/usr/src/"))

    home = cache.entry(f"headers-{name}-{arch}", SUITES[name],
                       f"fetching {arch} headers of kernel {name}", fill)
    path = next(home.glob(f"usr/src/linux-headers-*-{arch}"))
    cross = (f"CROSS_COMPILE={TOOL_PREFIXES[arch]}",) if arch != "amd64" else ()
    return Headers(path.name.removeprefix("linux-headers-"), path, cross)


def mlx5_layouts() -> Path:
    """Returns the folder of the mlx5_ifc.h that the model is built with."""
    return next(headers("6.12").path.parent.glob(
        "*-common/include/linux/mlx5"))


def unpack_source(name: str, into: Path, parts: tuple[str, ...] = ()) -> None:
    suite = SUITES[name]
    package = debian.dependencies("linux-source", suite)[0]
    debian.unpack([package], suite, into / ".package")
    check(["tar", "-x", "-C", into, "--no-same-owner", "--strip-components=1",
           "-I", "xz -T0", "-f", into / f".package/usr/src/{package}.tar.xz",
           *(f"{package}/{part}" for part in parts)], f"unpacking {package}")
    cache.remove(into / ".package")


def source(name: str) -> Path:
    """Returns a tree with the SOURCE_PARTS of a kernel."""
    name = DEBUG_BASE if name == "debug" else name
    return cache.entry(f"source-{name}", (SUITES[name], SOURCE_PARTS),
                       f"fetching the sources of kernel {name}",
                       lambda path: unpack_source(name, path, SOURCE_PARTS))


def select_modules(installed: Path, home: Path,
                   extra: tuple[str, ...] = ()) -> None:
    """Copies the modules that guests need, uncompressed, into a kernel."""
    files = {path.name.split(".")[0].replace("-", "_"): path
             for path in installed.rglob("*.ko*")}
    order: list[Path] = []

    def take(name: str) -> None:
        file = files.pop(name.replace("-", "_"), None)
        if not file:
            return
        relative, data = file.relative_to(installed), file.read_bytes()
        if file.suffix == ".xz":
            relative, data = relative.with_suffix(""), lzma.decompress(data)
        depends = re.search(rb"\0depends=([^\0]*)", data)
        for needed in depends[1].decode().split(",") if depends else ():
            take(needed)
        target = home / "modules" / relative
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(data)
        order.append(relative)

    for name in BOOT_MODULES:
        take(name)
    (home / "boot-modules").write_text("".join(f"{m}\n" for m in order))
    for name in (*RDMA_MODULES, *extra):
        take(name)
    for index in ("order", "builtin", "builtin.modinfo"):
        shutil.copy(installed / f"modules.{index}", home / "modules")


def fill_packaged(name: str, release: str, home: Path,
                  extra: tuple[str, ...], arch: str) -> None:
    package = f"linux-image-{release}:{arch}"
    # Newer kernels come in several packages, all named for the release.
    parts = [f"{needed}:{arch}"
             for needed in debian.dependencies(package, SUITES[name])
             if needed.endswith(release)]
    unpacked = home / "unpacked"
    debian.unpack([package, *parts], SUITES[name], unpacked)
    installed = unpacked / "usr/lib/modules" / release
    shutil.copy(next(path for path in (unpacked / f"boot/vmlinuz-{release}",
                                       installed / "vmlinuz")
                     if path.exists()), home / "vmlinuz")
    select_modules(installed, home, extra)
    cache.remove(unpacked)


def fill_debug(home: Path) -> None:
    tree = home / "source"
    unpack_source(DEBUG_BASE, tree)
    toolbox.make([f"KCONFIG_ALLCONFIG={DEBUG_CONFIG}", "allnoconfig"],
                 "configuring the debug kernel", tree)
    chosen = (tree / ".config").read_text().splitlines()
    lost = [line for line in DEBUG_CONFIG.read_text().splitlines()
            if line.startswith("CONFIG_") and line not in chosen]
    if lost:
        raise LabError(f"the debug kernel does not take {', '.join(lost)}")

    # BTF for the whole kernel would be slow to build, and one module needs it.
    toolbox.make(["bzImage", "modules", f"CFLAGS_{HNAE3.stem}.o=-g"],
                 "building the debug kernel", tree)
    # By default, pahole leaves out the functions that have a cold part.
    toolbox.check(["env", "LLVM_OBJCOPY=objcopy", "pahole", "-J",
                   "--btf_gen_optimized", tree / HNAE3], "making BTF")
    toolbox.make(["modules_install", f"MODLIB={tree}/installed",
                  "DEPMOD=true"], "installing the debug kernel", tree)
    toolbox.make(["run-command", "KBUILD_RUN_COMMAND=scripts/package/"
                  f"install-extmod-build {home}/headers"],
                 "installing the debug kernel's headers", tree)
    shutil.copy(tree / ".config", home / "headers")
    shutil.copy(tree / "arch/x86/boot/bzImage", home / "vmlinuz")
    (tree / "installed/build").unlink()
    built = (path.stem for path in (tree / "installed").rglob("*.ko"))
    select_modules(tree / "installed", home, tuple(built))
    cache.remove(tree)


def kernel(name: str, extra: tuple[str, ...] = (),
           arch: str = "amd64") -> Kernel:
    """Returns a kernel with extra modules; the debug one has all of its."""
    modules = (BOOT_MODULES, RDMA_MODULES)
    if name == "debug":
        toolbox.tree()
        home = cache.entry(
            "kernel-debug", (DEBUG_CONFIG.read_text(), HNAE3, modules),
            "building the debug kernel (once; about 30 CPU minutes)",
            fill_debug)
        release = home / "headers/include/config/kernel.release"
        found = Headers(release.read_text().strip(), home / "headers")
    else:
        found = headers(name, arch)
        home = cache.entry(
            f"kernel-{name}", (found.release, modules, *extra),
            f"fetching kernel {found.release}",
            lambda path: fill_packaged(name, found.release, path, extra, arch))
    if (home / "modules/kernel" / HNAE3).exists():
        # The hns driver is built from its BTF, and the kernel is not installed.
        found = replace(found, make_flags=(
            *found.make_flags, f"KMODULES={home}/modules",
            f"KIMAGE={home}/vmlinuz"))
    boot = (home / "boot-modules").read_text().split()
    return Kernel(found, home / "vmlinuz", home / "modules",
                  tuple(home / "modules" / module for module in boot), arch)
