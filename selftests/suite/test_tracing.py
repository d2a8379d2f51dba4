# SPDX-License-Identifier: GPL-2.0
"""Seeing inside: tracepoints, dynamic debug, and scripts/lab trace."""
import errno
import re

from ..lab import cache, nics, process
from .hns_trace import read_trace
from .support import LabTest, full

VERBS = """
import os, sys
from pyverbs import cq, device, enums, pd, pyverbs_error, qp

def move(state, mask=0):
    attr = qp.QPAttr(qp_state=state)
    attr.port_num = 1
    try:
        pair.modify(attr, enums.IBV_QP_STATE | mask)
    except pyverbs_error.PyverbsError:
        pass

def count(verb):
    if sys.argv[1] == "mlx5":
        os.system(f"rdma statistic qp {verb} lqpn {pair.qp_num}")

name, is_efa = os.environ["RDMA_DEV"], sys.argv[1] == "efa"
context = device.Context(name=name)
domain, queue = pd.PD(context), cq.CQ(context, 16)
pair = qp.QP(domain, qp.QPInitAttr(
    enums.IBV_QPT_UD if is_efa else enums.IBV_QPT_RC, scq=queue, rcq=queue,
    cap=qp.QPCap(max_send_wr=16, max_recv_wr=16)))
print("QP", pair.qp_num, flush=True)
to_init = enums.IBV_QP_PKEY_INDEX | enums.IBV_QP_PORT | (
    enums.IBV_QP_QKEY if is_efa else enums.IBV_QP_ACCESS_FLAGS)

count(f"bind link {name}/1")
move(enums.IBV_QPS_RTS)
os.system(f"lab-set fail-command={sys.argv[2]}")
move(enums.IBV_QPS_INIT, to_init)
move(enums.IBV_QPS_INIT, to_init)
count(f"unbind link {name}/1 cntn $(rdma statistic qp show | cut -d' ' -f4 | "
      "head -n 1)")
move(enums.IBV_QPS_RESET)
"""

SCRIPT = """
module=$1
shift
echo "module $module format refused: +p" >/proc/dynamic_debug/control
mount -t tracefs tracefs /sys/kernel/tracing
cd /sys/kernel/tracing
lab-mark start
echo 1 >events/verbena/enable
python3 -c "$@"
cat trace
lab-mark end
dmesg | grep refused:

# Before the device has a name, too.
rmmod $module
echo >trace
modprobe $module
echo "PROBE $(grep -c verbena_command_end trace)"
"""


def events(said, kind):
    return [dict(pair.split("=") for pair in fields.split())
            for fields in re.findall(f": verbena_{kind}: (.*)", said)]


def readable(*arguments):
    return process.capture([cache.CHECKOUT / "scripts/lab", "trace",
                            *arguments])


class Tracing(LabTest):
    def observe(self, nic, to_init, kernel="6.12"):
        found, trace = nics.find(nic), self.scratch() / "trace"
        self.said = said = self.lab(
            ["bash", "-euo", "pipefail", "-c", SCRIPT, "-", found.module, VERBS,
             found.family, to_init], nic=nic, kernel=kernel,
            trace=trace).output()
        self.qpn = re.search(r"(?m)^QP (\d+)", said)[1]

        moves = events(said, "qp_transition")
        failure = next(each["err"] for each in events(said, "command_end")
                       if each["err"] != "0")
        self.assertEqual(
            [(each["qpn"], each["from"], each["to"], each["err"])
             for each in moves],
            [(self.qpn, "RESET", "RTS", f"-{errno.EINVAL}"),
             (self.qpn, "RESET", "INIT", failure),
             (self.qpn, "RESET", "INIT", "0"),
             (self.qpn, "INIT", "RESET", "0")])
        self.assertRegex(" ".join({each["device"]
                                   for each in events(said, r"\w+")}),
                         r"^0000:00:0\d\.0$")
        self.assertEqual(*(sorted((each["queue"], each["opcode"])
                                  for each in events(said, f"command_{end}"))
                           for end in ("start", "end")))
        self.assertRegex(said, r"refused: .*from (state )?0 to 3")
        self.assertRegex(said, r"PROBE [1-9]")

        records = read_trace(trace)
        start, end = (records.index({"mark": name})
                      for name in ("start", "end"))
        self.received = [each for each in records[start:end]
                         if "opcode" in each and each["queue"] != "nic"]
        status, text = readable(trace)
        self.assertEqual(status, 0, text)
        self.assertNotRegex(text, r"\* reg-write")
        self.text = re.sub(r"\n +", " ", text.split("--- start\n")[1])
        self.trace = trace

    def opcodes(self, queue):
        return [int(each["opcode"], 0)
                for each in events(self.said, "command_start")
                if each["queue"] == queue]

    def efa(self, kernel):
        self.observe("efa", "modify_qp", kernel)
        self.assertEqual(self.opcodes("admin"),
                         [each["opcode"] for each in self.received])
        self.assertRegex(self.text, (
            rf"\[0] create_qp .* -> .*qpn={int(self.qpn):#x}\b.*\n"
            r"\[0] modify_qp FAILED with status 6: .*\bstate=0x1\b"))
        self.assertIn("* reg-write name=aq_doorbell",
                      readable("--all", self.trace)[1])

    def test_efa(self):
        self.efa("6.12")

    @full
    def test_efa_6_1(self):
        self.efa("6.1")

    @full
    def test_efa_newest(self):
        self.efa("newest")

    @full
    def test_mlx5(self):
        self.observe("mlx5-ib", "rst2init_qp")
        # For the first context, mlx5_core has a test of its own to run.
        names = [each["name"] for each in self.received]
        expected = [each["opcode"]
                    for each in self.received[names.index("alloc_pd"):]]
        self.assertEqual(self.opcodes("command")[-len(expected):], expected)

        found = re.findall(rf"verbena_counter_(\w+): \S+ qpn={self.qpn} (.*)",
                           self.said)
        number = int(events(self.said, "counter_bind")[0]["bound"])
        self.assertEqual(found, [
            ("bind", f"bound={number} counts_into=0 err=0"),
            ("switch", f"bound={number} counts_into={number} err=0"),
            ("unbind", f"bound=0 counts_into={number} err=0"),
            ("switch", "bound=0 counts_into=0 err=0")])
        self.assertRegex(self.text, rf"rst2init_qp qpn={int(self.qpn):#x} "
                                    rf".*qpc.counter_set_id={number:#x}\b")

    @full
    def test_hns(self):
        self.observe("hns", "modify_qp")
        self.assertEqual(self.opcodes("command"),
                         [each["opcode"] for each in self.received])
        self.assertEqual(len(self.opcodes("mailbox")),
                         sum("mailbox" in each for each in self.received))
        self.assertRegex(self.text, rf"mailbox modify_qp tag={int(self.qpn):#x}"
                                    r" .*\bstate=0x1\b")


class Readable(LabTest):
    def test_what_is_no_trace_is_refused(self):
        file = self.scratch() / "trace"
        self.assertEqual(readable(file), (
            1, f"lab: cannot read {file}: No such file or directory\n"))
        for bad in b"text", b"[]", b"{}", b"\xff", b'{"opcode": 1, "in"':
            with self.subTest(bad):
                file.write_bytes(b'{"mark": "here"}\n' + bad)
                status, said = readable(file)
                self.assertEqual(status, 1)
                self.assertCountEqual(said.splitlines(), [
                    "--- here", f"lab: {file}:2: this is no record of a trace"])
