# SPDX-License-Identifier: GPL-2.0
"""The programs in faults/, and the fuzzers of the models."""
from .. import fuzz
from .kselftests import cases
from .stress import StressTest
from .support import LabTest, full

COMMAND_SWEEPS = cases("faults/sweeps", "commands_of_each_verb",
                       "commands_of_a_probe")
HARDSHIP = ("faults/hardship",)
LIES = ("faults/lies",)
NOT_ON_MLX5 = cases("faults/hardship", "an_event_spares_the_heir_of_its_cq")
STORM = ("faults/hardship:a_storm_of_completion_events",)


@full
class Sweeps(StressTest):
    def sweep(self, nic):
        # One fault strikes at a time, and a second CPU only slows QEMU.
        self.check(nic, "debug", ["faults/sweeps"], cpus=1)

    def sweep_commands(self, nic):
        """For the NIC's other variant, in a fraction of the time."""
        self.check(nic, "6.12", sorted(COMMAND_SWEEPS), cpus=1)

    def test_efa(self):
        self.sweep("efa")

    def test_mlx5_roce(self):
        self.sweep_commands("mlx5")

    def test_mlx5_infiniband(self):
        self.sweep("mlx5-ib")

    def test_hip08(self):
        self.sweep_commands("hns")

    def test_hip09(self):
        self.sweep("hns09")


@full
class Hardship(StressTest):
    def test_efa(self):
        self.check("efa", "debug", HARDSHIP)

    def test_mlx5(self):
        self.check("mlx5", "debug", HARDSHIP, NOT_ON_MLX5)

    def test_hns(self):
        self.check("hns09", "debug", HARDSHIP)


@full
class Lies(StressTest):
    def test_efa(self):
        self.check("efa", "debug", LIES, cpus=1)

    def test_mlx5(self):
        self.check("mlx5-ib", "debug", ["faults/lies:every_limit_is"], cpus=1)

    def test_forged_mlx5(self):
        """What has a forged number cannot be destroyed, so its memory stays."""
        self.check("mlx5-ib", "6.12", ["faults/lies:replies_are_all_ones"])

    def test_hns(self):
        self.check("hns09", "debug", LIES, cpus=1)

    def test_late_mlx5(self):
        """Late objects keep their memory, which kmemleak would report."""
        self.check("mlx5-ib", "6.12", ["faults/mlx5_timeouts"])


@full
class SoftLockups(StressTest):
    """The debug kernel's IOMMU would take hours over such regions."""

    def endure(self, nic):
        self.check(nic, "6.12", [*STORM, "faults/vast_regions"], cpus=1,
                   gigabytes=6, environment="TEST_EVENTS=100000")

    def test_efa(self):
        self.endure("efa")

    def test_mlx5(self):
        self.endure("mlx5")

    def test_hns(self):
        self.endure("hns09")


@full
class Fuzzers(LabTest):
    def test_seeded_inputs(self):
        for target in fuzz.TARGETS:
            with self.subTest(target):
                _, at_first = fuzz.run(target, self.scratch(), "-runs=0")
                _, edges = fuzz.run(target, self.scratch(), "-seed=1",
                                    "-runs=5000")
                self.assertGreater(edges, 2 * at_first)
