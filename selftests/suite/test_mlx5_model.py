# SPDX-License-Identifier: GPL-2.0
"""The in-tree mlx5 drivers and Debian's programs prove the mlx5 model."""
import json
import re

from ..lab.process import LabError
from .support import LabTest, full
from .test_traffic import BANDWIDTH, PAIR


def pingpong(kind, options="-c"):
    return f"ibv_{kind}_pingpong -g $RDMA_GID -n 50 {options}", r"50 iters in"


def perftest(kind, size, options=""):
    return (f"ib_{kind}_bw -x $RDMA_GID -F -n 100 {options}"
            + ("" if kind == "atomic" else f" -s {size}"),
            BANDWIDTH.format(size))


def with_long_cqes(command, success):
    return f"env MLX5_CQE_SIZE=128 {command}", success


# The command, and what its client prints once all data has moved.
PROGRAMS = {
    "rc": pingpong("rc", "-c -e"),
    "ud": pingpong("ud"),
    "write": perftest("write", 65536),
    "rc_in_cqe": pingpong("rc", "-c -s 32"),
    "rc_in_long_cqe": with_long_cqes(*pingpong("rc", "-c -s 64")),
    "uc": pingpong("uc"),
    "srq": pingpong("srq", "-c -q 4"),
    "xsrq": ("ibv_xsrq_pingpong -g $RDMA_GID -n 50", r"success"),
    "send": perftest("send", 128, "-I 128"),
    "read": perftest("read", 65536),
    "atomic": perftest("atomic", 8),
    "dc_send": with_long_cqes(*perftest("send", 32, "-c DC")),
    "dc_read": perftest("read", 4096, "-c DC"),
}

REPORT = r"""
grep . /sys/class/infiniband/$RDMA_DEV/ports/1/hw_counters/* >counters.$LAB_HOST
dmesg --level=warn,err >log.$LAB_HOST
"""

# It takes segmentation and checksums to move this.
STREAM = """
import random, socket, sys
data = random.Random(1).randbytes(2 << 20)
if sys.argv[1:]:
    socket.create_connection((sys.argv[1], 5000)).sendall(data)
else:
    peer = socket.create_server(("", 5000)).accept()[0]
    assert peer.makefile("rb").read() == data
"""

# rdma_cm takes QP1 and the headers that UD receives get.
NETWORK = r"""
pair stream python3 stream.py
if [ $LAB_HOST = 0 ]; then
    rping -s -V -C 5 &
    until rdma resource show cm_id | grep LISTEN; do sleep 0.1; done
    touch rping.listening
    wait $!
else
    until [ -e rping.listening ]; do sleep 0.1; done
    rping -c -v -V -C 5 -a $LAB_PEER
    cat /sys/class/infiniband/$RDMA_DEV/device/net/*/statistics/tx_bytes >sent
fi
"""

# The model offers no vendor-specific PCI capability, and no tc offloads.
# The probe for write combining is a race, which a busy host can lose.
EXPECTED = re.compile("mlx5_pci_vsc_init|mlx5e_tc_post_act_init|"
                      "Write combining is not supported")


class Mlx5Model(LabTest):
    def exchange(self, nic, kernel):
        share = self.scratch()
        script = PAIR + "".join(f"pair {name} {command}\n"
                                for name, (command, _) in PROGRAMS.items())
        self.lab(script + REPORT, nic=nic, kernel=kernel, driver="intree",
                 hosts=2, share=share, trace=share / "trace")

        for name, (_, success) in PROGRAMS.items():
            self.assertRegex((share / f"{name}.1").read_text(), success)
            for host in 0, 1:
                self.assertNotIn("invalid data",
                                 (share / f"{name}.{host}").read_text())
        for host in 0, 1:
            log = (share / f"log.{host}").read_text()
            self.assertEqual([line for line in re.findall(".*mlx5.*", log)
                              if not EXPECTED.search(line)], [])
        self.check_counters(share)
        self.check_trace(share / "trace")

    def check_counters(self, share):
        """The server has counted each program's 100 requests."""
        counted = dict(re.findall(r"(\w+):(\d+)",
                                  (share / "counters.0").read_text()))
        for kind in "write", "read", "atomic":
            self.assertEqual(int(counted[f"rx_{kind}_requests"]),
                             100 * sum(kind in name for name in PROGRAMS))

    def check_trace(self, path):
        records = list(map(json.loads, path.read_text().splitlines()))
        self.assertEqual([each for each in records
                          if each.get("event", "kernel-wqe") != "kernel-wqe"
                          or each.get("status")], [])
        self.assertEqual(records[-1]["name"], "disable_hca")
        for each in filter(lambda each: "opcode" in each, records):
            self.assertEqual(int(each["in"][:4], 16), each["opcode"])

    def test_refusals_say_what_to_use(self):
        with self.assertRaisesRegex(LabError, "use --driver intree"):
            self.try_lab("true", nic="mlx5")
        with self.assertRaisesRegex(LabError, "use --kernel 6.1, 6.12"):
            self.try_lab("true", nic="mlx5-ib", driver="intree",
                         kernel="debug")

    @full
    def test_tcp_and_rdma_cm(self):
        share = self.scratch()
        (share / "stream.py").write_text(STREAM)
        result = self.lab(PAIR + NETWORK, nic="mlx5", driver="intree",
                          hosts=2, share=share)
        self.assertEqual(result.output(1).count("ping data"), 5)
        self.assertGreater(int((share / "sent").read_text()), 2 << 20)

    @full
    def test_roce_6_1(self):
        self.exchange("mlx5", "6.1")

    @full
    def test_roce_6_12(self):
        self.exchange("mlx5", "6.12")

    @full
    def test_roce_newest(self):
        self.exchange("mlx5", "newest")

    @full
    def test_infiniband_6_1(self):
        self.exchange("mlx5-ib", "6.1")

    @full
    def test_infiniband_6_12(self):
        self.exchange("mlx5-ib", "6.12")

    @full
    def test_infiniband_newest(self):
        self.exchange("mlx5-ib", "newest")
