# SPDX-License-Identifier: GPL-2.0
"""The nicsim process that serves the NICs of one run."""
import contextlib
import subprocess
from pathlib import Path

from . import build, toolbox
from .guest import RUN_DIR
from .options import Options
from .process import LabError, spawn

EXIT_SECONDS = 60


class Model:
    def __init__(self, options: Options, folder: Path,
                 stack: contextlib.ExitStack) -> None:
        """Starts nicsim, which ends with the stack."""
        self.log = folder / "nicsim.log"
        self.trace = options.trace or folder / "trace.jsonl"
        program = build.nicsim(sanitize=options.debug)
        try:
            trace = open(self.trace, "wb")
        except OSError as error:
            raise LabError(f"cannot write {self.trace}: {error.strerror}")

        argv = [str(program), "--nic", options.nic, "--dir", RUN_DIR,
                "--hosts", str(options.hosts),
                "--trace", f"/dev/fd/{trace.fileno()}"]
        for setting in options.settings:
            argv += ["--set", setting]
        with trace, open(self.log, "wb") as log:
            self.process = stack.enter_context(spawn(
                toolbox.command(argv, {RUN_DIR: folder}), [trace.fileno()],
                stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log))
        assert self.process.stdout
        if self.process.stdout.readline() != b"ready\n":
            self.process.wait()
            raise LabError(self.log.read_text(errors="replace").strip())

    def finish(self) -> list[str]:
        """Ends the model, and returns what it has to complain about."""
        try:
            self.process.communicate(timeout=EXIT_SECONDS)
        except subprocess.TimeoutExpired:
            return [f"the model does not end; see {self.log}"]
        lines = self.log.read_text(errors="replace").splitlines()
        problems = [f"the model saw a {line}" for line in lines
                    if line.startswith("violation:")]
        if self.process.returncode and not problems:
            problems.append("the model ended with status "
                            f"{self.process.returncode}; see {self.log}")
        return problems[:10]
