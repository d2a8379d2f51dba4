# SPDX-License-Identifier: GPL-2.0
"""Provides the scripts and programs of selftests/workloads/."""
import shutil
from pathlib import Path

from ..lab import build, cache, debian
from ..lab.cache import CHECKOUT

FOLDER = "selftests/workloads"

# Without their dependencies, which include a Fortran compiler.
MPI_PACKAGES = ("libopenmpi-dev", "libopenmpi40")


def mpi_prefix() -> Path:
    return cache.entry(
        "openmpi", MPI_PACKAGES, "fetching Open MPI's headers",
        lambda path: debian.unpack(MPI_PACKAGES, debian.STABLE, path)
    ) / "usr/lib/x86_64-linux-gnu/openmpi"


def install(share: Path) -> None:
    """The programs are for amd64; no workload of hns needs them."""
    programs = build.program(FOLDER, [f"MPI={mpi_prefix()}"])
    for file in *programs.glob("[!.]*"), *(CHECKOUT / FOLDER).glob("*.sh"):
        shutil.copy(file, share)
