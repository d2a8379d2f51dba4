# SPDX-License-Identifier: GPL-2.0
"""Debian's unmodified programs, between two guests."""
import json
import re
import shutil

from ..lab import build
from .support import LabTest, full

# Host 0 serves; host 1 starts its client once the server listens.
PAIR = r"""
pair() {
    local name=$1 status=0
    shift
    if [ "$LAB_HOST" = 0 ]; then
        "$@" >"$name.0" 2>&1 &
        until [ -n "$(ss -Hltn)" ] || ! kill -0 $! 2>/dev/null; do
            sleep 0.1
        done
        touch "$name.listening"
        wait $! || status=$?
    else
        until [ -e "$name.listening" ]; do sleep 0.1; done
        "$@" "$LAB_PEER" >"$name.1" 2>&1 || status=$?
    fi
    [ $status = 0 ] || cat "$name.$LAB_HOST"
    return $status
}
"""

BANDWIDTH = r"(?m)^ +{} +100(\s+[\d.]+){{3}}"

# The command, and what its client prints once all data has moved.
EFA_PROGRAMS = {
    "ud": ("ibv_ud_pingpong -g $RDMA_GID -n 50 -c", r"50 iters in"),
    "ud_events": ("ibv_ud_pingpong -g $RDMA_GID -n 50 -c -e", r"50 iters in"),
    "send": ("ib_send_bw -c SRD -x $RDMA_GID -F -n 100 -s 4096",
             BANDWIDTH.format(4096)),
    "read": ("ib_read_bw -c SRD -x $RDMA_GID -F -n 100",
             BANDWIDTH.format(65536)),
    "write": ("ib_write_bw -c SRD -x $RDMA_GID -F -n 100 --write_with_imm "
              "--unsolicited_write", BANDWIDTH.format(65536)),
    "libfabric": ("fi_pingpong -p efa -e rdm -c", r"(?m)^4k +10 +=10 "),
    # The default fabric, efa-direct, has no messages beyond one packet.
    "libfabric_large": ("fi_pingpong -p efa -f efa -e rdm -c -I 2",
                        r"(?m)^1m +2 +=2 "),
    "checked_write": ("./unsolicited_write", r"16 SRD writes"),
}


class Pairs(LabTest):
    def run_pairs(self, programs, share, afterwards="", **options):
        script = PAIR + "".join(f"pair {name} {command}\n"
                                for name, (command, _) in programs.items())
        self.lab(script + afterwards, hosts=2, share=share, **options)

        for name, (_, success) in programs.items():
            self.assertRegex((share / f"{name}.1").read_text(), success)
        for log in share.glob("*.[01]"):
            self.assertNotIn("invalid data", log.read_text())


class Traffic(Pairs):
    def exchange(self, kernel, driver):
        share = self.scratch()
        shutil.copy(build.program("selftests/demo") / "unsolicited_write",
                    share)
        self.run_pairs(EFA_PROGRAMS, share, kernel=kernel, driver=driver)

    def test_a_intree_proves_the_model(self):
        self.exchange("newest", "intree")

    @full
    def test_verbena_6_1(self):
        self.exchange("6.1", "verbena")

    @full
    def test_verbena_6_12(self):
        self.exchange("6.12", "verbena")

    def test_verbena_newest(self):
        self.exchange("newest", "verbena")

    @full
    def test_verbena_debug(self):
        self.exchange("debug", "verbena")


def pingpong(kind, options="-c"):
    return f"ibv_{kind}_pingpong -g $RDMA_GID -n 20 {options}", r"20 iters in"


def perftest(kind, size, options=""):
    return (f"ib_{kind}_bw -x $RDMA_GID -F -n 100 {options}"
            + ("" if kind == "atomic" else f" -s {size}"),
            BANDWIDTH.format(size))


def with_long_cqes(command, success):
    return f"env MLX5_CQE_SIZE=128 {command}", success


MLX5_PROGRAMS = {
    "rc": pingpong("rc", "-c -e"),
    "ud": pingpong("ud"),
    "rc_in_cqe": pingpong("rc", "-c -s 32"),
    "rc_in_long_cqe": with_long_cqes(*pingpong("rc", "-c -s 64")),
    "uc": pingpong("uc"),
    "srq": pingpong("srq", "-c -q 4"),
    "xsrq": ("ibv_xsrq_pingpong -g $RDMA_GID -n 20", r"success"),
    "send": perftest("send", 128, "-I 128"),
    "read": perftest("read", 65536),
    "write": perftest("write", 65536),
    "atomic": perftest("atomic", 8),
    "dc_send": with_long_cqes(*perftest("send", 32, "-c DC")),
    "dc_read": perftest("read", 4096, "-c DC"),
    "dc_write": perftest("write", 4096, "-c DC"),
    "dc_atomic": perftest("atomic", 8, "-c DC"),
}

REPORT = r"""
grep . /sys/class/infiniband/$RDMA_DEV/ports/1/hw_counters/* >counted.$LAB_HOST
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
RDMA_CM = r"""
if [ $LAB_HOST = 0 ]; then
    rping -s -V -C 5 &
    until rdma resource show cm_id | grep LISTEN; do sleep 0.1; done
    touch rping.listening
    wait $!
else
    until [ -e rping.listening ]; do sleep 0.1; done
    rping -c -v -V -C 5 -a $LAB_PEER >rping.1
fi
"""

TCP = r"""
pair stream python3 stream.py
cat /sys/class/infiniband/$RDMA_DEV/device/net/*/statistics/tx_bytes \
    >sent.$LAB_HOST
"""

# Nothing tells the client when the server's buffers are posted, and frames
# before that are lost. So it sends until the server has counted enough.
RAW_ETHERNET = r"""
cat /sys/class/infiniband/$RDMA_DEV/device/net/*/address >mac.new.$LAB_HOST
mv mac.new.$LAB_HOST mac.$LAB_HOST
until [ -e mac.$((1 - LAB_HOST)) ]; do sleep 0.1; done
frames() {
    raw_ethernet_bw -d $RDMA_DEV -F -n 100 -s 1024 "$@" \
        --local_mac $(cat mac.$LAB_HOST) \
        --remote_mac $(cat mac.$((1 - LAB_HOST))) >frames.$LAB_HOST 2>&1
}
if [ $LAB_HOST = 0 ]; then
    trap 'touch served' EXIT
    frames --server
else
    until [ -e served ]; do frames --client; done
fi
"""

# The model offers no vendor-specific PCI capability, and no tc offloads.
# The probe for write combining is a race, which a busy host can lose.
EXPECTED_LOG = re.compile("mlx5_pci_vsc_init|mlx5e_tc_post_act_init|"
                          "Write combining is not supported")
# The debug kernel's objection to a page in two MRs, which the lab judges.
SHARED_PAGE = re.compile(r".*cacheline tracking EEXIST(?s:.*?)Mapped at:"
                         r"(?:\n.*\]  .*)*")


class Mlx5Traffic(Pairs):
    def exchange(self, nic, kernel, driver, names=tuple(MLX5_PROGRAMS)):
        share, is_roce = self.scratch(), nic == "mlx5"
        self.run_pairs({name: MLX5_PROGRAMS[name] for name in names}, share,
                       (RDMA_CM if is_roce else "") + REPORT, nic=nic,
                       kernel=kernel, driver=driver, trace=share / "trace")

        if is_roce:
            self.assertEqual(
                (share / "rping.1").read_text().count("ping data"), 5)
        for log in share.glob("log.[01]"):
            text = SHARED_PAGE.sub("", log.read_text())
            self.assertEqual(
                [line for line in re.findall(".*mlx5.*", text)
                 if not EXPECTED_LOG.search(line)], [])
        self.check_counters(share, names)
        self.check_trace(share / "trace")

    def check_counters(self, share, names):
        """The server has counted each program's 100 requests."""
        counted = dict(re.findall(r"(\w+):(\d+)",
                                  (share / "counted.0").read_text()))
        for kind in "write", "read", "atomic":
            self.assertEqual(int(counted[f"rx_{kind}_requests"]),
                             100 * sum(kind in name for name in names))

    def check_trace(self, path):
        records = [each for each in map(json.loads,
                                        path.read_text().splitlines())
                   if each.get("event") != "kernel-wqe"]
        self.assertEqual([each for each in records
                          if "event" in each or each["status"]], [])
        self.assertEqual(records[-1]["name"], "disable_hca")
        for each in records:
            self.assertEqual(int(each["in"][:4], 16), each["opcode"])

    def raw_ethernet(self, kernel, driver):
        share = self.scratch()
        self.run_pairs({}, share, RAW_ETHERNET, nic="mlx5", kernel=kernel,
                       driver=driver)
        for host in range(2):
            self.assertRegex((share / f"frames.{host}").read_text(),
                             BANDWIDTH.format(1024))

    def test_verbena_briefly(self):
        self.exchange("mlx5", "6.12", "verbena",
                      ("rc", "ud", "xsrq", "write", "dc_send"))

    @full
    def test_a_intree_raw_ethernet(self):
        self.raw_ethernet("6.12", "intree")

    @full
    def test_verbena_raw_ethernet(self):
        self.raw_ethernet("6.12", "verbena")

    @full
    def test_a_intree_netdev_carries_tcp(self):
        share = self.scratch()
        (share / "stream.py").write_text(STREAM)
        self.run_pairs({}, share, TCP, nic="mlx5", kernel="newest",
                       driver="intree")
        self.assertGreater(int((share / "sent.1").read_text()), 2 << 20)

    @full
    def test_a_intree_roce_6_1(self):
        self.exchange("mlx5", "6.1", "intree")

    @full
    def test_a_intree_roce_6_12(self):
        self.exchange("mlx5", "6.12", "intree")

    @full
    def test_a_intree_roce_newest(self):
        self.exchange("mlx5", "newest", "intree")

    @full
    def test_a_intree_infiniband_6_1(self):
        self.exchange("mlx5-ib", "6.1", "intree")

    @full
    def test_a_intree_infiniband_6_12(self):
        self.exchange("mlx5-ib", "6.12", "intree")

    @full
    def test_a_intree_infiniband_newest(self):
        self.exchange("mlx5-ib", "newest", "intree")

    @full
    def test_verbena_roce_6_1(self):
        self.exchange("mlx5", "6.1", "verbena")

    @full
    def test_verbena_roce_6_12(self):
        self.exchange("mlx5", "6.12", "verbena")

    @full
    def test_verbena_roce_newest(self):
        self.exchange("mlx5", "newest", "verbena")

    @full
    def test_verbena_infiniband_6_1(self):
        self.exchange("mlx5-ib", "6.1", "verbena")

    @full
    def test_verbena_infiniband_6_12(self):
        self.exchange("mlx5-ib", "6.12", "verbena")

    @full
    def test_verbena_infiniband_newest(self):
        self.exchange("mlx5-ib", "newest", "verbena")

    @full
    def test_verbena_roce_debug(self):
        self.exchange("mlx5", "debug", "verbena")


# Deleting a namespace sends the device home from a work item of the kernel's.
NAMESPACE = r"""
pci=$(basename "$(readlink /sys/class/infiniband/$RDMA_DEV/device)")
ip netns add away
devlink dev reload "pci/$pci" netns away
[ -z "$(devlink dev show)" ]
ip netns delete away
until [ -n "$(devlink dev show)" ] && ibv_devinfo; do sleep 0.2; done
"""


class Mlx5Namespace(LabTest):
    @full
    def test_the_device_returns_from_a_deleted_namespace(self):
        self.assertIn("hca_id", self.lab(NAMESPACE, nic="mlx5").output())
