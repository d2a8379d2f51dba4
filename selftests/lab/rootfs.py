# SPDX-License-Identifier: GPL-2.0
"""The guests' user space."""
from pathlib import Path

from . import cache, debian, toolbox

PACKAGES = (
    "ibverbs-providers", "ibverbs-utils", "rdmacm-utils", "rdma-core",
    "python3-pyverbs", "perftest", "libfabric-bin", "ucx-utils",
    "openmpi-bin", "opensm", "infiniband-diags", "nvme-cli",
    "iproute2", "iputils-ping", "kmod", "mount", "pciutils", "procps",
    "strace",
)

OLD_RDMA_CORE = ("libibverbs1", "libibverbs-dev", "ibverbs-providers")


def image() -> Path:
    """Returns the read-only root image that all guests share."""
    def fill(path: Path) -> None:
        system = path / "system"
        debian.unpack_system(PACKAGES, debian.STABLE, system)
        toolbox.finish_system(system)
        toolbox.check(["mkfs.erofs", "--quiet", "--all-root", "-x-1",
                       "-b4096", path / "root.erofs", system])
        cache.remove(system)

    toolbox.tree()
    return cache.entry("rootfs", PACKAGES, "setting up the guests' root",
                       fill) / "root.erofs"


def old_rdma_core() -> Path:
    """Returns a prefix that holds oldstable's libibverbs and providers."""
    return cache.entry(
        "rdma-core", (OLD_RDMA_CORE, debian.OLDSTABLE),
        f"fetching {debian.OLDSTABLE}'s rdma-core",
        lambda path: debian.unpack(OLD_RDMA_CORE, debian.OLDSTABLE, path))
