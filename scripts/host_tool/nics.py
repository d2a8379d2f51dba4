# SPDX-License-Identifier: GPL-2.0
"""Finds the host's RDMA NICs in sysfs."""
from dataclasses import dataclass
from pathlib import Path

from .host import ask, children, read

RDMA_DEVICES = Path("/sys/class/infiniband")
PCI_DEVICES = Path("/sys/bus/pci/devices")

MODULES = {"efa": "efa", "mlx5": "mlx5_ib", "hns": "hns-roce-hw-v2"}

# As in the drivers' own tables. mlx5_ib takes whatever mlx5_core does.
MELLANOX = "0x15b3"
PCI_IDS = {
    "efa": ("0x1d0f", {"0xefa0", "0xefa1", "0xefa2", "0xefa3", "0xefa4"}),
    "hns": ("0x19e5", {"0xa222", "0xa223", "0xa224", "0xa225", "0xa226",
                       "0xa228", "0xa22f"}),
}


@dataclass(frozen=True)
class Nic:
    # Our driver for it, if we have one.
    family: str | None
    # Its folders in sysfs. It has no RDMA device until a driver makes one.
    pci: Path | None
    rdma: Path | None

    @property
    def ports(self) -> list[Path]:
        return children(self.rdma / "ports") if self.rdma else []


def family_of(pci: Path) -> str | None:
    if (pci / "driver").resolve().name == "mlx5_core" or (
            read(pci / "vendor") == MELLANOX and "mlx5_core" in
            ask("modprobe", "-R", read(pci / "modalias")).stdout.split()):
        return "mlx5"
    for family, (vendor, devices) in PCI_IDS.items():
        if read(pci / "vendor") == vendor and read(pci / "device") in devices:
            return family
    return None


def function_of(rdma: Path) -> Path | None:
    """Returns the PCI function; a subfunction's is one level further up."""
    device = (rdma / "device").resolve()
    return next((path for path in (device, device.parent)
                 if (PCI_DEVICES / path.name).exists()), None)


def find() -> list[Nic]:
    nics = []
    for rdma in children(RDMA_DEVICES):
        # Software devices such as rxe name the netdev that they run on.
        pci = None if (rdma / "parent").exists() else function_of(rdma)
        nics.append(Nic(family_of(pci) if pci else None, pci, rdma))
    driven = {nic.pci for nic in nics}
    for pci in map(Path.resolve, children(PCI_DEVICES)):
        if pci not in driven and (family := family_of(pci)):
            nics.append(Nic(family, pci, None))
    return nics
