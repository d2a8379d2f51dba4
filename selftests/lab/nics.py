# SPDX-License-Identifier: GPL-2.0
"""What the lab must know about each modelled NIC."""
from dataclasses import dataclass

from .process import LabError


@dataclass(frozen=True)
class Nic:
    module: str
    # Where the in-tree driver is built from, and the option that selects it.
    intree_folder: str
    intree_option: str


NAMES = ("efa", "mlx5", "mlx5-ib", "hns", "hns09")

MODELLED = {
    "efa": Nic("efa", "drivers/infiniband/hw/efa", "CONFIG_INFINIBAND_EFA"),
}


def find(name: str) -> Nic:
    if name not in MODELLED:
        raise LabError(f"there is no model of {name}; "
                       f"the lab has: {', '.join(MODELLED)}")
    return MODELLED[name]
