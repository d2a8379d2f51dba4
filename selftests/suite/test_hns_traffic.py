# SPDX-License-Identifier: GPL-2.0
"""Debian's unmodified programs, between two guests with hns NICs."""
from . import test_traffic
from .hns_trace import LOG, HnsTest, bits, named, posts, read_trace
from .support import full
from .test_traffic import RDMA_CM, STREAM, TCP, Pairs, pingpong


def perftest(kind, size, options=""):
    # Without --no_ddp, perftest 25.01 puts an mlx5dv query to any device.
    return test_traffic.perftest(kind, size, f"--no_ddp {options}")


# The command, and what its client prints once all data has moved.
PROGRAMS = {
    "rc": pingpong("rc", "-c -e -s 20000"),
    "srq": pingpong("srq", "-c -q 4"),
    "send": perftest("send", 32, "-I 32"),
    "read": perftest("read", 65536),
    "write": perftest("write", 65536),
    "atomic": perftest("atomic", 8),
}
HIP09_PROGRAMS = {
    "ud": pingpong("ud", "-c -s 1000"),
    "ud_inline": pingpong("ud", "-c -s 7"),
    "xsrq": ("ibv_xsrq_pingpong -g $RDMA_GID -n 20", r"success"),
    "long_inline": perftest("write", 512, "-I 512 -l 4"),
}
# In the order of their templates.
ALGORITHMS = ("DCQCN", "LDCP", "HC3", "DIP")
TEMPLATES_PER_ALGORITHM = 64

# A jumbo frame takes several receive descriptors.
JUMBO = r"""
ip link set $(ls /sys/class/infiniband/$RDMA_DEV/device/net) mtu 9000
until ping -c 1 -W 1 -M do -s 8000 $LAB_PEER; do sleep 0.1; done
"""

# It takes the mask of congestion algorithms for the number of one.
EXPECTED_OF_INTREE_6_1 = r"invalid type\(15\) for congestion selection"


@full
class HnsTraffic(Pairs, HnsTest):
    def exchange(self, nic, kernel, driver):
        is_old = (driver, kernel) == ("intree", "6.1")
        algorithms = () if nic == "hns" or is_old else ALGORITHMS
        programs = PROGRAMS | ({} if nic == "hns" else HIP09_PROGRAMS)
        for name in algorithms:
            programs[name] = perftest("write", 4096, f"--congest_type={name}")
        # The netdev is the distribution's under either driver.
        ethernet = TCP + JUMBO if driver == "intree" else ""
        share = self.scratch()
        (share / "stream.py").write_text(STREAM)
        self.run_pairs(programs, share, RDMA_CM + ethernet + LOG, nic=nic,
                       kernel=kernel, driver=driver, trace=share / "trace")

        self.assertEqual((share / "rping.1").read_text().count("ping data"), 5)
        if ethernet:
            self.assertGreater(int((share / "sent.1").read_text()), 2 << 20)
        records = read_trace(share / "trace")
        self.check_clean(share, records,
                         expected=EXPECTED_OF_INTREE_6_1 if is_old else "")
        self.assertEqual(
            {bits(each["buffer"], 455, 448) // TEMPLATES_PER_ALGORITHM
             for each in posts(records, "modify_qp")},
            set(range(len(algorithms) or 1)))
        self.assertEqual(bool(named(records, "scc_clear")), nic == "hns")

    def test_a_intree_hip08_6_1(self):
        self.exchange("hns", "6.1", "intree")

    def test_a_intree_hip08_6_12(self):
        self.exchange("hns", "6.12", "intree")

    def test_a_intree_hip08_newest(self):
        self.exchange("hns", "newest", "intree")

    def test_a_intree_hip09_6_1(self):
        self.exchange("hns09", "6.1", "intree")

    def test_a_intree_hip09_6_12(self):
        self.exchange("hns09", "6.12", "intree")

    def test_a_intree_hip09_newest(self):
        self.exchange("hns09", "newest", "intree")

    def test_a_intree_vf_6_1(self):
        self.exchange("hns09-vf", "6.1", "intree")

    def test_a_intree_vf_newest(self):
        self.exchange("hns09-vf", "newest", "intree")

    def test_verbena_hip08_6_1(self):
        self.exchange("hns", "6.1", "verbena")

    def test_verbena_hip08_6_12(self):
        self.exchange("hns", "6.12", "verbena")

    def test_verbena_hip08_newest(self):
        self.exchange("hns", "newest", "verbena")

    def test_verbena_hip09_6_1(self):
        self.exchange("hns09", "6.1", "verbena")

    def test_verbena_hip09_6_12(self):
        self.exchange("hns09", "6.12", "verbena")

    def test_verbena_hip09_newest(self):
        self.exchange("hns09", "newest", "verbena")

    def test_verbena_vf_6_1(self):
        self.exchange("hns09-vf", "6.1", "verbena")

    def test_verbena_vf_newest(self):
        self.exchange("hns09-vf", "newest", "verbena")
