# SPDX-License-Identifier: GPL-2.0
"""The in-tree hns drivers prove the model's settings and resets."""
import re
from collections import Counter

from .hns_trace import LOG, HnsTest, bits, named, posts, read_trace
from .support import full

# hclge's periodic queries get EBUSY if a reset overtakes them.
EXPECTED_IN_RESETS = "-16"

# Not "srq", whose root goes with the last SRQ.
ECC_MEMORIES = ("qp", "cq", "mr", "scc", "address", "qp-timer", "cq-timer")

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


@full
class HnsModel(HnsTest):
    def run_in(self, share, script, nic, **options):
        """Runs the in-tree driver, and returns the result and the trace."""
        result = self.lab(script + LOG, nic=nic, driver="intree", share=share,
                          trace=share / "trace", **options)
        return result, read_trace(share / "trace")

    def check_traffic(self, result, rounds):
        self.assertEqual(result.output().count("300 iters in"), 4 * rounds)
        self.assertNotIn("invalid data", result.output())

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

    def link_and_resets(self, nic):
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
            """, nic)
        self.check_traffic(result, 3)
        self.check_clean(share, records, ("function", "global"),
                         EXPECTED_IN_RESETS)

    def test_link_and_resets(self):
        self.link_and_resets("hns")

    def test_link_and_resets_of_a_vf(self):
        self.link_and_resets("hns09-vf")

    def test_functions_and_alarms(self):
        share = self.scratch()
        result, records = self.run_in(share, ALONE + f"""
            traffic
            for memory in {" ".join(ECC_MEMORIES)}; do
                lab-set ecc-error=$memory
                until grep -q "ecc-repaired.*\\"$memory\\"" trace; do
                    sleep 0.1
                done
            done
            traffic
            lab-set alarm=aeq-overflow
            await_resets 1
            await_port ACTIVE
            """, "hns09", kernel="6.1", settings=["functions=3"])
        self.check_traffic(result, 2)
        self.check_clean(share, records, ["function"],
                         "AEQ overflow|invalid type|" + EXPECTED_IN_RESETS,
                         ["ecc-repaired"])
        # Two probes, and then the VFs' shares are taken back.
        self.assertEqual([bits(each["in"], 71, 64) for each in
                          named(records, "assign_resources")],
                         [0, 1, 2, 0, 1, 2, 2, 1])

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
        self.assertEqual([bits(each["in"], 73, 72) for each in
                          named(records, "set_geometry")], [1, 0, 2])
        self.assertEqual({(bits(each["buffer"], 127, 126),
                           bits(each["buffer"], 320, 320))
                          for each in posts(records, "create_cq")},
                         {(1, 1), (2, 0), (3, 0)})
        self.assertEqual({bits(each["buffer"], 94, 93) for each in
                          posts(records, "modify_qp")}, {0, 1, 2, 3})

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
