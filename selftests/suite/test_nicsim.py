# SPDX-License-Identifier: GPL-2.0
"""nicsim without a guest, under ASan and UBSan."""
import contextlib
import json
import re
import socket
import struct
import subprocess

from ..lab import build, process, toolbox
from ..lab.cache import CHECKOUT
from .support import COMMAND_SECONDS, LabTest

# Where the model sees its folder: a socket's path must be short.
INSIDE = "/run/nicsim"

REGION_READ, REGION_WRITE = 9, 10
REGISTERS, CONFIG = 0, 7
VERSION_REGISTER, INTR_MASK_REGISTER = 0x00, 0x4c


class UnitTests(LabTest):
    def test_all_pass(self):
        program = build.nicsim(sanitize=True, unit_tests=True)
        status, tap = process.capture(toolbox.command([program]))
        self.assertEqual(status, 0, re.sub(r"(?m)^ok .*\n", "", tap))

        sources = (CHECKOUT / "selftests/nicsim/tests").glob("*.c")
        written = sum(each.read_text().count("\nTEST(") for each in sources)
        self.assertEqual(tap.count("\nok "), written)


class Client:
    """One of the model's sockets."""

    def __init__(self, path):
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(COMMAND_SECONDS)
        with contextlib.chdir(path.parent):
            self.socket.connect(path.name)
        self.replies = self.socket.makefile("rb")

    def close(self):
        self.replies.close()
        self.socket.close()

    def ask(self, line):
        self.socket.sendall(line + b"\n")
        return self.replies.readline().decode().rstrip("\n")

    def access(self, command, region, offset, data=b""):
        body = struct.pack("=QII", offset, region, 4) + data
        self.socket.sendall(
            struct.pack("=HHIII", 0, command, 16 + len(body), 0, 0) + body)
        size, _, error = struct.unpack("=4xIII", self.replies.read(16))
        assert not error
        return self.replies.read(size - 16)[16:]

    def read(self, region, offset):
        return struct.unpack("<I", self.access(REGION_READ, region, offset))[0]

    def write(self, region, offset, value):
        self.access(REGION_WRITE, region, offset, struct.pack("<I", value))


class Program(LabTest):
    def setUp(self):
        self.folder = self.scratch()

    def command(self, arguments, wrapper=()):
        return toolbox.command(
            [*wrapper, build.nicsim(sanitize=True), *arguments.split()],
            {INSIDE: self.folder})

    def start(self, arguments="", wrapper=()):
        self.model = self.enterContext(process.spawn(
            self.command(f"--nic efa --hosts 2 --dir {INSIDE} "
                         f"--trace {INSIDE}/trace {arguments}", wrapper),
            stdin=subprocess.PIPE, stdout=subprocess.PIPE,
            stderr=subprocess.PIPE))
        self.assertEqual(self.model.stdout.readline(), b"ready\n")

    def finish(self):
        errors = self.model.communicate(timeout=COMMAND_SECONDS)[1]
        return self.model.returncode, errors.decode()

    def connect(self, name):
        return self.enterContext(
            contextlib.closing(Client(self.folder / f"{name}.sock")))

    def trace(self):
        with open(self.folder / "trace", encoding="utf-8") as records:
            return [json.loads(record) for record in records]

    def test_usage_errors_list_what_is_valid(self):
        valid = f"--nic efa --hosts 1 --dir {INSIDE}"
        for arguments, hint in (
                ("", "usage:"),
                (f"{valid} --bogus", "usage:"),
                (f"{valid} extra", "usage:"),
                (f"{valid} --nic e1000", "valid NICs: efa"),
                (f"{valid} --hosts 0", "1 to 32"),
                (f"{valid} --dir /missing", "No such file"),
                (f"{valid} --trace /missing/trace", "No such file"),
                (f"{valid} --set scc-done-after=1", "fw-latency-us"),
                (f"{valid} --set no-cap=wings", "unsolicited-write-recv"),
                (f"{valid} --set fw-latency-us=-1", "0 to"),
                (f"{valid} --set page-budget", "0 to"),
                (f"{valid} --set pci-id=efa5", "efa0 efa1 efa2 efa3 efa4"),
                (f"{valid} --set fail-command=reg_mr@0", "destroy_eq"),
                (f"{valid} --set fail-command=reg_mr:256", "[:STATUS]"),
                (f"{valid} --set drop-command=reg_mr:1", "NAME[@N] with"),
                (f"{valid} --set async-event=fatal", "while a guest runs")):
            with self.subTest(arguments):
                status, output = process.capture(self.command(arguments))
                self.assertEqual((status, output.count("\n")), (2, 1), output)
                self.assertIn(hint, output)
                self.assertEqual(list(self.folder.iterdir()), [])

    def test_settings_reach_every_host(self):
        self.start("--set pci-id=efa4 --set api-version=0.2")
        for name in "nic0", "nic1":
            nic = self.connect(name)
            self.assertEqual(nic.read(CONFIG, 0), 0xefa41d0f)
            self.assertEqual(nic.read(REGISTERS, VERSION_REGISTER), 2)
        self.assertEqual(self.finish(), (0, ""))
        self.assertEqual(list(self.folder.glob("*.sock")), [])

    def test_sigterm_ends_it_cleanly(self):
        # Its input never ends, and it is signalled when ours does.
        script = (f'mkfifo {INSIDE}/input; "$@" <>{INSIDE}/input & '
                  "read -r _; kill -TERM $!; wait $!")
        self.start(wrapper=["sh", "-c", script, "-"])
        self.assertEqual(self.finish(), (0, ""))

    def test_violation_is_reported_at_once_and_fails_the_run(self):
        self.start()
        self.connect("nic1").write(REGISTERS, VERSION_REGISTER, 5)
        cause = "write to register 0, which is not writable"
        self.assertEqual(self.model.stderr.readline().decode(),
                         f"violation: host 1: {cause}\n")
        self.assertEqual(self.trace(), [
            {"host": 1, "event": "reg-write", "name": "unknown", "offset": 0,
             "value": 5},
            {"host": 1, "event": "violation", "cause": cause}])
        self.assertEqual(self.finish(), (1, ""))

    def test_marks_are_flushed_as_valid_json(self):
        self.start()
        control = self.connect("control0")
        self.assertEqual(control.ask('mark  "é"\t\\'.encode() + b"\xff"), "ok")
        self.assertEqual(self.trace(), [{"mark": ' "é"\t\\\ufffd'}])

    def test_a_tally_counts_one_hosts_register_accesses(self):
        self.start()
        nic = self.connect("nic0")
        for _ in range(3):
            nic.read(REGISTERS, VERSION_REGISTER)
        for host in range(2):
            self.assertEqual(self.connect(f"control{host}").ask(b"tally now"),
                             "ok")
        tally = {"event": "tally", "text": "now", "writes": 0}
        self.assertEqual(self.trace(), [{"host": 0, "reads": 3, **tally},
                                        {"host": 1, "reads": 0, **tally}])

    def test_bad_requests_change_nothing(self):
        self.start()
        control = self.connect("control0")
        for request, hint in ((b"", "valid requests"),
                              (b"unloaded twice", "valid requests"),
                              (b"mark a\0b", "is text"),
                              (b"mark " + b"x" * 100_000, "at most 4096"),
                              (b"set colour=red", "valid keys"),
                              (b"set pci-id=efa0", "at the start")):
            self.assertRegex(control.ask(request), f"^error .*{hint}")
        self.assertEqual(control.ask(b"unloaded"), "ok")
        self.assertEqual((self.finish(), self.trace()), ((0, ""), []))

    def test_hosts_are_independent_and_may_reconnect(self):
        self.start()
        leaving, staying = self.connect("nic0"), self.connect("nic1")
        self.assertEqual(self.connect("control0").ask(b"set api-version=0.1"),
                         "ok")
        leaving.socket.sendall(b"half")
        leaving.close()
        self.assertEqual(
            self.connect("nic0").read(REGISTERS, VERSION_REGISTER), 1)
        self.assertEqual(staying.read(REGISTERS, VERSION_REGISTER), 3)
        self.assertEqual(self.finish(), (0, ""))

    def test_lost_trace_fails_the_run(self):
        self.start("--trace /dev/full")
        self.connect("nic0").write(REGISTERS, INTR_MASK_REGISTER, 0)
        status, errors = self.finish()
        self.assertEqual(status, 1)
        self.assertIn("could not be written", errors)

    def test_manual_has_every_setting_and_capability(self):
        manual = (CHECKOUT / "docs/models.md").read_text()
        self.start()
        control = self.connect("control0")
        for request in b"set", b"set cap":
            names = control.ask(request).rpartition(": ")[2].split()
            self.assertGreater(len(names), 10)
            for name in names:
                self.assertRegex(manual, f"`{name}[`=]")
