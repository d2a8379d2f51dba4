# SPDX-License-Identifier: GPL-2.0
import sys
from pathlib import Path

from ..lab import build, cache, dkms, nics, process, run
from ..lab.options import Options
from . import scc

SHOW = r"""
show() { echo "host$LAB_HOST# $*"; "$@"; }
"""

EFA = r"""
if [ "$LAB_HOST" = 0 ]; then
    show modprobe efa
    show modinfo -n efa
    show ls /sys/module/verbena_core/holders
    show ibv_devinfo
    show ./unsolicited_write
else
    modprobe efa
    ls /sys/module/verbena_core/holders/efa >/dev/null
    ./unsolicited_write "$LAB_PEER"
fi
"""

MLX5 = r"""
show modinfo -n mlx5_ib
show ls /sys/module/verbena_core/holders
./counted_qps
"""

HNS = r"""
show ls /sys/module/verbena_core/holders
show lab-set scc-done-after=3
lab-mark pingpong
ibv_rc_pingpong -g "$RDMA_GID" -c -n 20 >/dev/null &
until [ -n "$(ss -Hltn)" ] || ! kill -0 $!; do sleep 0.1; done
show ibv_rc_pingpong -g "$RDMA_GID" -c -n 20 localhost
wait $!
"""


def show_scc_clearing(trace: Path) -> int:
    process.say("booting an arm64 guest with a HIP08")
    result = run.run(Options(nic="hns", trace=trace, timeout=600),
                     ["bash", "-ec", SHOW + HNS])
    if not result.problems:
        print("\nWhat firmware was told before each QP left RESET:",
              *scc.sequence(trace), sep="\n    ")
    return result.conclude()


def main() -> int:
    kernel = Options().kernel
    programs = build.program("selftests/demo")
    with cache.scratch() as folder:
        system = dkms.System(
            kernel, folder,
            packaged_modules=nics.find("mlx5-ib").packaged_modules)
        with process.progress(f"dkms install . -k {system.release}"):
            print(system.dkms("install", "."), flush=True)

        process.say("booting two guests with EFAs and that module tree")
        result = run.run(
            Options(kernel=kernel, hosts=2, share=programs, timeout=600,
                    modules=system.modules, autoload=False),
            ["bash", "-ec", SHOW + EFA])
        if result.problems:
            return result.conclude()

        process.say("booting a guest with a ConnectX-5 and the same tree")
        result = run.run(
            Options(nic="mlx5-ib", kernel=kernel, share=programs, timeout=600,
                    modules=system.modules),
            ["bash", "-ec", SHOW + MLX5])
        if result.problems:
            return result.conclude()

        return show_scc_clearing(folder / "trace.jsonl")


if __name__ == "__main__":
    sys.exit(process.run_main(main))
