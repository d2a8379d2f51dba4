# SPDX-License-Identifier: GPL-2.0
import sys

from ..lab import build, cache, dkms, process, run
from ..lab.options import Options

SCRIPT = r"""
show() { echo "host$LAB_HOST# $*"; "$@"; }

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


def main() -> int:
    kernel = Options().kernel
    programs = build.program("selftests/demo")
    with cache.scratch() as folder:
        system = dkms.System(kernel, folder)
        with process.progress(f"dkms install . -k {system.release}"):
            print(system.dkms("install", "."), flush=True)

        process.say("booting two guests with that module tree")
        result = run.run(
            Options(kernel=kernel, hosts=2, share=programs, timeout=600,
                    modules=system.modules, autoload=False),
            ["bash", "-ec", SCRIPT])
    return result.conclude()


if __name__ == "__main__":
    sys.exit(process.run_main(main))
