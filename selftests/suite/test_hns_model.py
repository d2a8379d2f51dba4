# SPDX-License-Identifier: GPL-2.0
"""The in-tree hns drivers and Debian's programs prove the hns model."""
import json
import re
from collections import Counter

from .support import LabTest, full
from .test_traffic import BANDWIDTH, PAIR


def pingpong(kind, options="-c"):
    return f"ibv_{kind}_pingpong -g $RDMA_GID -n 50 {options}", r"50 iters in"


def perftest(kind, size, options=""):
    # Without --no_ddp, perftest 25.01 puts an mlx5dv query to any device.
    return (f"ib_{kind}_bw -x $RDMA_GID -F -n 100 --no_ddp {options}"
            + ("" if kind == "atomic" else f" -s {size}"),
            BANDWIDTH.format(size))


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
    "xsrq": ("ibv_xsrq_pingpong -g $RDMA_GID -n 50", r"success"),
    "long_inline": perftest("write", 512, "-I 512 -l 4"),
}
# In the order of their templates. 6.1 cannot choose one for a QP.
ALGORITHMS = ("DCQCN", "LDCP", "HC3", "DIP")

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

# rdma_cm takes QP1. A jumbo frame takes several receive descriptors.
NETWORK = r"""
netdev=$(ls /sys/class/infiniband/$RDMA_DEV/device/net)
pair stream python3 stream.py
if [ $LAB_HOST = 0 ]; then
    rping -s -V -C 5 &
    until rdma resource show cm_id | grep LISTEN; do sleep 0.1; done
    touch rping.listening
    wait $!
else
    until [ -e rping.listening ]; do sleep 0.1; done
    rping -c -v -V -C 5 -a $LAB_PEER
    cat /sys/class/net/$netdev/statistics/tx_bytes >sent
fi
ip link set $netdev mtu 9000
until ping -c 1 -W 1 -M do -s 8000 $LAB_PEER; do sleep 0.1; done
"""

LOG = "dmesg --level=warn,err >log.$LAB_HOST\n"

# 6.1 takes the mask of congestion algorithms for the number of one.
EXPECTED_ON_6_1 = "invalid type(15) for congestion selection"
# hclge's periodic queries get EBUSY if a reset overtakes them.
EXPECTED_IN_RESETS = "-16"

# For one guest. `traffic` moves checked data through an RQ and an SRQ.
ALONE = r"""
alone() {
    "$@" >/tmp/server 2>&1 &
    until [ -n "$(ss -Hltn)" ] || ! kill -0 $! 2>/dev/null; do sleep 0.1; done
    "$@" localhost
    wait $!
    cat /tmp/server
}
device=$(readlink -f /sys/class/infiniband/$RDMA_DEV/device)
netdev=$(ls $device/net)
port=/sys/class/infiniband/$RDMA_DEV/ports/1
await_port() {
    until grep -qs $1 $port/state; do sleep 0.1; done
}
traffic() {
    await_port ACTIVE
    until RDMA_GID=$(ibv_devinfo -v | sed -n \
        's/.*GID\[ *\([0-9]*\)\].*::ffff:192.168.78.1, RoCE v2/\1/p') &&
        [ -n "$RDMA_GID" ]; do sleep 0.1; done
    alone ibv_rc_pingpong -g $RDMA_GID -c -e -n 300 -r 4000 -s 20000
    alone ibv_srq_pingpong -g $RDMA_GID -c -n 300 -r 2000 -q 2
}
await_resets() {
    until [ $(dmesg | grep -c 'RoCE client reinit finished') = $1 ]; do
        sleep 0.2
    done
}
reload() {
    rmmod hns_roce_hw_v2
    lab-set "$@"
    modprobe hns_roce_hw_v2
}
"""

SCC = r"""
from contextlib import closing
from pyverbs.cq import CQ
from pyverbs.device import Context
from pyverbs.pd import PD
from pyverbs.pyverbs_error import PyverbsRDMAError
from pyverbs.qp import QP, QPAttr, QPCap, QPInitAttr
import errno, os, subprocess

context = Context(name=os.environ["RDMA_DEV"])
pd, cq = PD(context), CQ(context, 64)
for settings in ("scc-done-after=1", "scc-done-after=3", "scc-done-after=0",
                 "scc-done-after=1 fail-command=scc_clear:6",
                 "fail-command=modify_qp", "fw-latency-us=2000"):
    subprocess.run(["lab-set", *settings.split()], check=True)
    subprocess.run(["lab-mark", settings], check=True)
    try:
        wanted = QPInitAttr(qp_type=2, scq=cq, rcq=cq, cap=QPCap())
        with closing(QP(pd, wanted)) as qp:
            qp.to_init(QPAttr())
        print("outcome: ok")
    except PyverbsRDMAError as error:
        print("outcome:", errno.errorcode[error.error_code])
subprocess.run(["lab-mark", "end"], check=True)
"""

# What `ethtool --reset DEV dedicated` does.
RESET_FUNCTION = r"""
import array, fcntl, socket, struct, sys
request = array.array("I", [0x34, 0xffff])
fcntl.ioctl(socket.socket(), 0x8946,
            struct.pack("16sP16x", sys.argv[1].encode(),
                        request.buffer_info()[0]))
"""


def read_trace(path):
    return list(map(json.loads, path.read_text().splitlines()))


def bits(data, high, low):
    number = int.from_bytes(bytes.fromhex(data), "little")
    return number >> low & (1 << high - low + 1) - 1


def posts(records, name):
    return [each for each in records if each.get("mailbox") == name]


class HnsModel(LabTest):
    def run_in(self, share, script, nic, **options):
        """Runs the in-tree driver, and returns the result and the trace."""
        result = self.lab(script + LOG, nic=nic, driver="intree", share=share,
                          trace=share / "trace", **options)
        return result, read_trace(share / "trace")

    def check_clean(self, share, records, events=(), expected=None):
        """No complaint in a log, and nothing refused or odd in the trace."""
        for log in share.glob("log.*"):
            lines = re.findall(".*(?:hns|hclge|infiniband).*", log.read_text())
            self.assertEqual([line for line in lines
                              if not expected or expected not in line], [])
        self.assertEqual([each["reason"] for each in records
                          if each.get("event") == "reset"], list(events))
        self.assertEqual(
            [each for each in records if "mark" not in each and
             (each.get("event"), each.get("status")) not in
             ((None, 0), ("mailbox-done", 1), ("reset", None))], [])
        for each in records:
            if "opcode" in each:
                self.assertEqual(bits(each["in"], 15, 0), each["opcode"])

    def exchange(self, nic, kernel):
        programs = dict(PROGRAMS)
        chooses = nic == "hns09" and kernel != "6.1"
        if nic == "hns09":
            programs |= HIP09_PROGRAMS
        for name in ALGORITHMS if chooses else ():
            programs[name] = perftest("write", 4096, f"--congest_type={name}")
        share = self.scratch()
        (share / "stream.py").write_text(STREAM)
        result, records = self.run_in(
            share, PAIR + NETWORK + "".join(
                f"pair {name} {command}\n"
                for name, (command, _) in programs.items()),
            nic, kernel=kernel, hosts=2)

        self.assertEqual(result.output(1).count("ping data"), 5)
        self.assertGreater(int((share / "sent").read_text()), 2 << 20)
        for name, (_, success) in programs.items():
            self.assertRegex((share / f"{name}.1").read_text(), success)
            for host in 0, 1:
                self.assertNotIn("invalid data",
                                 (share / f"{name}.{host}").read_text())
        self.check_clean(share, records,
                         expected=kernel == "6.1" and EXPECTED_ON_6_1)
        self.assertEqual(
            {bits(each["buffer"], 455, 448) // 64
             for each in posts(records, "modify_qp")},
            set(range(len(ALGORITHMS))) if chooses else {0})
        self.assertEqual(any(each.get("name") == "scc_clear"
                             for each in records), nic == "hns")

    def check_traffic(self, result, rounds):
        self.assertEqual(result.output().count("300 iters in"), 4 * rounds)
        self.assertNotIn("invalid data", result.output())

    @full
    def test_hip08_6_1(self):
        self.exchange("hns", "6.1")

    @full
    def test_hip08_6_12(self):
        self.exchange("hns", "6.12")

    @full
    def test_hip08_newest(self):
        self.exchange("hns", "newest")

    @full
    def test_hip09_6_1(self):
        self.exchange("hns09", "6.1")

    @full
    def test_hip09_6_12(self):
        self.exchange("hns09", "6.12")

    @full
    def test_hip09_newest(self):
        self.exchange("hns09", "newest")

    @full
    def test_scc_clearing_and_faults(self):
        share = self.scratch()
        (share / "scc.py").write_text(SCC)
        result, records = self.run_in(share, "python3 scc.py\n", "hns")
        self.assertEqual(re.findall("outcome: (.*)", result.output()),
                         ["ok", "ok", "ETIMEDOUT", "EINVAL", "EIO", "ok"])

        steps = []
        for each in records:
            if "mark" in each:
                steps.append(Counter())
            elif steps:
                steps[-1][each.get("name")] += 1
        self.assertEqual([step["scc_query"] for step in steps],
                         [1, 3, 6, 0, 1, 1, 0])

    @full
    def test_link_and_resets(self):
        share = self.scratch()
        (share / "reset_function.py").write_text(RESET_FUNCTION)
        result, records = self.run_in(share, ALONE + """
            lab-set link=down
            await_port DOWN
            lab-set link=up
            traffic
            python3 reset_function.py $netdev
            await_resets 1
            traffic
            lab-set reset=global
            await_resets 2
            traffic
            """, "hns")
        self.check_traffic(result, 3)
        self.check_clean(share, records, ("function", "global"),
                         EXPECTED_IN_RESETS)

    @full
    def test_hops_and_missing_capabilities(self):
        share = self.scratch()
        result, records = self.run_in(share, ALONE + """
            traffic
            grep . $port/hw_counters/[rt]x_pkt
            reload table-hops=0 buffer-hops=2 wqe-hops=1 no-cap=direct-wqe \
                no-cap=cq-record-doorbell no-cap=srq-record-doorbell
            traffic
            reload table-hops=2 buffer-hops=3 wqe-hops=3 \
                no-cap=qp-record-doorbell no-cap=flow-control no-cap=atomic
            traffic
            ibv_devinfo -v | grep atomic_cap
            """, "hns09")
        self.check_traffic(result, 3)
        self.check_clean(share, records)
        # 600 messages of five packets, and 600 or a few more of one.
        counted = re.findall(r"x_pkt:(\d+)", result.output())
        self.assertEqual(counted, [counted[0]] * 2)
        self.assertGreaterEqual(int(counted[0]), 600 * 5 + 600)
        self.assertIn("ATOMIC_NONE", result.output())
        self.assertEqual([bits(each["in"], 73, 72) for each in records
                          if each.get("name") == "set_geometry"], [1, 0, 2])
        self.assertEqual({(bits(each["buffer"], 127, 126),
                           bits(each["buffer"], 320, 320))
                          for each in posts(records, "create_cq")},
                         {(1, 1), (2, 0), (3, 0)})
        self.assertEqual({bits(each["buffer"], 94, 93) for each in
                          posts(records, "modify_qp")}, {0, 1, 2, 3})

    @full
    def test_debug_kernel(self):
        """Its IOMMU shows whether the model touches memory that is gone."""
        # On amd64, libhns crashes when it writes a direct WQE.
        share = self.scratch()
        result, records = self.run_in(share, ALONE + """
            lab-set reset=global
            await_resets 1
            traffic
            """, "hns09", kernel="debug", settings=["no-cap=direct-wqe"])
        self.check_traffic(result, 1)
        self.check_clean(share, records, ("global",), EXPECTED_IN_RESETS)
