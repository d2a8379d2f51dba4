# SPDX-License-Identifier: GPL-2.0
"""scripts/lab, as its users run it."""
import json
import os
import pty
import re
import select
import signal
import subprocess
import unittest
from pathlib import Path
from unittest import mock

from ..lab import cache, guest, kernels, process, toolbox
from .support import LabTest, full

LAB = cache.CHECKOUT / "scripts/lab"
ARGUMENTS = ["two words", "", "--", "$HOME", "it's", "a\nb", "*", "é"]


def lab(*arguments, **options):
    return subprocess.run([LAB, *arguments], capture_output=True, text=True,
                          timeout=1200, **options)


def descendants(pid):
    children = [int(child) for task in Path(f"/proc/{pid}/task").iterdir()
                for child in (task / "children").read_text().split()]
    return children + [each for child in children
                       for each in descendants(child)]


def is_running(pid):
    try:
        status = Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return False
    # A process that is exiting has already let go of its memory.
    return int(status.rpartition(")")[2].split()[20]) > 0


class CommandLine(unittest.TestCase):
    def refused(self, arguments, message, **environment):
        result = lab(*arguments, env={**os.environ, **environment})
        self.assertNotEqual(result.returncode, 0)
        self.assertRegex(result.stderr, message)
        self.assertNotIn("Traceback", result.stderr)

    def test_mistakes_are_named(self):
        self.refused(["run"], "give the command after --")
        self.refused(["run", "true"], "give the command after --")
        self.refused(["shell", "--", "true"], "a shell takes no command")
        self.refused(["run", "--kernel", "5.4", "--", "true"], "6.12.*newest")
        self.refused(["run", "--hosts", "0", "--", "true"], "from 1 to 8")
        self.refused(["run", "--share", "/no/such", "--", "true"],
                     "not a folder")
        self.refused(["run", "--trace", "/no/such/file", "--", "true"],
                     "cannot write /no/such/file")
        self.refused(["run", "--", "true"], "LAB_TIMEOUT", LAB_TIMEOUT="soon")
        self.refused(["run", "--", "true"], "tcg or kvm", LAB_ACCEL="fast")

    def test_unknown_settings_are_refused_with_the_valid_ones(self):
        self.refused(["run", "--set", "colour=red", "--", "true"],
                     "colour.*no-cap.*fw-latency-us")
        self.refused(["run", "--set", "no-cap=wings", "--", "true"],
                     "wings.*rdma-write")


class Runs(LabTest):
    def test_two_hosts(self):
        share = self.scratch() / "a folder, with a comma"
        share.mkdir()
        script = """
            printf '%s\\0' "$@" >arguments$LAB_HOST
            echo "out $LAB_HOST $RDMA_DEV $RDMA_GID $(id -u) $PWD"
            echo "err $LAB_HOST" >/dev/stderr
            ping -c1 "$LAB_PEER" >/tmp/ping
            [ -z "$(ip route show default)" ]
            lab-mark "host $LAB_HOST says \\"hi\\""
            lab-set fw-latency-us=10
            ! lab-set colour=red 2>refusal$LAB_HOST
            sleep 1000 &
        """
        result = lab("run", "--hosts", "2", "--share", share, "--trace",
                     share / "trace", "--", "sh", "-ec", script, "-",
                     *ARGUMENTS)

        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertCountEqual(result.stdout.splitlines(), [
            f"out {host} efa_0 0 0 /mnt/share" for host in (0, 1)])
        trace = list(map(json.loads,
                         (share / "trace").read_text().splitlines()))
        for host in (0, 1):
            self.assertIn(f"err {host}\n", result.stderr)
            self.assertEqual((share / f"arguments{host}").read_text(),
                             "".join(f"{each}\0" for each in ARGUMENTS))
            self.assertIn("no-cap", (share / f"refusal{host}").read_text())
            mark = trace.index({"mark": f'host {host} says "hi"'})
            commands = [(index > mark, entry["name"])
                        for index, entry in enumerate(trace)
                        if "opcode" in entry and entry["host"] == host]
            self.assertIn((False, "create_eq"), commands)
            self.assertIn((True, "destroy_eq"), commands)

    def test_every_kind_of_failure_is_named_with_its_evidence(self):
        # With bus mastering off, the driver's next command is a violation.
        result = lab("run", "--", "sh", "-c", """
            echo '<4>WARNING: CPU: 0 PID: 1 at a test' >/dev/kmsg
            lab-set admin-timeout-ms=100
            function=$(lspci -Dn -d 1d0f: | cut -d' ' -f1)
            echo $function >/sys/bus/pci/drivers/efa/unbind
            echo $function >/sys/bus/pci/drivers/efa/bind
            setpci -s $function COMMAND=0:4
            ibv_devinfo
            exit 7""")

        self.assertEqual(result.returncode, 7)
        self.assertIn("host 0: the command ended with status 7", result.stderr)
        self.assertIn("the kernel reported \"WARNING: CPU: 0", result.stderr)
        self.assertRegex(result.stderr, "the model saw a violation: .*master")
        for kind, content in ("console log", "a test"), ("trace", "violation"):
            path = re.search(f"{kind}: (.*)", result.stderr)[1]
            self.assertIn(content, Path(path).read_text())
        cache.remove(Path(path).parent)

    @full
    def test_a_kernel_warning_alone_fails_the_run(self):
        result = self.try_lab("echo '<4>BUG: a test' >/dev/kmsg")
        self.assertEqual(result.problems,
                         ['host 0: the kernel reported "BUG: a test"'])

    @full
    def test_a_crash_ends_the_run(self):
        result = self.try_lab("echo c >/proc/sysrq-trigger")
        self.assertRegex(result.report(),
                         "(?s)stopped unexpectedly.*Kernel panic")

    @full
    def test_a_leak_fails_the_run(self):
        folder = self.scratch()
        (folder / "Kbuild").write_text("obj-m := leak.o\n")
        (folder / "leak.c").write_text("""
            #include <linux/module.h>
            #include <linux/slab.h>
            static int __init leak(void)
            {
                for (int i = 0; i < 100; i++)
                    OPTIMIZER_HIDE_VAR((void *){kmalloc(64, GFP_KERNEL)});
                return 0;
            }
            module_init(leak);
            MODULE_LICENSE("GPL");""")
        toolbox.make(["-C", kernels.headers("debug").path, f"M={folder}"],
                     "building a module that leaks")
        result = self.try_lab("insmod leak.ko", kernel="debug", share=folder)
        self.assertRegex(result.report(), "kmemleak found leaks")

    def ends_cleanly(self, end, message, **environment):
        with subprocess.Popen(
                [LAB, "run", "--", "sh", "-c", "echo running; sleep 1000"],
                stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
                env={**os.environ, **environment}) as run:
            # The line also shows that output comes before the command ends.
            self.assertEqual(run.stdout.readline(), "running\n")
            started = descendants(run.pid)
            self.assertGreaterEqual(sum(map(is_running, started)), 2)
            end(run)
            self.assertIn(message, run.communicate()[1])
        self.assertNotEqual(run.returncode, 0)
        self.assertEqual(list(filter(is_running, started)), [])

    def test_ctrl_c_leaves_no_process(self):
        self.ends_cleanly(lambda run: run.send_signal(signal.SIGINT),
                          "stopped by SIGINT")

    @full
    def test_sigterm_leaves_no_process(self):
        self.ends_cleanly(lambda run: run.terminate(), "stopped by SIGTERM")

    @full
    def test_a_time_out_leaves_no_process(self):
        self.ends_cleanly(lambda run: None, "timed out after 20 s",
                          LAB_TIMEOUT="20")

    def test_shell(self):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        seen = bytearray()

        def expect(text):
            while text not in seen:
                self.assertTrue(select.select([ours], [], [], 1200)[0], seen)
                seen.extend(os.read(ours, 4096))

        with process.spawn([LAB, "shell", "--hosts", "2"], stdin=theirs,
                           stdout=theirs, stderr=theirs) as shell:
            os.close(theirs)
            expect(b"host0:/tmp# ")
            os.write(ours, b"sh -c 'echo on $LAB_HOST; exec sleep 1000'\n")
            expect(b"on 0")
            os.write(ours, b"\x03")
            expect(b"^C")
            os.write(ours, b"echo $((6 * 7))!\n")
            expect(b"42!")
            os.write(ours, b"\x1d")
            expect(b"host1:/tmp# ")
            os.write(ours, b"echo on $LAB_HOST; exit 5\n")
            expect(b"status 5")
            self.assertEqual(shell.wait(), 5)
        self.assertIn(b"on 1", seen)


class Cache(LabTest):
    def test_an_interrupted_set_up_is_made_again(self):
        def interrupted(path):
            (path / "half").touch()
            raise KeyboardInterrupt

        def whole(path):
            (path / "whole").touch()

        with mock.patch.dict(os.environ, VERBENA_CACHE=str(self.scratch())):
            with self.assertRaises(KeyboardInterrupt):
                cache.entry("thing", 1, "making a thing", interrupted)
            path = cache.entry("thing", 1, "making it again", whole)
            self.assertEqual(cache.entry("thing", 1, "", interrupted), path)
        self.assertEqual([each.name for each in path.glob("[!.]*")], ["whole"])


class KernelReports(unittest.TestCase):
    def test_reports_are_told_from_chatter(self):
        for line in ("BUG: KASAN: slab-use-after-free in efa_mmap+0x1/0x2",
                     "WARNING: possible circular locking dependency detected",
                     "UBSAN: shift-out-of-bounds in cq.c:1:2",
                     "Oops: general protection fault",
                     "INFO: task rmmod:99 blocked for more than 120 seconds.",
                     "DMAR: [DMA Write NO_PASID] Request device fault addr 0"):
            self.assertRegex(f"[   1.5] {line}", guest.KERNEL_REPORT)
        for line in ("RETBleed: WARNING: Spectre v2 mitigation leaves CPU",
                     "efa 0000:00:06.0: command 7 failed with status 1"):
            self.assertNotRegex(f"[   1.5] {line}", guest.KERNEL_REPORT)
