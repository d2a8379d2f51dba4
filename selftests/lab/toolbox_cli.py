# SPDX-License-Identifier: GPL-2.0
"""scripts/toolbox: runs a command in the current folder."""
from collections.abc import Sequence
from pathlib import Path

from . import arm64, process, toolbox

USAGE = """\
usage: scripts/toolbox [--arm64] COMMAND [ARG...]

Runs COMMAND here with the lab's compilers and libraries, which match the
guests'. With --arm64, CC and AR name those for arm64 guests."""


def main(argv: Sequence[str]) -> int:
    is_cross = list(argv[:1]) == ["--arm64"]
    command = argv[1:] if is_cross else argv
    if not command or command[0] in ("-h", "--help"):
        print(USAGE)
        return 0 if command else 2
    if is_cross:
        command = ["env", *arm64.make_variables(), *command]

    here = Path.cwd()
    mounts = {str(path): path for path in (Path("/tmp"), Path.home(), here)
              if path.is_dir() and path != Path("/")}
    with process.spawn(toolbox.command(command, mounts, here),
                       stdin=None) as child:
        return child.wait()
