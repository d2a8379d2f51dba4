# SPDX-License-Identifier: GPL-2.0
import unittest

from .. import lint


class Lint(unittest.TestCase):
    """One test for each of lint.CHECKS."""


def case(check):
    def test(self):
        if complaints := check():
            self.fail(f"\n{complaints}")
    return test


for each in lint.CHECKS:
    setattr(Lint, f"test_{each.__name__}", case(each))
