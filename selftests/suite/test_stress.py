# SPDX-License-Identifier: GPL-2.0
"""The programs in stress/: removal, shutdown, races and bad input."""
import itertools
import re
import shutil

from ..lab import arm64, build, kernels, nics
from .kselftests import cases, made_for, programs
from .stress import StressTest
from .support import full

# Each driver has one long run on the debug kernel, and a short one on 6.12
# with the other variant of its NIC.
CYCLES, FEW_CYCLES = 100, 12
LONG, SHORT = "TEST_ROUNDS=2000 TEST_SECONDS=600", "TEST_SECONDS=60"

WAYS = ("unbind", "unload", "unbind_function", "unplug", "reset", "crash")
BROKEN = ("stress/removal:dead_firmware", "stress/removal:unplug_by_surprise",
          "stress/removal:unplug_during_recovery")

NOT_ON_EFA = {
    *cases("stress/attributes", "changing_a_qp.rc", "changing_queues"),
    *cases("stress/guards", "queues_count_as_locked")}
# Without direct WQEs, it maps only the page that all contexts share.
NOT_ON_HNS = cases("stress/guards", "offsets_of_another_process")
NOT_ON_HIP08 = NOT_ON_HNS | cases("stress/attributes", "changing_a_qp.ud",
                                  "creating_an_ah")
NOT_ON_MLX5 = cases("stress/removal", "dead_firmware.unplug",
                    "dead_firmware.reset")

# The command, or for EFA the reason of the reset, that leaves a device quiet.
FAREWELLS = {"efa": {"event": "reset", "reason": 6},
             "mlx5": {"name": "disable_hca", "status": 0},
             "hns": {"name": "clear_function", "status": 0}}


def matches(record, wanted):
    return wanted.items() <= record.items()


def after_mark(records, mark):
    """Returns the records from a mark up to the next one."""
    rest = records[records.index({"mark": mark}) + 1:]
    return list(itertools.takewhile(lambda each: "mark" not in each, rest))


class QuickStress(StressTest):
    def test_efa(self):
        self.check("efa", "6.12", (
            "stress/guards", "stress/efa_restarts:restarts_after.fatal_event",
            "stress/removal:live_firmware.reset"),
            cases("stress/guards", "queues_count_as_locked"))


@full
class Removal(StressTest):
    def cycle(self, nic, kernel="debug", cycles=CYCLES):
        output = self.check(
            nic, kernel,
            [f"stress/removal:live_firmware.{way}" for way in WAYS],
            environment=f"TEST_CYCLES={-(-cycles // len(WAYS))}")
        counts = re.findall(r"# cycles: (\d+)", output)
        self.assertGreaterEqual(sum(map(int, counts)), cycles)

    def test_efa(self):
        self.cycle("efa")

    def test_mlx5_roce(self):
        self.cycle("mlx5", "6.12", FEW_CYCLES)

    def test_mlx5_infiniband(self):
        self.cycle("mlx5-ib")

    def test_hip08(self):
        self.cycle("hns", "6.12", FEW_CYCLES)

    def test_hip09(self):
        self.cycle("hns09")

    def test_efa_restarts(self):
        self.check("efa", "debug", ["stress/efa_restarts"])

    def test_broken_efa(self):
        self.check("efa", "debug", BROKEN)

    # These leave memory to dead firmware, which kmemleak would report.
    def test_broken_mlx5(self):
        output = self.check(
            "mlx5", "6.12", BROKEN, NOT_ON_MLX5, epilogue="echo time-outs "
            "$(dmesg | grep -c 'cause a leak\\|for command semaphore')")
        # The applications alone hold 40 MRs.
        self.assertIn(int(output.split()[-1]), range(1, 40))

    def test_broken_hns(self):
        self.check("hns09", "6.12", [*BROKEN, "stress/removal:stuck_mailbox"])

    def test_hns_hears_no_doorbell_after_a_reset(self):
        records = self.traced(
            self.check, "hns09", "6.12", ["stress/removal:live_firmware.crash"],
            environment="TEST_CYCLES=3", settings=["trace-detail=on"])
        steps = "".join(
            "R" if each.get("event") == "reset" else
            "c" if each.get("queue") == "roce" else
            "d" if each.get("event") == "register-write" and (
                each["bar"] == 4 or each["offset"] == 0x230) else ""
            for each in records)
        # Each reset follows doorbells, and the new driver is next to speak.
        self.assertEqual(re.findall(r"d[cd]*?R(.)", steps), ["c"] * 3)


@full
class Shutdown(StressTest):
    def assert_left_quiet(self, nic, records):
        wanted = FAREWELLS[nics.find(nic).family]
        self.assertTrue(any(matches(each, wanted)
                            for each in after_mark(records, "shutdown")))

    def power_off(self, nic, kernel, case):
        records = self.traced(
            self.guest, nic, kernel,
            f"TEST_SHUTDOWN=1 stress/shutdown {case}; false", powers_off=True)
        self.assertIn({"mark": "shutdown"}, records)
        return records

    def test_power_off(self):
        for nic in "efa", "mlx5-ib", "hns09":
            with self.subTest(nic):
                self.assert_left_quiet(
                    nic, self.power_off(nic, "debug", "power_off"))

    def test_power_off_with_dead_firmware(self):
        for nic in "efa", "hns09":
            with self.subTest(nic):
                self.power_off(nic, "debug", "power_off_with_dead_firmware")

    def kexec(self, name):
        """The debug kernel has no kexec."""
        nic, share = nics.find(name), self.scratch()
        kernel = kernels.kernel("6.12", nic.packaged_modules, nic.arch)
        shutil.copy(kernel.image, share / "kernel-image")
        shutil.copy(build.initramfs(kernel), share / "initramfs")
        for program in "shutdown", "removal":
            shutil.copy(programs(arch=nic.arch) / "stress" / program, share)
        # Debian's arm64 kernels cannot load a successor from a file. Without
        # UEFI, it must also be kept off the GIC's tables in the first 256 MiB.
        if nic.arch == "arm64":
            for file in arm64.kexec():
                shutil.copy(file, share)
        records = self.traced(self.guest, name, "6.12", """
            if [ ! -v AFTER_KEXEC ]; then
                [ ! -e kexec ] || LD_LIBRARY_PATH=. ./kexec -cil \\
                    kernel-image --initrd=initramfs --mem-min=0x50000000 \\
                    --command-line="$(cat /proc/cmdline) AFTER_KEXEC=1 \\
                        crashkernel=256M@1G"
                TEST_SHUTDOWN=1 ./shutdown kexec
                exit 1
            fi
            lab-mark arrived
            ./removal live_firmware.unbind
            """, share=share)
        self.assertIn({"mark": "arrived"}, records)
        self.assert_left_quiet(name, records)

    def test_kexec_efa(self):
        self.kexec("efa")

    def test_kexec_mlx5(self):
        self.kexec("mlx5")

    def test_kexec_hns(self):
        self.kexec("hns09")


@full
class RacesAndBadInput(StressTest):
    def stress(self, nic, kernel, length, skips=frozenset()):
        random = [f"{name}:random_requests" for name in made_for(nic)
                  if name.endswith("_driver_data")]
        self.check(nic, kernel, (
            "stress/guards", "stress/attributes", *random, "stress/races"),
            skips, length)

    def test_efa(self):
        self.stress("efa", "debug", LONG, NOT_ON_EFA)

    def test_mlx5_roce(self):
        self.stress("mlx5", "debug", LONG)

    def test_mlx5_infiniband(self):
        self.stress("mlx5-ib", "6.12", SHORT)

    def test_hip08(self):
        self.stress("hns", "6.12", SHORT, NOT_ON_HIP08)

    def test_hip09(self):
        self.stress("hns09", "debug", LONG, NOT_ON_HNS)
