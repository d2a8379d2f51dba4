# SPDX-License-Identifier: GPL-2.0
"""Runs the programs in stress/ and faults/, which take long or disturb much."""
import json
import os
import re
from collections.abc import Callable, Sequence, Set
from typing import Any

from ..lab import nics, process
from ..lab.options import Options
from . import ktap
from .kselftests import programs
from .support import LabTest

# Only turns a hang into a failure.
RUN_SECONDS = 4 * 3600

FIGURES = re.compile(r"(?m)^ *# ((?:fault points|cycles|operations|it took)"
                     r".*)\n *ok \d+ (\S+)")


class StressTest(LabTest):
    def guest(self, nic: str, kernel: str, script: str,
              settings: Sequence[str] = (), **options: Any) -> str:
        """Runs a script beside the programs, and returns its output."""
        arch = nics.guest_arch(Options(nic, kernel))
        # On amd64, libhns crashes when it writes a direct WQE.
        if (nic, arch) == ("hns09", "amd64"):
            settings = [*settings, "no-cap=direct-wqe"]
        options = {"share": programs(arch=arch), "cpus": 2, **options}
        seed = int(os.environ.get("TEST_SEED", "1"))
        result = self.try_lab(
            f"export TEST_TIMEOUT={RUN_SECONDS // 4} TEST_SEED={seed}\n"
            f"{script}", nic=nic, kernel=kernel, settings=settings,
            timeout=RUN_SECONDS, **options)
        for figures, case in FIGURES.findall(result.output()):
            process.say(f"{nic} on {kernel}, {case}: {figures}")
        if result.problems:
            self.fail(result.report())
        return result.output()

    def check(self, nic: str, kernel: str, names: Sequence[str],
              skips: Set[str] = frozenset(), environment: str = "",
              epilogue: str = "", **options: Any) -> str:
        """Every case must pass, but for exactly those named in skips."""
        output = self.guest(
            nic, kernel, f"{environment} ./run_kselftests.sh "
            f"{' '.join(names)}\n{epilogue}", **options)
        outcome = ktap.parse(output)
        self.assertEqual(outcome.failures, [])
        self.assertEqual(outcome.skipped, skips)
        return output

    def traced(self, run: Callable[..., str], *arguments: Any,
               **options: Any) -> list[dict[str, Any]]:
        trace = self.scratch() / "trace"
        run(*arguments, trace=trace, **options)
        with open(trace) as lines:
            return [json.loads(line) for line in lines]
