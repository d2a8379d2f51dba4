# SPDX-License-Identifier: GPL-2.0
"""A Debian installation with real apt, DKMS, udev and kernel packages.

It is a folder, so it can be booted any number of times, and between boots be
worked on in the sandbox. All machines compile through one ccache, so a guest
need not emulate a compiler for what the sandbox has built before.
"""
import shutil
from pathlib import Path
from typing import Any

from . import cache, debian, kernels, nics, process, toolbox

FIRST_KERNEL, SECOND_KERNEL = KERNELS = ("6.1", "6.12")

PACKAGES = ("apt", "ccache", "dkms", "git", "ibverbs-providers",
            "ibverbs-utils", "initramfs-tools", "iproute2", "gcc", "libc6-dev",
            "libibverbs-dev", "mount", "openssl", "python3", "rdmacm-utils",
            "udev", "xz-utils", "zstd")
# These are left for apt to install, from /srv/kernels/NAME.
KERNEL_PACKAGES = ("linux-image-", "linux-headers-", "linux-kbuild-",
                   "linux-compiler-")

INIT = Path(__file__).with_name("machine-init")
WRITABLE = ("boot", "run", "srv", "var")

COMPILED = "var/cache/ccache"
SEARCH_PATH = "/usr/lib/ccache:/usr/local/bin:/usr/sbin:/usr/bin"

FILES = {
    "etc/apt/apt.conf.d/lab": 'APT::Sandbox::User "root";\n'
                              'APT::Get::Assume-Yes "true";\n'
                              f'Dpkg::Path "{SEARCH_PATH}";\n'
                              'Dpkg::Use-Pty "false";\n',
    "etc/ccache.conf": f"cache_dir = /{COMPILED}\nmax_size = 1G\n"
                       "sloppiness = include_file_ctime, include_file_mtime\n",
    "etc/initramfs-tools/modules": "virtio_pci\n9pnet_virtio\n9p\n",
    "etc/initramfs-tools/conf.d/lab": (
        "MODULES=list\nCOMPRESSLEVEL=1\nRESUME=none\nreadonly=n\n"
        "ROOT=share\nROOTFSTYPE=9p\nROOTFLAGS="
        "'-o trans=virtio,version=9p2000.L,msize=512000,cache=loose'\n"),
    "etc/kernel-img.conf": "do_symlinks = no\n",
    # The agent looks for eth0.
    "etc/udev/rules.d/80-net-setup-link.rules": "",
}


def kernel(name: str) -> kernels.Kernel:
    return kernels.kernel(name, nics.find("mlx5").packaged_modules)


def release(name: str) -> str:
    return kernels.headers(name).release


def dpkg_settings() -> str:
    """Leaves out the modules that guests do not use, to keep depmod quick."""
    lines = ["force-unsafe-io", "path-exclude=*/modules/*/kernel/*.ko*"]
    lines += sorted({f"path-include=*/{module.name}*" for name in KERNELS
                     for module in kernel(name).modules.rglob("*.ko")})
    return "".join(f"{line}\n" for line in lines)


def register(archives: list[Path], root: Path) -> None:
    """Tells dpkg that packages are installed, although only unpacked."""
    database = root / "var/lib/dpkg"
    (database / "info/format").write_text("1\n")
    with open(database / "status", "w") as status:
        for archive in archives:
            control = process.check(["dpkg-deb", "--field", archive])
            status.write(f"{control}Status: install ok installed\n\n")
            name = archive.name.split("_")[0]
            if "\nMulti-Arch: same" in control:
                name += ":amd64"
            (database / f"info/{name}.list").touch()


def fill(home: Path) -> None:
    root, downloads = home / "root", home / "downloads"
    wanted = [f"linux-{part}-{release(name)}" for name in KERNELS
              for part in ("image", "headers")]
    debian.download([*debian.ESSENTIAL, *PACKAGES, *wanted], debian.STABLE,
                    downloads, with_dependencies=True)
    for archive in downloads.glob("linux-*.deb"):
        if archive.name.startswith(KERNEL_PACKAGES):
            series = ".".join(archive.name.split("_")[1].split(".")[:2])
            (root / "srv/kernels" / series).mkdir(parents=True, exist_ok=True)
            archive.rename(root / "srv/kernels" / series / archive.name)
    archives = list(downloads.glob("*.deb"))
    debian.extract_all(archives, root)
    debian.make_runnable(root)
    register(archives, root)
    cache.remove(downloads)

    for name, text in {**FILES,
                       "etc/dpkg/dpkg.cfg.d/lab": dpkg_settings()}.items():
        (root / name).write_text(text)
    for name in ("opt/lab", "srv", "usr/lib/ccache", "usr/lib/modules",
                 "usr/local/bin", COMPILED):
        (root / name).mkdir(parents=True, exist_ok=True)
    for compiler in root.glob("usr/bin/*gcc-[0-9]*"):
        (root / "usr/lib/ccache" / compiler.name).symlink_to("/usr/bin/ccache")
    shutil.copy(INIT, root / "usr/sbin/init")
    toolbox.finish_system(root)
    Machine(root).check(f"apt-get install /srv/kernels/{FIRST_KERNEL}/*.deb")


def compiled() -> Path:
    folder = cache.root() / "ccache"
    folder.mkdir(exist_ok=True)
    return folder


def bash(script: str) -> list[str]:
    return ["env", f"PATH={SEARCH_PATH}", "bash", "-euo", "pipefail", "-c",
            script]


class Machine:
    def __init__(self, root: Path) -> None:
        self.root = root

    @classmethod
    def fresh(cls, folder: Path) -> "Machine":
        """Returns one that has FIRST_KERNEL and its headers."""
        recipe = (PACKAGES, FILES, INIT.read_text(), dpkg_settings(),
                  list(map(release, KERNELS)))
        template = cache.entry("machine", recipe,
                               "installing Debian for a machine", fill) / "root"
        root = folder / "root"
        # Hard links serve where files are only ever replaced.
        process.check(["cp", "-al", template, root])
        for changing in "etc", "var", "boot", "usr/lib/modules":
            cache.remove(root / changing)
            process.check(["cp", "-a", template / changing, root / changing])
        return cls(root)

    def run(self, script: str) -> tuple[int, str]:
        """Runs bash in the sandbox; returns its status and all that it said."""
        folders = {f"/{name}": self.root / name for name in WRITABLE}
        return process.capture(toolbox.sandbox(
            self.root, bash(script), {**folders, f"/{COMPILED}": compiled()},
            Path("/srv"), writable=True))

    def check(self, script: str) -> str:
        status, said = self.run(script)
        if status:
            raise process.LabError(f"'{script}' ended with {status}:\n{said}")
        return said

    def prepare_boot(self, name: str) -> dict[str, Any]:
        """Returns the fields of Options that boot one of its kernels."""
        cache.remove(self.root / COMPILED)
        shutil.copytree(compiled(), self.root / COMPILED)
        image, initramfs = (self.root / f"boot/{part}-{release(name)}"
                            for part in ("vmlinuz", "initrd.img"))
        return dict(kernel=name, share=self.root, autoload=False,
                    installed=(image, initramfs))
