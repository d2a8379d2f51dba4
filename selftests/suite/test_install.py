# SPDX-License-Identifier: GPL-2.0
"""Installing where all is not well, with real apt and DKMS."""
import re

from ..lab import cache, machine, packages, process
from ..lab.machine import FIRST_KERNEL, SECOND_KERNEL
from .installing import (ADD_KERNEL, BREAK, PURGE, VERSION, InstallTest,
                         problems, release, statuses)
from .support import LabTest, full

ENFORCE_SIGNATURES = "echo 1 >/sys/module/module/parameters/sig_enforce"


def apt(name):
    return f"apt-get install /srv/{name}/*.deb"


def make(name, target="install"):
    return f"make -C /srv/{name}/verbena {target}"


def dkms(name):
    return (f"dkms install /srv/{name}/verbena "
            f"-k {machine.release(FIRST_KERNEL)}")


def ours(said):
    return re.findall(r"(?m)^verbena: (.*)", said)


@full
class Packages(LabTest):
    def test_make_deb_needs_only_what_git_has(self):
        clone = self.scratch()
        process.check(["sh", "-ec", "git ls-files -z -co --exclude-standard | "
                       'xargs -0 cp --parents -t "$0"', clone],
                      cwd=cache.CHECKOUT)
        process.check(["make", "deb"], cwd=clone)
        self.assertEqual(
            sorted(path.name for path in (clone / "dist").iterdir()),
            [f"verbena-{part}_{VERSION}_all.deb" for part in ("dkms", "tools")])

    def test_lintian_finds_nothing(self):
        folder = release("current")
        status, said = process.capture(packages.command(
            ["lintian", "--allow-root", "--display-info", "--pedantic",
             *folder.glob("*.changes")], folder))
        self.assertEqual((status, said), (0, ""))


@full
class Choice(InstallTest):
    def test_default_and_then_fewer(self):
        self.new_machine(None, "current")
        assert_nothing_left = self.note_footprint()
        self.assertRegex(
            "\n".join(ours(self.sh(apt("current")))),
            r"^efa is new to .*\nmlx5_ib shadows the in-tree .*\n"
            r" +missing, .* DEVX, .*$")
        self.assert_installed(FIRST_KERNEL, "current", "efa", "mlx5_ib")

        self.choose("EFA, hns")
        self.assertRegex(self.sh(apt("current") + " --reinstall"),
                         "skipping hns-roce-hw-v2 .*: it has no hns3")
        self.assert_installed(FIRST_KERNEL, "current", "efa")
        said = self.boot(FIRST_KERNEL, "mlx5-ib",
                         "expect_loaded mlx5_ib in-tree; status")
        self.assertEqual(problems(said), [None])

        self.sh(PURGE)
        assert_nothing_left()

    def test_an_unknown_name_is_refused(self):
        # DKMS keeps the sources that it was given, and takes no second copy.
        dkms_again = (f"dkms install verbena/{VERSION} "
                      f"-k {machine.release(FIRST_KERNEL)}")
        for way, again in ((apt, apt("current")), (make, make("current")),
                           (dkms, dkms_again)):
            with self.subTest(way.__name__):
                self.new_machine("efa mlx4", "current")
                self.assertEqual(ours(self.refused(way("current"))), [
                    "/etc/verbena.conf:1: there is no driver 'mlx4'; "
                    "choose from: efa mlx5 hns"])
                self.assertEqual(self.installed(FIRST_KERNEL), {})

                self.choose("efa")
                self.sh(again)
                self.assert_installed(FIRST_KERNEL, "current", "efa")


@full
class Upgrade(InstallTest):
    def test_from_the_first_release(self):
        for way in apt, make, dkms:
            with self.subTest(way.__name__):
                self.new_machine("efa", "first", "current")
                self.sh(dkms("first"))
                self.assert_installed(FIRST_KERNEL, "first", "efa", "mlx5_ib")
                self.sh(way("current"))
                self.assert_installed(FIRST_KERNEL, "current", "efa")
                self.assertIn("/kernel/drivers/", self.sh(
                    f"modinfo -nk {machine.release(FIRST_KERNEL)} mlx5_ib"))

    def test_a_failed_build_leaves_the_previous_driver(self):
        for way, remove in (apt, PURGE), (make, make("broken", "uninstall")):
            with self.subTest(way.__name__):
                self.new_machine(None, "current", "broken")
                assert_nothing_left = self.note_footprint()
                self.choose("efa")
                self.sh(way("current"))
                self.assertIn("make.log", self.refused(way("broken")))
                self.boot(FIRST_KERNEL, "efa",
                          f"expect_loaded efa {VERSION}; traffic")
                self.sh(f"{remove}; rm -f /etc/verbena.conf")
                assert_nothing_left()

    def test_so_does_a_failed_build_of_the_same_version(self):
        self.new_machine("efa", "current")
        self.sh(f"{make('current')}; cd /srv/current/verbena; {BREAK}")
        self.assertIn("the installed modules stay",
                      self.refused(make("current")))
        self.assert_installed(FIRST_KERNEL, "current", "efa")

    def test_installing_again_costs_no_kernel_its_driver(self):
        first, second = map(machine.release, machine.KERNELS)
        again = f"{make('current')} KERNELS={second}"
        self.new_machine("efa", "current")
        self.sh(f"{make('current')}; {ADD_KERNEL}; {again}")
        self.assert_installed(FIRST_KERNEL, "current", "efa")

        self.sh(f"apt-get purge linux-headers-{first}")
        self.assertIn(f"Linux {first} would lose", self.refused(again))
        self.assert_installed(FIRST_KERNEL, "current", "efa")

    def test_a_kernel_without_headers_keeps_its_driver(self):
        first = machine.release(FIRST_KERNEL)
        self.new_machine("efa", "current", "next")
        self.add_intree_efa()
        self.sh(f"{apt('current')}; {ADD_KERNEL}; "
                f"apt-get purge linux-headers-{first}")
        self.assertIn(f"Linux {first} keeps version {VERSION}",
                      self.sh(apt("next")))
        self.assert_installed(SECOND_KERNEL, "next", "efa")
        self.boot(FIRST_KERNEL, "efa", f"expect_loaded efa {VERSION}; traffic")

        self.assertEqual(self.sh(f"{PURGE} >/dev/null 2>&1; dkms status"), "")
        self.assertFalse((self.machine.root / "var/lib/verbena").exists())
        self.boot(FIRST_KERNEL, "efa", "expect_loaded efa in-tree; traffic")

    def test_a_kernel_that_fails_the_build_still_boots(self):
        self.new_machine("mlx5", "current")
        self.sh(f"{apt('current')}; cd /usr/src/verbena-{VERSION}; {BREAK}")
        self.assertRegex(self.sh(ADD_KERNEL),
                         r"(?s)make\.log.*skipped for module\(s\) verbena")
        self.boot(FIRST_KERNEL, "mlx5-ib",
                  f"expect_loaded mlx5_ib {VERSION}; traffic")
        said = self.boot(SECOND_KERNEL, "mlx5-ib",
                         "expect_loaded mlx5_ib in-tree; traffic; status")
        self.assertEqual(problems(said), ["not-built"])


@full
class Obstacles(InstallTest):
    def assert_stopped(self, kernel, reason):
        for command in (f"dkms install . -k {kernel}",
                        f"make install KERNELS={kernel}",
                        f"make KDIR=/lib/modules/{kernel}/build"):
            with self.subTest(command):
                said = self.refused(f"cd /srv/current/verbena; {command}")
                self.assertRegex(ours(said)[0], f"^cannot build .*{reason}")
                self.assertEqual(said.count("cannot build"), 1, said)
                self.assertNotIn("CC [M]", said)
                self.sh(f"{make('current', 'uninstall')}; "
                        "rm -rf /usr/src/verbena-*")

    def test_a_foreign_ib_core(self):
        kernel = machine.release(FIRST_KERNEL)
        self.new_machine(None, "current")
        self.sh(f"cd /lib/modules/{kernel}; mkdir -p updates/ofed; "
                "cp kernel/drivers/infiniband/core/ib_core.ko updates/ofed")
        self.assert_stopped(kernel, "ofed/ib_core.ko replaces .* \\(OFED\\)")

    def test_a_kernel_without_rdma(self):
        kernel = machine.release(FIRST_KERNEL)
        self.new_machine(None, "current")
        self.sh("sed -i /INFINIBAND/d "
                f"/lib/modules/{kernel}/build/include/config/auto.conf")
        self.assert_stopped(kernel, "it lacks CONFIG_INFINIBAND_USER_ACCESS")

    def test_an_old_kernel(self):
        self.new_machine(None, "current")
        self.sh("cd /lib/modules; cp -a 6.* 5.15.0-1-amd64")
        said = self.refused("dkms install /srv/current/verbena "
                            "-k 5.15.0-1-amd64")
        self.assertEqual(ours(said), ["cannot build for Linux 5.15.0-1-amd64: "
                                      "the oldest supported kernel is 6.1"])

    def test_an_unenrolled_key_leaves_the_in_tree_driver(self):
        self.new_machine("mlx5", "current")
        self.sh("dkms generate_mok")
        said = self.boot(FIRST_KERNEL, "mlx5-ib", f"""
            {ENFORCE_SIGNATURES}
            {apt('current')}
            modprobe -r mlx5_ib
            modprobe mlx5_ib
            expect_loaded mlx5_ib in-tree
            traffic
            status""")
        self.assertRegex("".join(ours(said)),
                         "mokutil --import /var/lib/dkms/mok.pub")
        self.assertEqual(problems(said), ["key-not-enrolled"])

    def test_the_advised_reload_spares_mlx5_core(self):
        self.new_machine("mlx5", "current")
        self.sh("echo mlx5_ib >>/etc/initramfs-tools/modules; "
                f"update-initramfs -uk all; {apt('current')}")
        said = self.boot(FIRST_KERNEL, "mlx5-ib", f"""
            rm /boot/initrd.img-*
            core=$(stat -c %i /sys/module/mlx5_core)
            advice=$(verbena status || true)
            sh -ec "$(grep -o "rmmod [^']*" <<<"$advice")"
            expect_loaded mlx5_ib {VERSION}
            [ $(stat -c %i /sys/module/mlx5_core) = $core ]
            status""")
        self.assertEqual(problems(said), [None])

    def test_status_names_each_cause(self):
        kernel = machine.release(FIRST_KERNEL)
        self.new_machine("mlx5", "current")
        self.sh("echo mlx5_ib >>/etc/initramfs-tools/modules; "
                f"update-initramfs -uk {kernel}")
        self.assertIn("still has the previous driver; run 'update-initramfs",
                      self.sh(apt("current")))
        said = self.boot(FIRST_KERNEL, "mlx5-ib", f"""
            expect_loaded mlx5_ib in-tree
            status
            rm /boot/initrd.img-{kernel}
            status
            modprobe -r mlx5_ib
            [ ! -d /sys/module/mlx5_core ]
            status
            mkdir -p /run/modprobe.d
            echo blacklist mlx5_ib >/run/modprobe.d/local.conf
            status
            rm /run/modprobe.d/local.conf
            modprobe mlx5_ib
            status
            dkms uninstall verbena/{VERSION}
            status
            modprobe -r mlx5_ib
            modprobe mlx5_ib
            echo DRIVERS=mlx4 >/etc/verbena.conf
            status
            rm /etc/verbena.conf /lib/modules/{kernel}/build
            status""")
        self.assertEqual(problems(said), [
            "stale-initramfs", "not-reloaded", "not-loaded", "blacklisted",
            None, "removed", "bad-configuration", "no-headers"])
        self.assertEqual(statuses(said)[4]["driver"], {
            "module": "mlx5_ib", "origin": "verbena", "version": VERSION})
