# SPDX-License-Identifier: GPL-2.0
"""Our user ABI headers against the kernel's. The kselftests send raw data."""
import re

from ..lab import kernels, process, toolbox
from ..lab.cache import CHECKOUT
from .support import LabTest

HEADERS = CHECKOUT / "include/uapi/verbena"

# What to replace in the header, with what, and the complaint that must follow.
EFA_MISTAKES = (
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
MLX5_MISTAKES = (
    (r"__u32 max_tso", "__s32 max_tso", "max_tso differs in type"),
    (r"struct mlx5_ib_tso_caps tso_caps",
     "struct mlx5_ib_cqe_comp_caps tso_caps", "tso_caps differs in type"),
    (r"__aligned_u64 access_key", "__s64 access_key",
     "access_key differs in type"),
)
HNS_MISTAKES = (
    (r"DIRECT_WQE = 1 << 5", "DIRECT_WQE = 1 << 4",
     "DIRECT_WQE differs in value"),
    (r"(__u8 tc_mode;)(\s*)(__u8 priority;)", r"\3\2\1",
     "tc_mode differs in offset"),
)


def newest_uapi():
    return kernels.source("newest") / "include/uapi"


class Headers(LabTest):
    def test_agree_with_the_newest_kernel(self):
        output = toolbox.make(
            ["-C", CHECKOUT / "selftests", "O=/tmp", "check-abi",
             f"KERNEL_UAPI={newest_uapi()}"], "comparing the headers")
        for header in HEADERS.iterdir():
            self.assertRegex(output, rf"{header.name}: [1-9].* agree")

    def test_every_kind_of_mistake_is_found(self):
        self.assert_found(HEADERS / "efa-abi.h", EFA_MISTAKES)
        self.assert_found(HEADERS / "mlx5-abi.h", MLX5_MISTAKES)
        self.assert_found(HEADERS / "hns-abi.h", HNS_MISTAKES)

    def assert_found(self, header, mistakes):
        folder = self.scratch()
        for pattern, replacement, complaint in mistakes:
            with self.subTest(complaint):
                (folder / header.name).write_text(re.sub(
                    pattern, replacement, header.read_text(), count=1,
                    flags=re.DOTALL))
                status, output = process.capture(toolbox.command(
                    [CHECKOUT / "selftests/abi/compare_headers.py",
                     newest_uapi() / "rdma", folder / header.name],
                    {str(folder): folder}))
                self.assertEqual(status, 1, output)
                self.assertRegex(output, complaint)
