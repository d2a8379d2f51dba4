# SPDX-License-Identifier: GPL-2.0
"""Builds the kselftests, and runs them in a guest."""
import re
from collections.abc import Sequence, Set
from pathlib import Path

from ..lab import build, rootfs
from . import ktap
from .support import LabTest


def programs(old_library: bool = False) -> Path:
    """Returns a folder to share with guests; it has run_kselftests.sh."""
    if old_library:
        return build.program(
            "selftests", [f"RDMA_CORE={rootfs.old_rdma_core()}"], "-old")
    return build.program("selftests")


class KselftestRun(LabTest):
    def check(self, subjects: Sequence[str], skips: Set[str], kernel: str,
              driver: str = "verbena", old_library: bool = False) -> None:
        """Every case must pass, but for exactly those named in skips."""
        result = self.try_lab(
            ["env", f"RDMA_DRIVER={driver}", "./run_kselftests.sh", *subjects],
            kernel=kernel, driver=driver, share=programs(old_library), cpus=2)
        outcome = ktap.parse(result.output())
        if outcome.failures or result.problems:
            self.fail("\n".join(
                [*outcome.failures, *result.problems, *result.evidence]))
        self.assertEqual(outcome.skipped, skips, "skipped against expected")

        facts = dict(outcome.facts)
        self.assertEqual(len(facts), len(outcome.facts), outcome.facts)
        self.assertEqual(facts["driver"], driver)
        release = re.findall(r"\d+", facts["library"])[2]
        self.assertEqual(release, "44" if old_library else "56")
