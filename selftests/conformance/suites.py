# SPDX-License-Identifier: GPL-2.0
"""The NICs that have scenarios, by the lab's names for them."""
from .efa import scenarios as efa
from .hns import scenarios as hns
from .mlx5 import scenarios as mlx5

SUITES = {suite.nic: suite
          for suite in (efa.SUITE, *mlx5.SUITES, *hns.SUITES)}
