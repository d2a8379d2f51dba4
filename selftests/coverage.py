# SPDX-License-Identifier: GPL-2.0
"""Line coverage of drivers/ under the kselftests: make coverage."""
import argparse
import functools
import json
import os
import shutil
import sys
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from .lab import build, cache, kernels, nics, process, toolbox
from .suite import kselftests

REQUIRED_PERCENT = 90

# Each folder of drivers/ that is for one family, and the NICs that it drives.
FAMILIES = {"efa": ("efa",), "mlx5": ("mlx5", "mlx5-ib"),
            "hns": ("hns", "hns09")}

# gcov keeps a module's counts after it is unloaded, so removal counts too.
SAVE_COUNTS = """
rmmod {module} verbena_core
cd /sys/kernel/debug/gcov{tree}
for counts in $(find . -name '*.gcda'); do
    mkdir -p "/mnt/share/counts/${{counts%/*}}"
    cat "$counts" >"/mnt/share/counts/$counts"
done
"""

# For each source file, whether each of its lines has run.
Lines = dict[str, dict[int, bool]]


@dataclass
class DebugRun:
    report: kselftests.Report
    lines: Lines


def read_counts(tree: Path, counts: Path) -> Lines:
    lines: Lines = defaultdict(dict)
    for notes in tree.rglob("*.gcno"):
        copy = counts / notes.relative_to(tree)
        if copy.name.endswith(".mod.gcno") or copy.name.startswith("."):
            continue
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(notes, copy)
        report = toolbox.check(["sh", "-c", 'gcov -jt "$1" 2>/dev/null', "-",
                                copy], "gcov")
        for file in json.loads(report)["files"]:
            source = Path(os.path.normpath(tree / file["file"]))
            if not source.is_relative_to(tree / "drivers"):
                continue
            ran = lines[str(source.relative_to(tree))]
            for line in file["lines"]:
                number = line["line_number"]
                ran[number] = ran.get(number, False) or line["count"] > 0
    return lines


@functools.cache
def debug_run(nic: str) -> DebugRun:
    """Debug guests are slow, so one run gives both verdict and coverage."""
    tree = build.verbena_modules(kernels.headers("debug"),
                                 nics.find(nic).family)
    epilogue = SAVE_COUNTS.format(module=nics.find(nic).module, tree=tree)
    with cache.scratch() as share:
        shutil.copytree(kselftests.programs(), share, dirs_exist_ok=True,
                        ignore=shutil.ignore_patterns("obj"))
        report = kselftests.execute(nic, kselftests.worth_debugging(nic), share,
                                    epilogue, kernel="debug")
        return DebugRun(report, read_counts(tree, share / "counts"))


def debug_runs(families: Iterable[str]) -> list[DebugRun]:
    return [debug_run(nic) for family in families for nic in FAMILIES[family]]


def merge(runs: Iterable[DebugRun]) -> Lines:
    lines: Lines = defaultdict(dict)
    for each in runs:
        for name, file in each.lines.items():
            for number, ran in file.items():
                lines[name][number] = lines[name].get(number, False) or ran
    return lines


def percent(lines: Lines, prefix: str) -> float:
    ran = [hit for name, file in lines.items() if name.startswith(prefix)
           for hit in file.values()]
    return 100 * sum(ran) / len(ran)


def by_folder(lines: Lines) -> dict[str, float]:
    folders = {f"drivers/{Path(name).parts[1]}/" for name in lines}
    return {folder: percent(lines, folder) for folder in sorted(folders)}


def main() -> int:
    parser = argparse.ArgumentParser(prog="make coverage")
    parser.add_argument("--nic", choices=FAMILIES,
                        help="measure only this family's folder")
    family = parser.parse_args().nic
    with process.progress("running the kselftests on the debug kernel"):
        runs = debug_runs([family] if family else FAMILIES)
    prefix = f"drivers/{family}/" if family else ""
    lines = {name: file for name, file in merge(runs).items()
             if name.startswith(prefix)}

    for name, file in sorted(lines.items()):
        if file:
            missed = " ".join(str(n) for n in sorted(file) if not file[n])
            print(f"{percent(lines, name):5.1f}%  {name:30} {missed}".rstrip())
    folders = by_folder(lines)
    print()
    for name, share in (*folders.items(), ("drivers/", percent(lines, ""))):
        print(f"{share:5.1f}%  {name}")
    if failures := [line for each in runs for line in each.report.failures]:
        raise process.LabError("\n".join(failures))
    if min(folders.values()) < REQUIRED_PERCENT:
        raise process.LabError(f"each folder must reach {REQUIRED_PERCENT}%")
    return 0


if __name__ == "__main__":
    sys.exit(process.run_main(main))
