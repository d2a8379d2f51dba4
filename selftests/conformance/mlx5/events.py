# SPDX-License-Identifier: GPL-2.0
"""Scenarios for async events, and for the states that only the device sets."""
import itertools
import mmap
import struct

from ..masks import Mask
from ..memory import PAGE
from ..uverbs import State, need
from .attributes import Kind, optional
from .bench import Bench
from .context import BASIC_SRQ, OTHER_QUEUES, RECORDS, XRC_SRQ
from .qp import Qp

SEND, DOORBELL = 0x0a, 0x800
QP_EVENTS = ("established", "last-wqe", "path-migrated", "migration-failed",
             "qp-fatal", "access-error", "invalid-request")


def announce(bench: Bench, events: int, name: str, number: int) -> None:
    guest = bench.guest
    with guest.step(f"{name} event"):
        guest.set(f"async-event={name}:{number}")
        guest.told("event", guest.await_data(events))


def async_events(bench: Bench) -> None:
    context = bench.open()
    events = context.open_events()
    for handle, name in enumerate(QP_EVENTS, 1):
        qp = context.qp(Kind.RC, State.RTS, user_handle=handle)
        announce(bench, events, name, qp.number)
        qp.query()
        qp.destroy()
    for srq_type, name in itertools.product((BASIC_SRQ, XRC_SRQ),
                                            ("srq-limit", "srq-fatal")):
        srq = need(context.create_srq(srq_type=srq_type, user_handle=0x20))
        announce(bench, events, name, srq.number("driver.srqn"))
    announce(bench, events, "cq-error",
             need(context.create_cq()).number("driver.cqn"))

    # No verb leads to SQD, but one leads out of it.
    for kind in (Kind.RC, Kind.UC, Kind.UD, Kind.XRC_INITIATOR):
        for goal, mask in ((State.RTS, 0), (State.ERR, 0), (State.SQD, 0),
                           (State.RTS, optional(kind, State.SQD, State.RTS))):
            qp = context.qp(kind, State.RTS)
            announce(bench, events, "sq-drained", qp.number)
            qp.state = State.SQD
            qp.query()
            qp.move(goal, mask)
            qp.destroy()
    bench.guest.call("close", events)


def break_send_queue(bench: Bench, qp: Qp, doorbell: int) -> None:
    """Posts a send whose key names nothing, and waits for the error."""
    def store(address: int, data: bytes) -> None:
        for at, (word,) in enumerate(struct.iter_unpack("<Q", data)):
            bench.guest.call("store", address + 8 * at, word)

    address = bytes(48 if qp.kind == Kind.UD else 0)
    wqe = struct.pack(">2I8x", SEND, qp.number << 8 | 2 + len(address) // 16)
    with bench.aside():
        store(OTHER_QUEUES, wqe + address + struct.pack(">2IQ", 8, 0x7fff00, 0))
        store(RECORDS + PAGE - 8, struct.pack(">2I", 0, 1 + bool(address)))
        store(doorbell, wqe[:8])
        while need(qp.query())["qp_state"] == State.RTS:
            pass
        store(RECORDS + PAGE - 8, bytes(8))
    qp.state = State.SQE


def send_errors(bench: Bench) -> None:
    """Leaves SQE, which only a failed send can reach."""
    context = bench.open()
    page = bench.guest.call("mmap", 0, PAGE, mmap.PROT_WRITE, mmap.MAP_SHARED,
                            context.fd, need(context.uar).number("mmap_offset"))
    for kind, extra in ((Kind.UD, Mask.QKEY), (Kind.UC, Mask.ACCESS)):
        for goal, mask in ((State.RTS, 0), (State.RTS, extra | Mask.CUR_STATE),
                           (State.ERR, 0), (State.RESET, 0)):
            qp = context.qp(kind, State.RTS, buf_addr=OTHER_QUEUES,
                            max_recv_wr=0, rq_wqe_count=0, rq_wqe_shift=0,
                            db_addr=RECORDS + PAGE - 8)
            break_send_queue(bench, qp, page + DOORBELL)
            qp.query()
            qp.move(goal, mask)
            qp.destroy()
    bench.guest.call("munmap", page, PAGE)
