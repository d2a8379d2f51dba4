# SPDX-License-Identifier: GPL-2.0
import sys

from ..lab import build, cache, dkms, nics, process, run
from ..lab.options import Options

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
    return result.conclude()


if __name__ == "__main__":
    sys.exit(process.run_main(main))
