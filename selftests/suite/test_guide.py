# SPDX-License-Identifier: GPL-2.0
"""The examples of docs/your-program.md work as they stand."""
import os
import re
import subprocess

from ..lab.cache import CHECKOUT
from .support import COMMAND_SECONDS, LabTest, full


def examples(language):
    page = (CHECKOUT / "docs/your-program.md").read_text()
    return "".join(re.findall(f"(?ms)^```{language}\n(.*?)^```", page))


@full
class Guide(LabTest):
    def test_from_source_to_ci(self):
        folder = self.scratch()
        (folder / "port.c").write_text(examples("c"))
        result = subprocess.run(
            ["sh", "-ec", examples("sh")], cwd=folder, text=True,
            env=os.environ | {"VERBENA": str(CHECKOUT)}, capture_output=True,
            timeout=COMMAND_SECONDS)

        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        self.assertEqual(re.findall(r"(\w+) is active", result.stdout),
                         ["efa_0", "hns_0"])
        self.assertEqual(result.stdout.count("10 iters in"), 4)
