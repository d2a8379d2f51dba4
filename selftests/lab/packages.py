# SPDX-License-Identifier: GPL-2.0
"""Builds the Debian packages in a sandbox: make deb."""
import shutil
import sys
from pathlib import Path

from . import cache, debian, process, toolbox
from .cache import CHECKOUT
from .process import Argv

# Apart from the toolbox, so that only packaging waits for them.
TOOLS = ("debhelper", "dh-dkms", "lintian", "make", "python3")

NOT_SOURCES = (".git", "dist", "__pycache__", "*.o", "*.ko", ".*.cmd")


def command(argv: Argv, cwd: Path) -> list[str | Path]:
    def fill(path: Path) -> None:
        debian.unpack_system(TOOLS, debian.STABLE, path)
        toolbox.finish_system(path)
        # dpkg's and base-files's install scripts would have made these.
        (path / "var/lib/dpkg/status").touch()
        (path / "etc/dpkg/origins/default").symlink_to("debian")

    system = cache.entry("packaging", TOOLS, "setting up debhelper and lintian",
                         fill)
    return toolbox.sandbox(system, argv,
                           {"/var/lib/dpkg": system / "var/lib/dpkg"}, cwd)


def copy_sources(into: Path) -> Path:
    """Copies the checkout into a folder, where packages will appear too."""
    def unwanted(folder: str, names: list[str]) -> list[str]:
        return [name for name in names if Path(folder, name) == cache.root() or
                any(map(Path(name).match, NOT_SOURCES))]

    shutil.copytree(CHECKOUT, into / "verbena", symlinks=True, ignore=unwanted)
    return into / "verbena"


def build(sources: Path) -> list[Path]:
    process.check(command(["dpkg-buildpackage", "--no-sign",
                           "--no-check-builddeps"], sources),
                  "dpkg-buildpackage")
    return sorted(sources.parent.glob("*.deb"))


def main() -> int:
    output = Path(sys.argv[1])
    with cache.scratch() as folder:
        packages = build(copy_sources(folder))
        try:
            output.mkdir(parents=True, exist_ok=True)
            for package in packages:
                print(shutil.copy(package, output))
        except OSError as error:
            raise process.LabError(f"cannot write to {output}: "
                                   f"{error.strerror}")
    return 0


if __name__ == "__main__":
    sys.exit(process.run_main(main))
