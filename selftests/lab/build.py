# SPDX-License-Identifier: GPL-2.0
"""Builds the checkout's programs and modules in the cache."""
import os
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from . import arm64, cache, kernels, toolbox
from .cache import CHECKOUT
from .kernels import Headers, Kernel
from .nics import Nic
from .process import Argv, progress, say

# What an operator needs to build the modules.
DRIVER_PARTS = ("Makefile", "Kbuild", "dkms.conf", "drivers", "include",
                "scripts/install.mk", "scripts/dkms")
SOURCE_NAMES = ("*.[ch]", "*.sh", "*.py", "*.list", "Kbuild", "Makefile",
                "dkms.conf", "*.mk", "scripts/dkms/*")
GENERATED_NAMES = ("*.mod.c", "probed.h", "hnae3.h")


def program(folder: str, arguments: Argv = (), variant: str = "",
            arch: str = "amd64") -> Path:
    """Runs a folder's Makefile and returns where its output went."""
    if arch == "arm64":
        arguments = [*arm64.make_variables(), *arguments]
        variant += "-arm64"
    with cache.build_dir(Path(folder).name + variant) as output:
        if not any(output.glob("[!.]*")):
            say(f"building {folder}")
        toolbox.make(["-C", CHECKOUT / folder, f"O={output}", *arguments],
                     f"building {folder}")
    return output


def nicsim(sanitize: bool = False, unit_tests: bool = False) -> Path:
    output = program("selftests/nicsim", [
        f"MLX5_IFC={kernels.mlx5_layouts()}", f"SANITIZE={int(sanitize)}",
        "unit" if unit_tests else "all"], "-sanitized" if sanitize else "")
    return output / ("unit-tests" if unit_tests else "nicsim")


def driver_sources() -> Iterator[Path]:
    """Yields the sources, but not what a build in the checkout has left."""
    for part in DRIVER_PARTS:
        for path in (CHECKOUT / part, *sorted((CHECKOUT / part).rglob("*"))):
            if (any(map(path.match, SOURCE_NAMES)) and
                    not any(map(path.match, GENERATED_NAMES))):
                yield path.relative_to(CHECKOUT)


def copy_driver(into: Path) -> bool:
    """Brings a copy of the sources up to date; tells if anything changed."""
    sources, changed = list(driver_sources()), False
    listing = into / ".sources"
    before = listing.read_text().split() if listing.exists() else None
    if before is None or set(map(Path, before)) - set(sources):
        cache.remove(into)
    for source in sources:
        copy, text = into / source, (CHECKOUT / source).read_bytes()
        if not copy.exists() or copy.read_bytes() != text:
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / source, copy)
            changed = True
    listing.write_text("".join(f"{source}\n" for source in sources))
    return changed


def verbena_modules(headers: Headers, family: str = "") -> Path:
    """Builds one driver for a kernel, or all, and returns their tree."""
    # Only the debug kernel has gcov; the others ignore the variable.
    arguments = [f"KDIR={headers.path}", *headers.make_flags, "GCOV_PROFILE=y",
                 f"DRIVERS={family}"]
    name = f"verbena-{headers.release}-{cache.digest(headers)}"
    with cache.build_dir(name) as home:
        tree, built = home / "tree", home / f"built-{family}"
        if copy_driver(tree):
            for stamp in (*home.glob("built-*"), *home.glob("log")):
                stamp.unlink()
        if not built.exists() and not (home / "built-").exists():
            with progress(f"building the modules for {headers.release}"):
                output = toolbox.make(arguments, "building the modules", tree)
            with open(home / "log", "a") as log:
                log.write(output)
            built.touch()
    return tree


def intree_module(nic: Nic, name: str, headers: Headers) -> Path:
    """Builds a kernel's own driver, which Debian leaves out."""
    source = kernels.source(name) / nic.intree_folder

    def fill(path: Path) -> None:
        shutil.copytree(source, path, dirs_exist_ok=True)
        toolbox.make(["-C", headers.path, f"M={path}", "modules",
                      f"{nic.intree_option}=m"], "building the in-tree driver")

    return cache.entry(f"intree-{nic.module}-{name}", (source, headers),
                       f"building the in-tree {nic.module} for {name}", fill)


def module_tree(kernel: Kernel, extra: Iterable[Path], prefix: Path,
                subfolder: str = "updates") -> Path:
    """Makes PREFIX/lib/modules, with the kernel's modules and some more."""
    release = kernel.headers.release
    tree = prefix / "lib/modules" / release
    shutil.copytree(kernel.modules, tree, copy_function=os.link)
    (tree / subfolder).mkdir(exist_ok=True)
    copies = [shutil.copy(module, tree / subfolder) for module in extra]
    strip = f"{kernels.TOOL_PREFIXES[kernel.arch]}strip"
    toolbox.check(["sh", "-ec", 'base=$1 release=$2; shift 2; '
                   f'[ $# = 0 ] || {strip} --strip-debug "$@"; '
                   'depmod -b "$base" "$release"',
                   "-", prefix, release, *copies], "depmod")
    return tree.parent


def initramfs(kernel: Kernel) -> Path:
    init = Path(__file__).with_name("initramfs-init")

    def fill(path: Path) -> None:
        files = path / "files"
        (files / "modules").mkdir(parents=True)
        shutil.copy(init, files / "init")
        shutil.copy(arm64.busybox() if kernel.arch == "arm64" else
                    toolbox.tree() / "usr/bin/busybox", files)
        for number, module in enumerate(kernel.initramfs_modules):
            shutil.copy(module, files / f"modules/{number:02}-{module.name}")
        toolbox.check(["sh", "-c", "find . | cpio -o -H newc -R 0:0 >../cpio"],
                      "cpio", cwd=files)
        cache.remove(files)

    return cache.entry("initramfs", (kernel.image, init.read_text()),
                       "making an initramfs", fill) / "cpio"
