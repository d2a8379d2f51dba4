# SPDX-License-Identifier: GPL-2.0
"""Runs libFuzzer on the models' decoders: make fuzz."""
import argparse
import functools
import re
import sys
from pathlib import Path

from .lab import cache, debian, kernels, process, toolbox
from .lab.cache import CHECKOUT
from .lab.process import Argv, LabError

TARGETS = ("messages", "commands", "wqes")

# Apart from the toolbox, so that only fuzzing waits for them.
TOOLS = ("clang", "libclang-rt-dev", "libc6-dev", "llvm", "make", "dash",
         "coreutils")


def command(argv: Argv) -> list[str | Path]:
    def fill(path: Path) -> None:
        debian.unpack_system(TOOLS, debian.STABLE, path)
        process.check(toolbox.sandbox(path, ["ldconfig"], writable=True))

    return toolbox.sandbox(
        cache.entry("clang", TOOLS, "setting up clang", fill), argv)


@functools.cache
def programs() -> Path:
    with (cache.build_dir("fuzzers") as output,
          process.progress("building the fuzzers")):
        process.check(command([
            "make", "-s", f"-j{process.jobs()}", "-C",
            CHECKOUT / "selftests/nicsim", f"O={output}", "CC=clang",
            f"MLX5_IFC={kernels.mlx5_layouts()}", "fuzzers"]), "building them")
    return output


def run(target: str, corpus: Path, *limits: str) -> tuple[int, int]:
    """Returns how many inputs it has tried, and how many edges they reach."""
    corpus.mkdir(parents=True, exist_ok=True)
    status, output = process.capture(command([
        programs() / f"fuzz-{target}", "-max_len=1024", "-len_control=20",
        "-timeout=120", f"-artifact_prefix={programs()}/{target}-", *limits,
        corpus]))
    done = re.search(r"#(\d+)\s+DONE\s+cov: (\d+)", output)
    if status or not done:
        raise LabError(re.sub(r"(?m)^#\d+\t.*\n", "", output))
    return int(done[1]), int(done[2])


def main() -> int:
    parser = argparse.ArgumentParser(prog="make fuzz")
    parser.add_argument("--seconds", type=int, default=600)
    parser.add_argument("--target", choices=TARGETS)
    arguments = parser.parse_args()
    if arguments.seconds < 1:
        parser.error("--seconds must be at least 1")
    for target in [arguments.target] if arguments.target else TARGETS:
        inputs, edges = run(target, programs() / "corpus" / target,
                            f"-max_total_time={arguments.seconds}")
        print(f"{target}: {inputs} inputs reach {edges} edges", flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(process.run_main(main))
