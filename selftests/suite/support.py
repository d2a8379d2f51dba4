# SPDX-License-Identifier: GPL-2.0
"""What the host's tests share."""
import unittest
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

from ..lab import cache, kernels, nics, run
from ..lab.options import Options

# Only turns a hang into a failure.
COMMAND_SECONDS = 3600

Marked = TypeVar("Marked")


def full(test: Marked) -> Marked:
    """Marks a test or a class as one for `make test-all` only."""
    setattr(test, "full_only", True)
    return test


def is_full(test: unittest.TestCase) -> bool:
    method = getattr(test, test.id().rsplit(".", 1)[-1], None)
    return hasattr(test, "full_only") or hasattr(method, "full_only")


def hns_kernel(name: str) -> kernels.Kernel:
    return kernels.kernel(name, nics.HNS.packaged_modules, nics.HNS.arch)


class LabTest(unittest.TestCase):
    maxDiff = None

    def scratch(self) -> Path:
        """Returns a folder that lasts as long as the test."""
        return self.enterContext(cache.scratch())

    def try_lab(self, command: Sequence[str] | str,
                **options: Any) -> run.Result:
        """Runs a command, or a bash script, with the fields of Options."""
        if isinstance(command, str):
            command = ["bash", "-euo", "pipefail", "-c", command]
        options.setdefault("timeout", COMMAND_SECONDS)
        return run.run(Options(**options), command, capture=True)

    def lab(self, command: Sequence[str] | str, **options: Any) -> run.Result:
        """As try_lab, but the run must succeed."""
        result = self.try_lab(command, **options)
        if result.problems:
            self.fail(result.report())
        return result
