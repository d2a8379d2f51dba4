# SPDX-License-Identifier: GPL-2.0
"""Line coverage of drivers/ under the kselftests: make coverage."""
import json
import os
import shutil
import sys
from collections import defaultdict
from pathlib import Path

from .lab import build, cache, kernels, process, run, toolbox
from .lab.options import Options

REQUIRED_PERCENT = 85

# gcov keeps a module's counts after it is unloaded, so removal counts too.
SCRIPT = """
./run_kselftests.sh >results.txt || { grep 'not ok' results.txt; exit 1; }
rmmod efa verbena_core
cd "/sys/kernel/debug/gcov$1"
for counts in $(find . -name '*.gcda'); do
    mkdir -p "/mnt/share/counts/${counts%/*}"
    cat "$counts" >"/mnt/share/counts/$counts"
done
"""

# For each source file, whether each of its lines has run.
Lines = dict[str, dict[int, bool]]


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


def measure() -> Lines:
    tree = build.verbena_modules(kernels.headers("debug"))
    with cache.scratch() as share:
        shutil.copytree(build.program("selftests"), share, dirs_exist_ok=True,
                        ignore=shutil.ignore_patterns("obj"))
        with process.progress("running the kselftests on the debug kernel"):
            result = run.run(Options(kernel="debug", share=share, timeout=3600),
                             ["sh", "-ec", SCRIPT, "-", str(tree)], True)
        if result.problems:
            raise process.LabError(result.report())
        return read_counts(tree, share / "counts")


def percent(lines: Lines, prefix: str) -> float:
    ran = [hit for name, file in lines.items() if name.startswith(prefix)
           for hit in file.values()]
    return 100 * sum(ran) / len(ran)


def by_folder(lines: Lines) -> dict[str, float]:
    folders = {f"drivers/{Path(name).parts[1]}/" for name in lines}
    return {folder: percent(lines, folder) for folder in sorted(folders)}


def main() -> int:
    lines = measure()
    for name, file in sorted(lines.items()):
        if file:
            missed = " ".join(str(n) for n in sorted(file) if not file[n])
            print(f"{percent(lines, name):5.1f}%  {name:30} {missed}".rstrip())
    folders = by_folder(lines)
    print()
    for name, share in (*folders.items(), ("drivers/", percent(lines, ""))):
        print(f"{share:5.1f}%  {name}")
    if min(folders.values()) < REQUIRED_PERCENT:
        raise process.LabError(f"each folder must reach {REQUIRED_PERCENT}%")
    return 0


if __name__ == "__main__":
    sys.exit(process.run_main(main))
