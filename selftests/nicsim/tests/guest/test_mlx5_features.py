# SPDX-License-Identifier: GPL-2.0
"""The mlx5 model's optional features, as a guest's driver shows them."""
import faulthandler
import fcntl
import json
import os
import struct
import subprocess
import unittest
from pathlib import Path

import pyverbs.enums as e
from pyverbs.addr import AH, AHAttr, GlobalRoute
from pyverbs.cq import CQ
from pyverbs.device import Context
from pyverbs.mr import MR
from pyverbs.pd import PD
from pyverbs.qp import ECE, QP, QPAttr, QPCap, QPInitAttr
from pyverbs.srq import SRQ, SrqAttr, SrqInitAttr
from pyverbs.wr import SGE, RecvWR, SendWR

DEVICE, GID_INDEX = os.environ["RDMA_DEV"], int(os.environ["RDMA_GID"])
PORT = Path("/sys/class/infiniband", DEVICE, "ports/1")
GRH_SIZE, QKEY = 40, 0x5eed1234
TEXT = b"through the model"
TARGET = 1024
REGISTER_AGENT, ENABLE_PKEY = 0xc01c1b01, 0x1b03
# Only turns a hang into a failure.
SECONDS_PER_TEST = 120


def lab_set(*settings):
    subprocess.run(["lab-set", *settings], check=True)


def sysfs(name):
    return int((PORT / name).read_text(), 0)


class Verbs(unittest.TestCase):
    def setUp(self):
        faulthandler.dump_traceback_later(SECONDS_PER_TEST, exit=True)
        self.context = Context(name=DEVICE)
        self.addCleanup(self.context.close)
        self.pd = PD(self.context)
        self.cq = CQ(self.context, 16)
        self.mr = MR(self.pd, 4096, e.IBV_ACCESS_LOCAL_WRITE |
                     e.IBV_ACCESS_RELAXED_ORDERING)
        self.mr.write(TEXT, len(TEXT))

    def path(self):
        route = GlobalRoute(dgid=self.context.query_gid(1, GID_INDEX),
                            sgid_index=GID_INDEX)
        return AHAttr(dlid=self.context.query_port(1).lid,
                      is_global=1, gr=route)

    def create(self, kind, srq=None):
        return QP(self.pd, QPInitAttr(kind, scq=self.cq, rcq=self.cq, srq=srq,
                                      cap=QPCap(4, 4), sq_sig_all=0))

    def start(self, qp):
        """Takes a QP to RTS, with itself as its peer."""
        attr = QPAttr()
        attr.qkey, attr.dest_qp_num = QKEY, qp.qp_num
        attr.ah_attr = self.path()
        qp.to_rts(attr)
        return qp

    def state(self, qp):
        return qp.query(e.IBV_QP_STATE)[0].qp_state

    def receive(self, queue):
        queue.post_recv(RecvWR(num_sge=1, sg=[
            SGE(self.mr.buf + TARGET, 1024, self.mr.lkey)]))

    def send(self, qp, path=None, number=0, key=None):
        wr = SendWR(num_sge=1, send_flags=0,
                    sg=[SGE(self.mr.buf, len(TEXT), key or self.mr.lkey)])
        if path:
            wr.set_wr_ud(AH(self.pd, attr=path), number, QKEY)
        qp.post_send(wr)

    def completion(self):
        while not (found := self.cq.poll()[1]):
            pass
        return found[0]

    def arrived(self, offset=0):
        self.assertEqual(self.completion().status, e.IBV_WC_SUCCESS)
        self.assertEqual(self.mr.read(len(TEXT), TARGET + offset), TEXT)

    def event_after(self, setting):
        lab_set(setting)
        event = self.context.get_async_event()
        event.ack()
        return event.event_type


class Offered(Verbs):
    def test_ece(self):
        qp = self.create(e.IBV_QPT_RC)
        offer = qp.query_ece()
        self.assertEqual(offer.options, 0x1000000f)
        qp.set_ece(ECE(offer.vendor_id, 0x10000031))
        self.assertEqual(self.start(qp).query_ece().options, 0x10000001)

    def test_alternate_path(self):
        qp, attr = self.start(self.create(e.IBV_QPT_RC)), QPAttr()
        attr.alt_ah_attr = self.path()
        attr.alt_port_num, attr.alt_timeout = 1, 13
        attr.path_mig_state = e.IBV_MIG_REARM
        mask = e.IBV_QP_ALT_PATH | e.IBV_QP_PATH_MIG_STATE
        if "Ethernet" in (PORT / "link_layer").read_text():
            # ib_core refuses alternate paths on RoCE.
            mask = e.IBV_QP_PATH_MIG_STATE
        qp.modify(attr, mask)
        found = qp.query(mask)[0]
        self.assertEqual(found.path_mig_state, e.IBV_MIG_REARM)
        self.assertEqual(found.alt_timeout,
                         13 if mask & e.IBV_QP_ALT_PATH else 0)

    def test_drained_queue_resumes(self):
        qp = self.start(self.create(e.IBV_QPT_RC))
        self.assertEqual(
            self.event_after(f"async-event=sq-drained:{qp.qp_num}"),
            e.IBV_EVENT_SQ_DRAINED)
        self.receive(qp)
        self.send(qp)
        self.assertEqual(self.state(qp), e.IBV_QPS_SQD)
        qp.modify(QPAttr(qp_state=e.IBV_QPS_RTS), e.IBV_QP_STATE)
        self.arrived()

    def test_failed_send_queue_resumes(self):
        qp = self.start(self.create(e.IBV_QPT_UD))
        self.send(qp, self.path(), qp.qp_num, key=self.mr.lkey ^ 1)
        self.assertEqual(self.completion().status, e.IBV_WC_LOC_PROT_ERR)
        self.assertEqual(self.state(qp), e.IBV_QPS_SQE)
        qp.modify(QPAttr(qp_state=e.IBV_QPS_RTS), e.IBV_QP_STATE)
        self.receive(qp)
        self.send(qp, self.path(), qp.qp_num)
        self.arrived(GRH_SIZE)

    def test_events_of_queue_pairs(self):
        qp = self.start(self.create(e.IBV_QPT_RC))
        lab_set(f"async-event=access-error:{qp.qp_num + 1}")
        for name, kind in [("path-migrated", e.IBV_EVENT_PATH_MIG),
                           ("migration-failed", e.IBV_EVENT_PATH_MIG_ERR),
                           ("qp-fatal", e.IBV_EVENT_QP_FATAL)]:
            self.assertEqual(
                self.event_after(f"async-event={name}:{qp.qp_num}"), kind)
        self.assertEqual(self.state(qp), e.IBV_QPS_ERR)

    def test_resource_dump(self):
        qp = self.start(self.create(e.IBV_QPT_UD))
        shown = subprocess.check_output(
            ["rdma", "-j", "-r", "resource", "show", "qp", "link",
             f"{DEVICE}/1", "lqpn", str(qp.qp_num)])
        self.assertIn(struct.pack(">I", QKEY),
                      bytes(json.loads(shown)[0]["data"]))

    def test_quiet_counters(self):
        files = ["hw_counters/np_cnp_sent", "hw_counters/duplicate_request",
                 "hw_counters/rx_icrc_encapsulated", "counters/port_xmit_wait",
                 "hw_counters/roce_slow_restart", "counters/port_rcv_errors"]
        (PORT / "hw_counters/lifespan").write_text("0")
        lab_set(*(f"counter={Path(name).name}:{value}"
                  for value, name in enumerate(files, 1)))
        self.assertEqual(list(map(sysfs, files)), [1, 2, 3, 4, 5, 6])


class Roce(Verbs):
    def test_multicast(self):
        """pyverbs cannot attach a QP, and mckey needs no SA only on RoCE."""
        mckey = ["stdbuf", "-oL", "mckey", "-m", "239.1.2.3", "-C", "3",
                 "-b", "192.168.78.1"]
        with subprocess.Popen(mckey, stdout=subprocess.PIPE,
                              text=True) as member:
            self.assertTrue(any("joined" in line for line in member.stdout))
            subprocess.run([*mckey, "-s"], check=True, capture_output=True)
            self.assertIn("data transfers complete", member.stdout.read())
        self.assertEqual(sysfs("counters/multicast_xmit_packets"), 3)


class Withheld(Verbs):
    """For a device without any optional capability."""

    def test_a_message_reaches_an_srq(self):
        srq = SRQ(self.pd, SrqInitAttr(SrqAttr()))
        self.receive(srq)
        qp = self.start(self.create(e.IBV_QPT_RC, srq))
        self.send(qp)
        self.arrived()

    def test_no_ece(self):
        self.assertEqual(self.create(e.IBV_QPT_RC).query_ece().options, 0)

    def test_no_multicast(self):
        self.assertEqual(self.context.query_device().max_mcast_qp_attach, 0)

    def test_only_the_basic_counters(self):
        names = {each.name for each in PORT.glob("hw_counters/*")}
        self.assertIn("rx_write_requests", names)
        self.assertFalse(names & {"np_cnp_sent", "rx_icrc_encapsulated",
                                  "out_of_sequence", "req_cqe_error",
                                  "packet_seq_err"})


class GeneralServices(Verbs):
    """For InfiniBand."""

    CLASS, SEND = 0x21, 3

    def test_a_mad_comes_from_qp1(self):
        mad = struct.pack(">4B20x", 1, self.CLASS, 1, self.SEND) + TEXT
        with open("/dev/infiniband/umad0", "r+b", buffering=0) as umad:
            fcntl.ioctl(umad, ENABLE_PKEY)
            agent = fcntl.ioctl(umad, REGISTER_AGENT, struct.pack(
                "=4xQ8x3B5x", 1 << self.SEND, 1, self.CLASS, 1))[:4]
            umad.write(agent + struct.pack(">16xIIH34x", 1, 0x80010000,
                                           sysfs("lid")) + mad.ljust(256))
            received = umad.read(4096)
        self.assertEqual(struct.unpack_from(">I", received, 20), (1,))
        self.assertIn(TEXT, received)


class Subnet(Verbs):
    """For InfiniBand."""

    LID_ROUTED, DIRECTED = 0x01, 0x81

    def get(self, kind, attribute):
        """Asks our own port through ib_umad, as smpquery does."""
        lid = 0xffff if kind == self.DIRECTED else sysfs("lid")
        mad = struct.pack(">4B4xQH2xI8xHH220x", 1, kind, 1, 1, 99, attribute,
                          0, 0xffff, 0xffff)
        with open("/dev/infiniband/umad0", "r+b", buffering=0) as umad:
            fcntl.ioctl(umad, ENABLE_PKEY)
            agent = fcntl.ioctl(umad, REGISTER_AGENT,
                                struct.pack("20x3B5x", 0, kind, 1))[:4]
            umad.write(agent + struct.pack("4I", 0, 60000, 0, 0) +
                       struct.pack(">8xH34x", lid) + mad)
            reply = umad.read(4096)[64:]
        self.assertEqual((reply[3], reply[5]), (0x81, 0))
        return reply[64:]

    def test_node_info_by_both_routes(self):
        guid = (PORT / "../../node_guid").read_text().strip().replace(":", "")
        for kind in self.DIRECTED, self.LID_ROUTED:
            self.assertEqual(self.get(kind, 0x11)[12:20].hex(), guid)

    def test_port_counters(self):
        lab_set("counter=symbol_error_counter:258")
        self.assertEqual(sysfs("counters/symbol_error"), 258)

    def test_changes_by_a_manager(self):
        self.assertEqual(self.event_after("lid=9"), e.IBV_EVENT_LID_CHANGE)
        self.assertEqual(self.context.query_port(1).lid, 9)
        self.assertEqual(self.event_after("pkey=40:32769"),
                         e.IBV_EVENT_PKEY_CHANGE)
        self.assertEqual(sysfs("pkeys/40"), 0x8001)
        self.assertEqual(self.event_after("async-event=client-reregister"),
                         e.IBV_EVENT_CLIENT_REREGISTER)

    def test_a_manager_is_announced_while_it_runs(self):
        with open("/dev/infiniband/issm0", "rb"):
            self.assertTrue(sysfs("cap_mask") & e.IBV_PORT_SM)
        self.assertFalse(sysfs("cap_mask") & e.IBV_PORT_SM)
