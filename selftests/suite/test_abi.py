# SPDX-License-Identifier: GPL-2.0
"""The user ABI: our headers against the kernel's, and raw driver data."""
import re

from ..lab import kernels, process, toolbox
from ..lab.cache import CHECKOUT
from .kselftests import KselftestRun
from .support import LabTest, full

HEADER = CHECKOUT / "include/uapi/verbena/efa-abi.h"

# What to replace in the header, with what, and the complaint that must follow.
MISTAKES = (
    (r"VERSION\s+1", "VERSION 2", "EFA_UVERBS_ABI_VERSION differs in value"),
    (r"TYPE_SRD = 0", "TYPE_SRD = 1", "TYPE_SRD differs in value"),
    (r"__u16 pdn", "__s16 pdn", "pdn differs in type"),
    (r"(__u32 rq_ring_size;)(.*?)(__u32 sq_ring_size;)", r"\3\2\1",
     "rq_ring_size differs in offset"),
    (r"reserved_58\[5\]", "reserved_58[4]", "has unnamed padding"),
    (r"__u16 pdn;", "__u16 pdn; __u64 added;", "no member named .added."),
    (r"TYPE_SRD = 0", "TYPE_SRD = 0, EFA_ADDED", ".EFA_ADDED. undeclared"),
    (r"\nenum", "\n#define EFA_ADDED 1\nenum", ".EFA_ADDED. undeclared"),
    (r"\nenum", "\nunion efa_added { int a; };\nenum", "cannot check"),
    (r"__u8 sl;", "__u8 sl : 8;", "cannot check"),
)


def newest_uapi():
    return kernels.source("newest") / "include/uapi"


class Headers(LabTest):
    def test_agree_with_the_newest_kernel(self):
        output = toolbox.make(
            ["-C", CHECKOUT / "selftests", "O=/tmp", "check-abi",
             f"KERNEL_UAPI={newest_uapi()}"], "comparing the headers")
        for header in HEADER.parent.iterdir():
            self.assertRegex(output, rf"{header.name}: [1-9].* agree")

    def test_every_kind_of_mistake_is_found(self):
        folder = self.scratch()
        for pattern, replacement, complaint in MISTAKES:
            with self.subTest(complaint):
                (folder / HEADER.name).write_text(re.sub(
                    pattern, replacement, HEADER.read_text(), count=1,
                    flags=re.DOTALL))
                status, output = process.capture(toolbox.command(
                    [CHECKOUT / "selftests/abi/compare_headers.py",
                     newest_uapi() / "rdma", folder / HEADER.name],
                    {str(folder): folder}))
                self.assertEqual(status, 1, output)
                self.assertRegex(output, complaint)


class DriverData(KselftestRun):
    def check_abi(self, kernel, **options):
        self.check(["abi"], set(), kernel, **options)

    def test_6_12(self):
        self.check_abi("6.12")

    def test_6_1_with_old_rdma_core(self):
        self.check_abi("6.1", old_library=True)

    @full
    def test_intree(self):
        self.check_abi("newest", driver="intree")

    @full
    def test_newest(self):
        self.check_abi("newest")

    @full
    def test_debug(self):
        self.check_abi("debug")
