# SPDX-License-Identifier: GPL-2.0
"""Unpacks Debian packages into folders, without root or install scripts."""
import functools
import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import cache
from .process import LabError, check, jobs, progress

OLDSTABLE = "bookworm"
STABLE = "trixie"
BACKPORTS = "trixie-backports"

# What Debian's packages take for granted, and so never depend on.
ESSENTIAL = ("base-files", "base-passwd", "bash", "coreutils", "dash",
             "debianutils", "diffutils", "dpkg", "findutils", "grep", "gzip",
             "hostname", "libc-bin", "mawk", "ncurses-base", "perl-base",
             "sed", "tar", "util-linux")

# What their install scripts would link through update-alternatives.
ALTERNATIVES = {"awk": "mawk", "cc": "gcc", "which": "which.debianutils",
                "yacc": "bison"}


def install_on_host(program: str, package: str) -> None:
    """Provides a program on the host: the one step that needs root."""
    if shutil.which(program):
        return
    sudo = [] if os.geteuid() == 0 else ["sudo"]
    apt = [*sudo, "apt-get", "-qq", "-o", "DPkg::Lock::Timeout=300"]
    with progress(f"installing {package} on the host"):
        try:
            # An unrelated repository that is down must not stop us.
            subprocess.run([*apt, "update"], stdout=2)
            subprocess.run([*apt, "install", package], stdout=2, check=True)
        except (OSError, subprocess.CalledProcessError):
            raise LabError(f"{program} is missing: as root, run "
                           f"'apt-get install {package}'")


def mirror() -> str:
    """Returns the Debian mirror that the host's apt uses."""
    if chosen := os.environ.get("VERBENA_MIRROR"):
        return chosen
    uris = check(["apt-get", "indextargets", "--no-release-info",
                  "--format", "$(REPO_URI)"]).split()
    for uri in uris:
        if re.search(r"/debian(\.list)?/?$", uri):
            return uri
    raise LabError("apt knows no Debian mirror: set VERBENA_MIRROR to one")


@functools.cache
def apt_config() -> Path:
    """Sets up package lists of our own, and refreshes them once per run."""
    state = cache.root() / "apt"
    with cache.locked(state), progress("reading Debian's package lists"):
        for folder in ("lists/partial", "cache/archives/partial", "empty"):
            (state / folder).mkdir(parents=True, exist_ok=True)
        (state / "status").touch()
        uri = mirror()
        (state / "sources.list").write_text("".join(
            f"deb {uri} {suite} main\n"
            for suite in (OLDSTABLE, STABLE, BACKPORTS)))
        (state / "apt.conf").write_text(f"""
            Dir::Etc::SourceList "{state}/sources.list";
            Dir::Etc::SourceParts "{state}/empty";
            Dir::Etc::Preferences "{state}/status";
            Dir::Etc::PreferencesParts "{state}/empty";
            Dir::State "{state}";
            Dir::State::status "{state}/status";
            Dir::Cache "{state}/cache";
            Dir::Cache::pkgcache "pkgcache.bin";
            #clear APT::Architectures;
            #clear APT::Update;
            APT::Architecture "amd64";
            APT::Architectures {{ "amd64"; "arm64"; }};
            APT::Install-Recommends "false";
            APT::Sandbox::User "root";
            Acquire::Languages "none";
            Acquire::Retries "3";
            Debug::NoLocking "true";
            """.replace("            ", ""))
        check(["apt-get", "-c", state / "apt.conf", "-qq", "update",
               "--error-on=any"], "apt-get update")
    return state / "apt.conf"


def dependencies(package: str, suite: str) -> list[str]:
    """Lists what a package depends on, taking the first of alternatives."""
    record = check(["apt-cache", "-c", apt_config(), "show",
                    f"{package}/{suite}"])
    line = re.search(r"^Depends: (.*)", record, re.M)
    return [item.split()[0] for item in line[1].split(",")] if line else []


def download(packages: Iterable[str], suite: str, downloads: Path,
             with_dependencies: bool = False, arch: str = "amd64") -> None:
    (downloads / "partial").mkdir(parents=True)
    verb: Sequence[str] = ["download"]
    if with_dependencies:
        verb = ["install", "--download-only",
                "-o", f"Dir::Cache::Archives={downloads}"]
    if arch != "amd64":
        # apt's binary caches hold for one native architecture only.
        verb = [*verb, "-o", f"APT::Architecture={arch}",
                "-o", "Dir::Cache::pkgcache=",
                "-o", "Dir::Cache::srcpkgcache="]
    check(["apt-get", "-c", apt_config(), "-qq", "-t", suite, *verb,
           *packages], "downloading packages", cwd=downloads)


def extract_all(archives: Iterable[Path], into: Path) -> None:
    # Older packages ship /lib and /bin, newer ones their /usr twins.
    for name in ("bin", "lib", "lib64", "sbin"):
        if not (into / name).is_symlink():
            (into / "usr" / name).mkdir(parents=True, exist_ok=True)
            (into / name).symlink_to(f"usr/{name}")

    def extract(package: Path) -> None:
        check(["bash", "-o", "pipefail", "-c",
               'dpkg-deb --fsys-tarfile "$1" | tar -x -C "$2" '
               "--keep-directory-symlink --no-same-owner "
               "--exclude=./usr/share/man --exclude=./usr/share/locale",
               "-", package, into], f"unpacking {package.name}")

    pool = ThreadPoolExecutor(jobs())
    try:
        list(pool.map(extract, archives))
    finally:
        pool.shutdown(cancel_futures=True)


def unpack(packages: Iterable[str], suite: str, into: Path,
           with_dependencies: bool = False, arch: str = "amd64") -> None:
    downloads = into / ".downloads"
    download(packages, suite, downloads, with_dependencies, arch)
    extract_all(downloads.glob("*.deb"), into)
    shutil.rmtree(downloads)


def unpack_system(packages: Iterable[str], suite: str, into: Path,
                  arch: str = "amd64") -> None:
    """Makes a root file system in which the packages' programs run."""
    unpack([*ESSENTIAL, *packages], suite, into, with_dependencies=True,
           arch=arch)
    make_runnable(into)


def make_runnable(into: Path) -> None:
    """Adds what the essential packages' install scripts would have."""
    for name, target in ALTERNATIVES.items():
        link = into / "usr/bin" / name
        if link.with_name(target).exists() and not link.is_symlink():
            link.symlink_to(target)
    for name in ("passwd", "group"):
        shutil.copy(into / f"usr/share/base-passwd/{name}.master",
                    into / "etc" / name)
    (into / "etc/hosts").write_text("127.0.0.1 localhost\n::1 localhost\n")
