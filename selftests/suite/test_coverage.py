# SPDX-License-Identifier: GPL-2.0
"""Line coverage, from the runs that the kselftests' debug tests also judge."""
import unittest

from .. import coverage
from .support import full


@full
class Coverage(unittest.TestCase):
    def folders(self, *families):
        return coverage.by_folder(coverage.merge(coverage.debug_runs(families)))

    def test_efa(self):
        self.assertGreaterEqual(self.folders("efa")["drivers/efa/"],
                                coverage.REQUIRED_PERCENT)

    def test_mlx5(self):
        self.assertGreaterEqual(self.folders("mlx5")["drivers/mlx5/"],
                                coverage.REQUIRED_PERCENT)

    def test_hns(self):
        self.assertGreaterEqual(self.folders("hns")["drivers/hns/"],
                                coverage.REQUIRED_PERCENT)

    def test_every_folder_of_drivers(self):
        folders = self.folders(*coverage.FAMILIES)
        self.assertIn("drivers/core/", folders)
        for name, percent in folders.items():
            self.assertGreaterEqual(percent, coverage.REQUIRED_PERCENT, name)
