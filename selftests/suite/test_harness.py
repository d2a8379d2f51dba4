# SPDX-License-Identifier: GPL-2.0
"""The kselftests' harness, runner and KTAP reader must notice failures."""
import shutil

from ..lab import process, toolbox
from ..lab.cache import CHECKOUT
from . import ktap
from .kselftests import programs
from .support import LabTest

ASSERTIONS = ("true", "eq", "ne", "ge", "ok", "errno", "created", "refused",
              "pattern", "filled")


class Harness(LabTest):
    def setUp(self):
        self.folder = self.scratch()
        shutil.copy(programs() / "run_kselftests.sh", self.folder)
        (self.folder / "kselftest-list.txt").write_text("x/sample\n")
        (self.folder / "x").mkdir()
        status, output = self.call(
            "cc", "-Wall", "-Wextra", "-Werror", f"-I{CHECKOUT}/selftests",
            "-o", "x/sample", CHECKOUT / "selftests/suite/harness_sample.c",
            programs() / "obj/libselftests.a", "-libverbs")
        self.assertEqual(status, 0, output)

    def call(self, *argv):
        return process.capture(toolbox.command(
            argv, {str(self.folder): self.folder}, self.folder))

    def test_each_bad_ending_is_one_failure(self):
        status, output = self.call("env", "TEST_TIMEOUT=3",
                                   "./run_kselftests.sh")
        outcome = ktap.parse(output)
        self.assertEqual(status, 1)
        self.assertEqual(outcome.passed, {"x/sample:passes"})
        self.assertEqual(outcome.skipped, {"x/sample:skips"})

        crash, hang, undo, *failed, summary = outcome.failures
        self.assertRegex(crash,
                         r"(?s)crashes.*Segmentation.*undo second.*undo first")
        self.assertRegex(hang, r"(?s)hangs.*waited for nothing.*number 7")
        self.assertRegex(undo, r"(?s)cannot_undo.*could not restore")
        self.assertEqual([failure.split()[0] for failure in failed],
                         [f"x/sample:fails.{name}" for name in ASSERTIONS])
        self.assertEqual(summary, "x/sample failed")

    def test_selection_and_incomplete_output(self):
        status, output = self.call("./run_kselftests.sh", "x/sample:passes",
                                   "x/sample:skips")
        self.assertEqual((status, ktap.parse(output).failures), (0, []))
        self.assertIn("\nok 2 x/sample:skips # SKIP", output)

        lines = output.splitlines()
        for index, line in enumerate(lines):
            if line.lstrip().startswith(("ok", "1..")):
                cut = "\n".join(lines[:index] + lines[index + 1:])
                self.assertTrue(ktap.parse(cut).failures, line)

        self.assertEqual(self.call("./run_kselftests.sh", "x/sample:no")[0], 1)
        self.assertEqual(self.call("./run_kselftests.sh", "y")[0], 2)
