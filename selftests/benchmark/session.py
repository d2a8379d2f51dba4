# SPDX-License-Identifier: GPL-2.0
"""One guest, in which the drivers take turns, so that both meet one host."""
import contextlib
import os
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..lab import build, cache, kernels, nics, run
from ..lab.options import Options
from ..lab.process import LabError
from ..suite import kernel_module
from . import tallies
from .results import DRIVERS, THEIRS, Results, Series

# Only turns a hang into a failure.
TIMEOUT_SECONDS = 4 * 3600
COUNTED_SAMPLES = 5
HUGE_PAGES = 32

FAST, SLOW = "0 us", "200 us"
SCC_HIT, SCC_MISS = "SCC hit", "SCC miss"
# The setting that makes each condition, and the one that ends it.
CONDITIONS = {
    FAST: ("fw-latency-us=0",) * 2,
    SLOW: ("fw-latency-us=200", "fw-latency-us=0"),
    SCC_HIT: ("scc-done-after=1",) * 2,
    SCC_MISS: ("scc-done-after=2", "scc-done-after=1"),
}


@dataclass(frozen=True)
class Part:
    # As verbs_bench calls it.
    program_part: str
    conditions: tuple[str, ...] = (FAST, SLOW)
    # A tally disturbs a short measure, and a second run is dear for a long one.
    is_long: bool = False
    nics: tuple[str, ...] = nics.NAMES
    runs_once: bool = False


PARTS = {
    "verbs": Part("verbs"),
    "connect": Part("connect"),
    "churn": Part("churn", (SLOW,)),
    "scc": Part("qps", (SCC_HIT, SCC_MISS), nics=("hns",)),
    "parallel": Part("parallel"),
    "regions": Part("regions", (FAST,), True),
    # EFA has no kernel data path.
    "kernel": Part("kernel", (FAST,), True,
                   tuple(nic for nic in nics.NAMES if nic != "efa")),
    "scale": Part("scale", (FAST,), True, runs_once=True),
}


@dataclass(frozen=True)
class Session:
    nic: str
    parts: Sequence[str]
    kernel: str = Options.kernel
    drivers: Sequence[str] = DRIVERS
    # With no rounds, commands and register accesses are only counted.
    rounds: int = 8
    samples: int = 25
    live: int = 10_000
    # The in-tree driver takes both turns, so every difference is noise.
    is_control: bool = False

    def chosen(self) -> list[Part]:
        return [PARTS[name] for name in self.parts
                if self.nic in PARTS[name].nics]

    def command(self, part: Part, flags: str) -> str:
        return (f"./verbs_bench {flags} -l {self.live} -m kverbs.ko "
                f"-b small-pages {part.program_part}")

    def count(self) -> Iterator[str]:
        for part in self.chosen():
            if not part.is_long or not self.rounds:
                yield self.command(part, f"-t -n {COUNTED_SAMPLES} >/dev/null")

    def time(self, driver: str, is_first: bool) -> Iterator[str]:
        for part in self.chosen():
            for condition in part.conditions * (is_first or not part.runs_once):
                start, end = CONDITIONS[condition]
                yield f"echo 'turn\t{driver}\t{condition}'"
                yield f"lab-set {start}"
                yield self.command(
                    part, f"-s -n {self.samples} {'-t' * part.is_long}")
                if end != start:
                    yield f"lab-set {end}"

    def turns(self) -> int:
        repeats = not all(part.runs_once for part in self.chosen())
        return max(self.rounds * repeats, 1)

    def script(self) -> Iterator[str]:
        """The order changes in each round, so that a drift favours neither."""
        yield ". ./guest.sh"
        if "regions" in self.parts:
            yield f"echo {HUGE_PAGES} >/proc/sys/vm/nr_hugepages"
        loaded = None
        for number in range(self.turns()):
            for driver in self.drivers[::-1 if number % 2 else 1]:
                if driver != loaded:
                    yield (f"use {nics.find(self.nic).module} "
                           f"{THEIRS if self.is_control else driver} {driver}")
                    loaded = driver
                if not number:
                    yield from self.count()
                if self.rounds:
                    yield from self.time(driver, not number)

    def furnish(self, share: Path) -> None:
        nic = nics.find(self.nic)
        headers = kernels.kernel(self.kernel, nic.packaged_modules,
                                 nic.arch).headers
        shutil.copy(Path(__file__).with_name("guest.sh"), share)
        shutil.copy(build.program("selftests/benchmark", arch=nic.arch) /
                    "verbs_bench", share)
        if nic.intree_folder and "intree" in self.drivers:
            shutil.copy(build.intree_module(nic, self.kernel, headers) /
                        f"{nic.module}.ko", share)
        if PARTS["kernel"] in self.chosen():
            with cache.build_dir("benchmark-module") as folder:
                kernel_module.build(headers, folder)
                shutil.copy(folder / "kernel" /
                            f"verbena_kverbs-{headers.release}.ko",
                            share / "kverbs.ko")

    def run(self) -> Results:
        with cache.scratch() as share, cache.scratch() as folder:
            self.furnish(share)
            trace = folder / "trace.jsonl"
            with one_core() if self.rounds else contextlib.nullcontext():
                result = run.run(
                    Options(self.nic, self.kernel, share=share, trace=trace,
                            timeout=TIMEOUT_SECONDS),
                    ["bash", "-ec", "\n".join(self.script())], capture=True)
            if result.problems:
                raise LabError(explain(result))
            with open(trace) as lines:
                results = Results(self.nic, self.kernel,
                                  costs=tallies.costs(lines))
        add_samples(results, result.output())
        return results


@contextlib.contextmanager
def one_core() -> Iterator[None]:
    """Across cores, each register access costs wake-ups that vary widely."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(allowed)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def explain(failed: run.Result) -> str:
    """Leaves out the samples, and the trace, which is not kept."""
    return "\n".join(line for line in failed.report().splitlines()
                     if "\t" not in line and not line.startswith("trace:"))


def add_samples(results: Results, output: str) -> None:
    driver = condition = ""
    for kind, *words in (line.split("\t") for line in output.splitlines()):
        if kind == "turn":
            driver, condition = words
        elif kind == "samples":
            measure, unit, values = words
            series = results.find(measure, condition)
            if not series:
                series = Series(measure, condition, unit)
                results.series.append(series)
            series.rounds.setdefault(driver, []).append(
                [int(value) for value in values.split()])
