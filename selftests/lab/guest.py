# SPDX-License-Identifier: GPL-2.0
"""One QEMU guest, and the sockets through which the lab talks to it."""
import contextlib
import json
import os
import re
import socket
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from . import arm64, toolbox
from .options import Options
from .process import LabError, spawn

# Where QEMU and the model see the run's folder: socket paths must be short.
RUN_DIR = "/run/lab"
SHARE_DIR = "/run/share"

PORTS = ("agent", "stdout", "stderr", "terminal")

KERNEL_REPORT = re.compile(
    r"^(?:\[[ \d.]+\] *)*((?:WARNING:|BUG:|Oops|UBSAN:|Kernel panic|"
    r"kernel BUG|general protection fault|Call Trace:|INFO: task .* blocked|"
    r"watchdog: BUG|rcu: INFO:|DMAR: .*fault |DMA-API: .*device driver).*)",
    re.M)

# DMA debugging in 6.12 objects to a page that is in two MRs, which is legal,
# and to nvme_rdma's own small buffers, which share cache lines.
# Only this report's own two markers go; whatever lies between them stays.
OVERLAPPING_MAPPINGS = re.compile(
    r"cacheline tracking EEXIST.*\n.*WARNING: .* add_dma_entry\+.*"
    r"((?s:.*?))Call Trace:"
    r"(?=(?:\n.*){1,30}? (?:ib_umem_get|nvme_rdma_alloc_qe)\+)")


@dataclass(frozen=True)
class Boot:
    """What all guests of a run start from."""
    kernel: Path
    initramfs: Path
    root: Path
    folder: Path
    arch: str


def address(host: int) -> str:
    return f"192.168.77.{host + 1}"


def accelerator() -> str:
    # /dev/kvm can exist and still not work, so it is never assumed.
    chosen = os.environ.get("LAB_ACCEL", "tcg")
    if chosen not in ("tcg", "kvm"):
        raise LabError(f"LAB_ACCEL is '{chosen}'; it may be tcg or kvm")
    if chosen == "kvm" and not os.access("/dev/kvm", os.R_OK | os.W_OK):
        raise LabError("LAB_ACCEL=kvm needs access to /dev/kvm")
    return chosen


class Guest:
    process: "subprocess.Popen[bytes]"

    def __init__(self, host: int, options: Options, boot: Boot) -> None:
        self.host = host
        self.options = options
        self.boot = boot
        self.cpus = options.cpus or (2 if options.debug else 1)
        self.console = boot.folder / f"console{host}.log"
        self.qemu_log = boot.folder / f"qemu{host}.log"
        self.ports: dict[str, socket.socket] = {}

    def machine_arguments(self) -> list[str]:
        debug = self.options.debug
        memory = f"{self.options.gigabytes or (2 if debug else 1)}G"
        peer = (self.host + 1) % self.options.hosts
        console, machine = "ttyS0", (
            "-M", "q35,memory-backend=ram,sata=off,smbus=off,i8042=off",
            "-accel", accelerator(), "-cpu", "max,la57=off")
        if self.boot.arch == "arm64":
            console, machine = arm64.CONSOLE, arm64.MACHINE
        cmdline = [
            f"console={console}", "loglevel=5", "panic=-1", "oops=panic",
            "no_timer_check", "mitigations=off", "cryptomgr.notests",
            "tsc=reliable", f"LAB_HOST={self.host}",
            f"LAB_ADDRESS={address(self.host)}", f"LAB_PEER={address(peer)}"]
        if debug:
            cmdline += ["intel_iommu=on", "iommu.strict=1",
                        "kasan_multi_shot"]
        return [
            "-nodefaults", "-no-user-config", "-no-reboot", "-display", "none",
            *machine,
            "-smp", str(self.cpus), "-m", memory,
            "-object", f"memory-backend-memfd,id=ram,size={memory},share=on",
            *(["-device", "intel-iommu,caching-mode=on"] if debug else []),
            "-kernel", str(self.boot.kernel),
            "-initrd", str(self.boot.initramfs), "-append", " ".join(cmdline),
            "-serial", f"file:{self.console}"]

    def storage_arguments(self) -> list[str]:
        folders = {"lab": f"{RUN_DIR}/guest,readonly=on"}
        if self.options.share:
            folders["share"] = SHARE_DIR
        arguments = ["-drive", f"file={self.boot.root},if=virtio,format=raw,"
                     "readonly=on,file.locking=off"]
        for tag, path in folders.items():
            arguments += ["-virtfs", f"local,mount_tag={tag},path={path},"
                          "security_model=none,multidevs=remap"]
        return arguments

    def network_arguments(self, cables: Sequence[int]) -> list[str]:
        """Plugs eth0 and the cables into a hub; host 0 has one per peer."""
        eth0 = f"virtio-net-pci,romfile=,mac=52:54:00:00:00:{self.host + 1:02}"
        if not cables:
            # A hub with one port would hold frames until eth0's watchdog bit.
            return ["-device", eth0]
        arguments = ["-netdev", "hubport,id=eth,hubid=0",
                     "-device", f"{eth0},netdev=eth"]
        for fd in cables:
            arguments += ["-netdev", f"socket,id=cable{fd},fd={fd}", "-netdev",
                          f"hubport,id=plug{fd},hubid=0,netdev=cable{fd}"]
        return arguments

    def nic_arguments(self) -> list[str]:
        return [
            "-device", json.dumps({
                "driver": "vfio-user-pci", "x-msg-timeout": 120_000,
                # Drivers poll for milliseconds after a register write, which
                # a model on a busy host would otherwise miss.
                "x-no-posted-writes": True,
                "socket": {"type": "unix",
                           "path": f"{RUN_DIR}/nic{self.host}.sock"}}),
            "-chardev",
            f"socket,id=model,path={RUN_DIR}/control{self.host}.sock",
            "-device", "virtserialport,chardev=model,name=model"]

    def start(self, stack: contextlib.ExitStack,
              cables: Sequence[int]) -> None:
        """Starts QEMU, which ends with the stack."""
        ends = []
        arguments = [*self.machine_arguments(), *self.storage_arguments(),
                     *self.network_arguments(cables),
                     "-device", "virtio-serial-pci,max_ports=8"]
        for name in PORTS:
            ours, theirs = socket.socketpair()
            self.ports[name] = stack.enter_context(ours)
            ends.append(theirs)
            kind = "virtconsole" if name == "terminal" else "virtserialport"
            arguments += ["-chardev", f"socket,id={name},fd={theirs.fileno()}",
                          "-device", f"{kind},chardev={name},name={name}"]

        fds = [*cables, *(end.fileno() for end in ends)]
        link = "null"
        if self.options.link and not self.host:
            fds.append(self.options.link.fileno())
            link = f"socket,fd={fds[-1]}"
        arguments += ["-chardev", f"{link},id=link",
                      "-device", "virtserialport,chardev=link,name=link"]

        mounts = {RUN_DIR: self.boot.folder}
        if self.options.share:
            mounts[SHARE_DIR] = self.options.share.resolve()
        if accelerator() == "kvm":
            mounts["/dev/kvm"] = Path("/dev/kvm")
        arguments += self.nic_arguments()
        argv = (arm64.qemu(arguments, mounts) if self.boot.arch == "arm64" else
                toolbox.command(["qemu-system-x86_64", *arguments], mounts))
        if self.cpus > 1:
            # On a busy host, a woken vCPU would otherwise preempt its waker
            # and then spin on the lock that the waker holds.
            argv = ["chrt", "--batch", "0", *argv]
        with open(self.qemu_log, "wb") as log:
            self.process = stack.enter_context(spawn(
                argv, stdout=log, stderr=log, pass_fds=fds))
        for end in ends:
            end.close()

    def console_text(self) -> str:
        if not self.console.exists():
            return ""
        return self.console.read_text(errors="replace")

    def powered_off(self) -> bool:
        return "reboot: Power down" in self.console_text()

    def kernel_report(self) -> str | None:
        """Returns the first line of the first warning or oops."""
        log = self.console_text()
        found = KERNEL_REPORT.search(OVERLAPPING_MAPPINGS.sub(r"\1", log))
        return found[1].strip() if found else None

    def last_words(self) -> str:
        """Says what QEMU printed last, other than a warning."""
        lines = self.qemu_log.read_text(errors="replace").splitlines()
        return next((f": {line}" for line in reversed(lines)
                     if "warning:" not in line), "")


def start_all(options: Options, boot: Boot,
              stack: contextlib.ExitStack) -> list[Guest]:
    guests = [Guest(host, options, boot) for host in range(options.hosts)]
    with contextlib.ExitStack() as spare:
        cables = [[spare.enter_context(end).fileno()
                   for end in socket.socketpair()] for _ in guests[1:]]
        guests[0].start(stack, [hub_end for hub_end, _ in cables])
        for guest, (_, far_end) in zip(guests[1:], cables):
            guest.start(stack, [far_end])
    return guests
