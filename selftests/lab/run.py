# SPDX-License-Identifier: GPL-2.0
"""One run: set up, boot, run the command, and judge the outcome."""
import contextlib
import os
import shlex
import shutil
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from . import arm64, build, cache, guest, kernels, nics, rootfs, streams
from .conductor import Conductor
from .guest import Boot, Guest
from .model import Model
from .options import Options
from .process import LabError, say

FAILED_RUN_DAYS = 7


@dataclass
class Result:
    # Why the run failed; empty if it did not.
    problems: list[str] = field(default_factory=list)
    statuses: dict[int, int] = field(default_factory=dict)
    # Each host's output and errors, if the run captured them.
    captured: list[bytearray] = field(default_factory=list)
    evidence: list[str] = field(default_factory=list)

    def output(self, host: int = 0) -> str:
        return self.captured[host].decode(errors="replace")

    def report(self) -> str:
        """Explains a failed run whose output was captured."""
        lines = []
        for host in range(len(self.captured)):
            lines += [f"[{host}] {line}"
                      for line in self.output(host).splitlines()[-60:]]
        return "\n".join([*lines, *self.problems, *self.evidence])

    def conclude(self) -> int:
        """Tells the user what failed, and returns an exit status."""
        for line in (*self.problems, *self.evidence):
            say(line)
        failed = [status for status in self.statuses.values() if status]
        return failed[0] if failed else int(bool(self.problems))


def new_folder() -> Path:
    runs = cache.root() / "runs"
    runs.mkdir(exist_ok=True)
    for old in runs.iterdir():
        with contextlib.suppress(FileNotFoundError):
            if time.time() - old.stat().st_mtime > FAILED_RUN_DAYS * 86400:
                shutil.rmtree(old)
    return Path(tempfile.mkdtemp(prefix=time.strftime("%m%d-%H%M%S-"),
                                 dir=runs))


def stage_modules(options: Options, kernel: kernels.Kernel,
                  files: Path) -> None:
    if options.installed:
        (files / "lib").mkdir()
        (files / "lib/modules").symlink_to("/usr/lib/modules")
        return
    if options.modules:
        shutil.copytree(options.modules, files / "lib/modules", symlinks=True)
        return
    nic = nics.find(options.nic)
    built: list[Path] = []
    if options.driver == "verbena":
        tree = build.verbena_modules(kernel.headers, nic.family)
        for folder in "core", nic.family:
            built += tree.glob(f"drivers/{folder}/*.ko")
    elif nic.intree_folder:
        built += build.intree_module(nic, options.kernel,
                                     kernel.headers).rglob("*.ko")
    build.module_tree(kernel, built, files)


def prepare(options: Options, command: Sequence[str] | None,
            folder: Path) -> Boot:
    """Provides what guests boot from, and what they see at /opt/lab."""
    nic = nics.find(options.nic)
    kernel = kernels.kernel(options.kernel, nic.packaged_modules,
                            nics.guest_arch(options))
    files = folder / "guest"
    shutil.copytree(Path(__file__).with_name("agent"), files / "bin")
    stage_modules(options, kernel, files)

    settings = {
        "module": nic.module,
        "base_module": nic.base_module,
        "siblings": " ".join(nic.siblings),
        "roce": "yes" if nic.is_roce else "",
        "driver": options.driver,
        "autoload": "yes" if options.autoload else "",
        "shared": "yes" if options.share and not options.installed else "",
        "terminal": "" if command else streams.Terminal.settings(),
        "TERM": "dumb" if command else os.environ.get("TERM", "dumb"),
    }
    (files / "settings").write_text("".join(
        f"{name}={shlex.quote(value)}\n" for name, value in settings.items()))
    if command:
        (files / "command").write_bytes(
            os.fsencode(f"exec {shlex.join(command)}\n"))
    root = arm64.root_image() if kernel.arch == "arm64" else rootfs.image()
    image, initramfs = options.installed or (kernel.image,
                                             build.initramfs(kernel))
    return Boot(image, initramfs, root, folder, kernel.arch)


def watch_output(guests: Sequence[Guest], loop: streams.Loop,
                 captured: Sequence[bytearray]) -> None:
    for each in guests:
        for name, output in ("stdout", sys.stdout), ("stderr", sys.stderr):
            loop.watch(each.ports[name], streams.lines(
                captured[each.host].extend) if captured else
                streams.echo(output.buffer, each.host, len(guests)))


def conduct(guests: Sequence[Guest], options: Options, interactive: bool,
            result: Result) -> None:
    loop = streams.Loop()
    conductor = Conductor(guests, loop)
    watch_output(guests, loop, result.captured)
    problems = []
    try:
        if interactive:
            terminal = streams.Terminal(guests, loop)
            conductor.start()
            with terminal.attached():
                conductor.wait_for_shell()
        else:
            conductor.start()
            conductor.wait_for_commands(options.timeout)
        conductor.finish()
    except LabError as error:
        problems.append(str(error))
    loop.flush()
    result.statuses = conductor.statuses()
    result.problems += [
        f"host {host}: the command ended with status {status}"
        for host, status in result.statuses.items() if status] + problems


def run(options: Options, command: Sequence[str] | None,
        capture: bool = False) -> Result:
    """Runs a command in every guest, or shells if there is none."""
    result = Result()
    if capture:
        result.captured = [bytearray() for _ in range(options.hosts)]

    folder = new_folder()
    try:
        with contextlib.ExitStack() as stack:
            # First, so that a bad setting is refused before a long set-up.
            model = Model(options, folder, stack)
            boot = prepare(options, command, folder)
            with contextlib.ExitStack() as machines:
                guests = guest.start_all(options, boot, machines)
                conduct(guests, options, command is None, result)
            result.problems += model.finish()
        for each in guests:
            if report := each.kernel_report():
                result.problems.append(
                    f"host {each.host}: the kernel reported \"{report}\"")
        if result.problems:
            result.evidence = [*(f"console log: {each.console}"
                                 for each in guests), f"trace: {model.trace}"]
    except KeyboardInterrupt:
        # What made the user give up may well be in there.
        if any(folder.glob("console*")):
            result.problems.append("interrupted")
            say(f"the console logs are in {folder}")
        raise
    finally:
        cache.remove(folder / "guest" if result.problems else folder)
    return result
