# SPDX-License-Identifier: GPL-2.0
"""Building and installing the modules, as an operator does."""
import subprocess

from ..lab import build, cache, dkms, kernels, nics, process, toolbox
from .support import LabTest, full, hns_kernel

# What each kernel has. A change here must follow from a change in the kernel.
PROBED = {"6.1": {"RDMA_ITER_H"}}
PROBED["6.12"] = PROBED["6.1"] | {
    "IB_SPEED_XDR", "CREATE_CQ_ATTRS", "REG_DMABUF_ATTRS", "IB_RATE_800_GBPS",
    "RES_SUBTYPE", "VM_FLAGS_CLEAR", "MLX5_COMP_EQN_GET", "MLX5_PRIV_BFREG",
    "MLX5_WC_SUPPORT_GET", "MLX5_CQ_UAR_INDEX", "FILL_RES_SRQ",
    "MMAP_DISASSOCIATE"}
PROBED["newest"] = PROBED["6.12"] - {"REG_DMABUF_ATTRS"} | {
    "IB_IS_UDATA_IN_EMPTY", "IB_UMEM_GET_VA", "IB_UMEM_GET_CQ_BUF",
    "CREATE_USER_CQ", "REG_MR_DMAH", "QUERY_PORT_SPEED", "RESIZE_USER_CQ",
    "COUNTER_PORT", "COUNTER_INIT", "CORE_PORT_EVENTS", "IB_RATE_1600_GBPS",
    "IB_UMEM_GET_ATTR_OR_VA"}

HNS_MODULE = "hns/hns-roce-hw-v2.ko"


def probed(tree):
    text = (tree / "drivers/compat/probed.h").read_text()
    return {line.split()[1].removeprefix("HAVE_")
            for line in text.splitlines() if line.startswith("#define")}


class Build(LabTest):
    def builds_without_a_warning(self, kernel, arch):
        headers = (hns_kernel(kernel).headers if arch == "arm64" else
                   kernels.headers(kernel))
        tree = build.verbena_modules(headers)
        # Debian's 6.1 headers lack the BTF that modules' BTF builds on.
        said = [line for line in (tree.parent / "log").read_text().splitlines()
                if not line.startswith("Skipping BTF generation")]
        # Nor do its amd64 kernels have hns3.
        has_hns = arch == "arm64"
        self.assertEqual(set(said), set() if has_hns else {
            f"verbena: skipping hns-roce-hw-v2 for Linux {headers.release}: "
            "it has no hns3"})
        self.assertEqual((tree / "drivers" / HNS_MODULE).exists(), has_hns)
        self.assertEqual(probed(tree), PROBED[kernel])
        for module in "efa/efa.ko", "mlx5/mlx5_ib.ko":
            self.assertIn(
                {"amd64": "X86-64", "arm64": "AArch64"}[arch],
                toolbox.check(["readelf", "-h", tree / "drivers" / module]))

    def test_amd64(self):
        for kernel in kernels.SUITES:
            with self.subTest(kernel):
                self.builds_without_a_warning(kernel, "amd64")

    @full
    def test_arm64_newest(self):
        self.builds_without_a_warning("newest", "arm64")

    @full
    def test_arm64_6_12(self):
        self.builds_without_a_warning("6.12", "arm64")

    @full
    def test_arm64_6_1(self):
        self.builds_without_a_warning("6.1", "arm64")

    def make(self, tree, *arguments):
        return process.capture(toolbox.command(
            ["make", f"-j{process.jobs()}", *arguments], cwd=tree))

    def fresh_tree(self):
        tree = self.scratch() / "tree"
        build.copy_driver(tree)
        return tree

    def test_a_broken_toolchain_stops_the_build(self):
        tree = self.fresh_tree()
        kdir = f"KDIR={kernels.headers('6.12').path}"

        status, said = self.make(tree, kdir, "KCFLAGS=-fno-such-option")
        self.assertNotEqual(status, 0)
        self.assertRegex(said, "verbena: cannot build for Linux 6.12.*"
                               "cannot build an RDMA driver")

        # This makes the probe that must fail compile.
        status, said = self.make(tree, kdir, "KCFLAGS=-Dno_such_operation=mmap")
        self.assertNotEqual(status, 0)
        self.assertIn("the compiler accepts code that is wrong", said)
        self.assertEqual(list(tree.rglob("*.o")), [])

    def test_missing_headers_are_named(self):
        status, said = self.make(self.fresh_tree(), "KDIR=/no/such")
        self.assertNotEqual(status, 0)
        self.assertIn("No kernel headers in /no/such", said)

    @full
    def test_probes_follow_the_kernel_and_ignore_warnings(self):
        tree = self.fresh_tree()
        before = set(tree.rglob("*"))
        for kernel in ("6.1", "newest"):
            kdir = f"KDIR={kernels.headers(kernel).path}"
            # These flags fail the build itself, but only after the probes.
            self.make(tree, kdir, "KCFLAGS=-Werror -Wpedantic -Wpadded")
            self.assertEqual(probed(tree), PROBED[kernel])
        self.assertEqual(self.make(tree, kdir)[0], 0)
        self.assertEqual(self.make(tree, kdir, "clean")[0], 0)
        self.assertEqual(set(tree.rglob("*")), before)


class Dkms(LabTest):
    @full
    def test_demo(self):
        demo = subprocess.run(["make", "demo"], cwd=cache.CHECKOUT, text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.assertEqual(demo.returncode, 0, demo.stdout)
        self.assertRegex(demo.stdout, r"(?s)Installing \S+/updates/dkms/efa.ko"
                         r".*# modprobe efa.*PORT_ACTIVE.*no receive posted, "
                         r"16 unsolicited completions, 524288 bytes checked"
                         r".*updates/dkms/mlx5_ib.ko"
                         r".*rx_write_requests 100\s+rx_read_requests 0"
                         r".*rx_write_requests 0\s+rx_read_requests 30"
                         r".*hns_roce_hw_v2.*20 iters in.*scc_reset_flag"
                         r"\s+0x8509 +scc_clear +(QP \d+)"
                         r"(\s+0x850a +scc_query +not done){2}"
                         r"\s+0x850a +scc_query +done"
                         r"\s+0x8504 +modify_qp +\1 to INIT")

    def shadows_and_restores(self, kernel):
        intree = build.intree_module(nics.find("efa"), kernel,
                                     kernels.headers(kernel))
        system = dkms.System(kernel, self.scratch(), [intree / "efa.ko"])

        # The lab itself checks which of the two drivers a guest has loaded.
        system.dkms("install", ".")
        log, = system.mounts["/var/lib/dkms"].rglob("log/make.log")
        self.assertNotRegex(log.read_text(), r"(?i)warning:|objtool")
        self.lab("ibv_devinfo", kernel=kernel, modules=system.modules)
        system.remove()
        self.lab("ibv_devinfo; ! modinfo verbena_core", kernel=kernel,
                 modules=system.modules, driver="intree")

    @full
    def test_install_and_remove_6_1(self):
        self.shadows_and_restores("6.1")

    @full
    def test_install_and_remove_newest(self):
        self.shadows_and_restores("newest")

    @full
    def test_install_and_remove_hns(self):
        """Of the kernels, only 6.1 makes the build look into /boot."""
        system = dkms.System("6.1", self.scratch(), arch=nics.HNS.arch,
                             packaged_modules=nics.HNS.packaged_modules)
        guest = dict(nic="hns", kernel="6.1", modules=system.modules)
        self.assertRegex(system.dkms("install", "."),
                         r"Installing \S+/updates/dkms/hns-roce-hw-v2.ko")
        self.lab("ibv_devinfo", **guest)

        # What was built is removed, even if it could not be built again.
        (system.mounts["/boot"] / f"vmlinuz-{system.release}").unlink()
        system.remove()
        self.lab("ibv_devinfo; ! modinfo verbena_core", driver="intree",
                 **guest)


class Probe(LabTest):
    @full
    def test_every_pci_id(self):
        for device in range(0xefa0, 0xefa5):
            with self.subTest(hex(device)):
                said = self.lab("ibv_devinfo", settings=[f"pci-id={device:x}"])
                self.assertRegex(said.output(), rf"vendor_part_id:\s+{device}")
