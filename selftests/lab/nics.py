# SPDX-License-Identifier: GPL-2.0
"""What the lab must know about each modelled NIC."""
from dataclasses import dataclass

from .options import Options
from .process import LabError


@dataclass(frozen=True)
class Nic:
    # Our driver's folder in drivers/.
    family: str
    module: str
    # Where the in-tree driver is built from, and the option that selects it.
    # Empty if Debian's kernels come with it.
    intree_folder: str = ""
    intree_option: str = ""
    # The distribution's PCI driver, if the RDMA driver sits on one.
    base_module: str = ""
    is_roce: bool = False
    # Where Debian's kernels have its drivers.
    arch: str = "amd64"
    # Modules that it needs, and that `module` does not depend on.
    siblings: tuple[str, ...] = ()

    @property
    def packaged_modules(self) -> tuple[str, ...]:
        """What guests need of a packaged kernel, besides the RDMA core."""
        if self.intree_folder:
            return ()
        return self.module, *self.siblings


NAMES = ("efa", "mlx5", "mlx5-ib", "hns", "hns09", "hns09-vf")

HNS = Nic("hns", "hns_roce_hw_v2", base_module="hns3", is_roce=True,
          arch="arm64", siblings=("hclge", "hclgevf", "hns3"))

MODELLED = {
    "efa": Nic("efa", "efa", "drivers/infiniband/hw/efa",
               "CONFIG_INFINIBAND_EFA"),
    "mlx5": Nic("mlx5", "mlx5_ib", base_module="mlx5_core", is_roce=True),
    "mlx5-ib": Nic("mlx5", "mlx5_ib", base_module="mlx5_core"),
    "hns": HNS,
    "hns09": HNS,
    "hns09-vf": HNS,
}


def find(name: str) -> Nic:
    if name not in MODELLED:
        raise LabError(f"there is no model of {name}; "
                       f"the lab has: {', '.join(MODELLED)}")
    return MODELLED[name]


def guest_arch(options: Options) -> str:
    """The debug kernel has every NIC's drivers, and is amd64 only."""
    return "amd64" if options.debug else find(options.nic).arch
