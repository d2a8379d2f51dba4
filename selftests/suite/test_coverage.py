# SPDX-License-Identifier: GPL-2.0
import unittest

from .. import coverage
from .support import full


@full
class Coverage(unittest.TestCase):
    def test_each_folder_of_drivers_is_covered(self):
        folders = coverage.by_folder(coverage.measure())
        self.assertLessEqual({"drivers/core/", "drivers/efa/"}, set(folders))
        for name, percent in folders.items():
            self.assertGreaterEqual(percent, coverage.REQUIRED_PERCENT, name)
