# SPDX-License-Identifier: GPL-2.0
"""What the tests of installing share: releases, and a machine for them."""
import atexit
import contextlib
import functools
import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..lab import build, cache, kernels, machine, nics, packages, process
from .support import LabTest

VERSION = re.findall(r'(?m)^PACKAGE_VERSION="(.*)"',
                     (cache.CHECKOUT / "dkms.conf").read_text())[0]
# Each release is in /srv/NAME: the sources in verbena/, and its packages.
VERSIONS = {"first": "0.1.0", "current": VERSION, "next": f"{VERSION}.1",
            "broken": f"{VERSION}.2"}

# As 0.1.0 had it on amd64: no scripts, and no choice of drivers.
FIRST_DKMS_CONF = """\
PACKAGE_NAME="verbena"
PACKAGE_VERSION="0.1.0"
AUTOINSTALL="yes"
MAKE[0]="make KDIR=${kernel_source_dir} modules"
BUILT_MODULE_NAME=(verbena_core efa mlx5_ib)
BUILT_MODULE_LOCATION=(drivers/core drivers/efa drivers/mlx5)
DEST_MODULE_LOCATION=(/updates /updates /updates)
"""

ADD_KERNEL = f"apt-get install /srv/kernels/{machine.SECOND_KERNEL}/*.deb"
PURGE = "apt-get purge verbena-dkms verbena-tools"
BREAK = "echo '#error broken' >>drivers/core/event.c"

FOOTPRINT = """
find /etc /usr /var -path /var/cache -prune -o -name '*verbena*' -print | sort
cd /usr/lib/modules
find . -name '*.ko*' -o -name modules.dep | sort | xargs md5sum
"""

IN_GUEST = r"""
traffic() {
    local port=(/sys/class/infiniband/*/ports/1)
    until grep -q ACTIVE "$port/state"; do sleep 0.1; done
    ibv_ud_pingpong -g 0 -c -n 20 -s 1024 &
    until [ -n "$(ss -Hltn)" ] || ! kill -0 $!; do sleep 0.1; done
    ibv_ud_pingpong -g 0 -c -n 20 -s 1024 localhost
    wait $!
}
# Prints the version of a loaded driver, or "in-tree".
loaded() {
    if [ -e "/sys/module/verbena_core/holders/$1" ]; then
        cat "/sys/module/$1/version"
    elif [ -d "/sys/module/$1" ]; then
        echo in-tree
    fi
}
expect_loaded() {
    [ "$(loaded "$1")" = "$2" ] ||
        { echo "$1 is '$(loaded "$1")', not '$2'"; exit 1; }
}
status() { echo "STATUS $(verbena status --json | tr -d '\n')"; }
"""

until_exit = contextlib.ExitStack()
atexit.register(until_exit.close)


@functools.cache
def release(name: str) -> Path:
    """Returns a folder with a release that is made from the checkout."""
    folder = until_exit.enter_context(cache.scratch())
    sources = packages.copy_sources(folder)
    if name == "first":
        (sources / "dkms.conf").write_text(FIRST_DKMS_CONF)
        return folder
    for file in sources / "dkms.conf", sources / "debian/changelog":
        file.write_text(file.read_text().replace(VERSION, VERSIONS[name], 1))
    if name == "broken":
        process.check(["sh", "-c", BREAK], cwd=sources)
    packages.build(sources)
    return folder


def statuses(said: str) -> list[Any]:
    """Returns the one device of each time that a guest called status."""
    return [json.loads(text)["devices"][0]
            for text in re.findall(r"(?m)^STATUS (.*)", said)]


def problems(said: str) -> list[str | None]:
    return [device["problem"] and device["problem"]["code"]
            for device in statuses(said)]


class InstallTest(LabTest):
    machine: machine.Machine

    def new_machine(self, drivers: str | None, *releases: str) -> None:
        self.machine = machine.Machine.fresh(self.scratch())
        for name in releases:
            process.check(["cp", "-a", release(name),
                           self.machine.root / "srv" / name])
        if drivers:
            self.choose(drivers)

    def add_intree_efa(self) -> None:
        """Debian builds none, and no other driver is as quick to compile."""
        name = machine.FIRST_KERNEL
        built = build.intree_module(nics.find("efa"), name,
                                    kernels.headers(name))
        place = "kernel/drivers/infiniband/hw/efa/efa.ko"
        self.sh(f"""
            cd /lib/modules/{machine.release(name)}
            install -D {built}/efa.ko {place}
            echo {place} >>modules.order
            depmod {machine.release(name)}""")

    def choose(self, drivers: str) -> None:
        (self.machine.root / "etc/verbena.conf").write_text(
            f'DRIVERS="{drivers}"\n')

    def sh(self, script: str) -> str:
        return self.machine.check(script)

    def refused(self, script: str) -> str:
        status, said = self.machine.run(script)
        self.assertNotEqual(status, 0, said)
        return said

    def boot(self, kernel: str, nic: str, script: str) -> str:
        """Runs a script on the machine, where only udev has loaded drivers."""
        return self.lab(machine.bash(IN_GUEST + script), nic=nic,
                        **self.machine.prepare_boot(kernel)).output()

    def installed(self, kernel: str) -> dict[str, str]:
        """Returns the version of each module of ours that modprobe finds."""
        said = self.sh(f"""
            for name in verbena_core efa mlx5_ib; do
                echo $name $(modinfo -k {machine.release(kernel)} -F version \\
                    $name 2>/dev/null)
            done""")
        return dict(re.findall(r"(?m)^(\w+) (.+)", said))

    def assert_installed(self, kernel: str, name: str, *modules: str) -> None:
        self.assertEqual(self.installed(kernel), dict.fromkeys(
            ("verbena_core", *modules), VERSIONS[name]))

    def assert_no_warnings(self) -> None:
        logs = list(self.machine.root.glob(
            "var/lib/dkms/verbena/[0-9]*/*/*/log/make.log"))
        self.assertTrue(logs)
        for log in logs:
            # make warns of clock skew, because the host stamps a guest's files.
            self.assertEqual(re.findall(
                r"(?im)^(?!make).*(?:warning:|objtool).*", log.read_text()), [])

    def note_footprint(self) -> Callable[[], None]:
        """Returns a function that asserts that all is as it is now."""
        before = self.sh(FOOTPRINT)
        return lambda: self.assertEqual(self.sh(FOOTPRINT), before)
