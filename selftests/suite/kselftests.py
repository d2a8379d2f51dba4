# SPDX-License-Identifier: GPL-2.0
"""Builds the kselftests, and runs them in a guest."""
import re
from collections.abc import Sequence, Set
from dataclasses import dataclass
from pathlib import Path

from ..lab import build, cache, nics, rootfs, run
from ..lab.options import Options
from . import hns_marks, kernel_module, ktap, marks, mlx5_trace
from .support import COMMAND_SECONDS, LabTest

# A case that probes again and again takes minutes on a busy host.
CASE_SECONDS = 600

# What takes another way through mlx5_ib on InfiniBand than on RoCE.
ABOUT_THE_LINK = (
    "verbs/device", "verbs/ud", "mlx5/capabilities:with_older_interfaces",
    "mlx5/capabilities:with_fewer_counters", "mlx5/counters",
    "mlx5/firmware:probing", "mlx5/mad", "mlx5/multicast", "mlx5/port",
    "mlx5/states", "mlx5/traffic:every_operation", "kernel/verbs")

# InfiniBand has none of this.
RAW_ETHERNET = ("mlx5/flows", "mlx5/raw_failures", "mlx5/raw_packets",
                "mlx5/rss", "abi/mlx5_raw_driver_data")

# What takes another way through the hns driver on HIP08 than on HIP09.
ABOUT_HIP08 = (
    "hns/cq:moderation_reaches_firmware", "hns/low_memory", "hns/mr",
    "hns/port", "hns/probe:commands_of_the_revision",
    "hns/resets:during_commands", "hns/scc", "hns/traffic")


@dataclass
class Report:
    # The arguments of run_kselftests.sh.
    names: Sequence[str]
    outcome: ktap.Outcome
    trace: marks.Verdict
    # All that went wrong in the cases, the trace, the kernel and the model.
    failures: list[str]


def cases(program: str, *names: str) -> set[str]:
    return {f"{program}:{name}" for name in names}


def programs(old_library: bool = False, arch: str = "amd64") -> Path:
    """Returns a folder to share with guests; it has run_kselftests.sh."""
    if arch == "arm64":
        return build.program("selftests", ["FAMILIES=hns"], arch=arch)
    if old_library:
        return build.program(
            "selftests", [f"RDMA_CORE={rootfs.old_rdma_core()}"], "-old")
    return build.program("selftests")


def made_for(nic: str) -> list[str]:
    family, arch = nics.find(nic).family, nics.find(nic).arch
    names = (programs(arch=arch) / "kselftest-list.txt").read_text().split()
    subjects: tuple[str, ...] = ("verbs/", f"{family}/", f"abi/{family}_")
    if family != "efa":
        subjects += ("kernel/",)
    lacking = RAW_ETHERNET if nic == "mlx5-ib" else ()
    return [name for name in names
            if name.startswith(subjects) and name not in lacking]


def worth_debugging(nic: str) -> Sequence[str]:
    if nic == "hns":
        return ABOUT_HIP08
    if nic != "mlx5-ib":
        return made_for(nic)
    # Behind an emulated IOMMU, each of these takes minutes.
    slow = ("mlx5/capabilities:with_fewer_counters", "mlx5/firmware:probing")
    return [name for name in ABOUT_THE_LINK if name not in slow]


def execute(nic: str, names: Sequence[str], share: Path, epilogue: str = "",
            kernel: str = "6.12", driver: str = "verbena") -> Report:
    """Runs programs from a folder, and then a script."""
    script = (f"export RDMA_DRIVER={driver} TEST_TIMEOUT={CASE_SECONDS}\n"
              'status=0; ./run_kselftests.sh "$@" || status=$?\n'
              f"{epilogue}\nexit $status")
    # On amd64, libhns crashes when it writes a direct WQE.
    settings = ["no-cap=direct-wqe"] * ((nic, kernel) == ("hns09", "debug"))
    checker = hns_marks if nics.find(nic).family == "hns" else mlx5_trace
    with cache.scratch() as folder:
        options = Options(nic, kernel, driver, settings=settings, share=share,
                          cpus=2, trace=folder / "trace",
                          timeout=COMMAND_SECONDS)
        if any(name.startswith("kernel") for name in names):
            kernel_module.build_for(options, share)
        result = run.run(options, ["sh", "-ec", script, "-", *names], True)
        with open(folder / "trace") as lines:
            trace = checker.check(lines)

    outcome = ktap.parse(result.output())
    failures = [*outcome.failures, *trace.failures, *result.problems]
    if trace.sets_freed_in_use and driver == "verbena":
        failures.append("a counter set was freed that a QP still names")
    failures += [line for line in result.evidence if "console" in line]
    return Report(names, outcome, trace, failures)


class KselftestRun(LabTest):
    def judge(self, report: Report, skips: Set[str], driver: str = "verbena",
              old_library: bool = False) -> None:
        """Every case must pass, but for exactly those named in skips."""
        if report.failures:
            self.fail("\n".join(report.failures))
        outcome = report.outcome
        expected = {name for name in skips if name in report.names or
                    name.split(":")[0] in report.names}
        self.assertEqual(outcome.skipped, expected, "skipped against expected")

        facts = dict(outcome.facts)
        self.assertEqual(len(facts), len(outcome.facts), outcome.facts)
        self.assertEqual(facts["driver"], driver)
        release = re.findall(r"\d+", facts["library"])[2]
        self.assertEqual(release, "44" if old_library else "56")

    def check(self, nic: str, skips: Set[str], kernel: str,
              driver: str = "verbena", old_library: bool = False,
              names: Sequence[str] = ()) -> Report:
        share = programs(old_library, nics.find(nic).arch)
        report = execute(nic, names or made_for(nic), share, kernel=kernel,
                         driver=driver)
        self.judge(report, skips, driver, old_library)
        return report
