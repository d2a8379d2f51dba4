# SPDX-License-Identifier: GPL-2.0
"""Scenarios for what `rdma resource` shows."""
from ..memory import HUGE, HUGE_PAGE, PAGE
from ..netlink import DUMP, number
from ..uverbs import State
from .bench import Bench
from .context import QUEUES, XRC_SRQ
from .qp import Kind

DETAILS = ("DRIVER_", "RES_RAW")


def show(bench: Bench, kind: str, **named: int) -> None:
    """Asks for the details and the raw context of one resource.

    Unless it is named, that is the newest.
    """
    netlink, key = bench.netlink, f"RES_{kind}N"
    listed = netlink.observe(f"list each {kind}", f"RES_{kind}_GET", DETAILS,
                             DUMP)
    netlink.observe(f"dump a {kind}", f"RES_{kind}_GET_RAW", DETAILS,
                    **named or {key: number(listed or [], key)})


def resources(bench: Bench) -> None:
    context = bench.open()
    show(bench, "CQ")
    for start, length in ((QUEUES, PAGE), (QUEUES, 3000 * PAGE),
                          (HUGE, 2 * HUGE_PAGE)):
        context.reg_mr(start, length)
        show(bench, "MR")
    for state in (State.INIT, State.RTS):
        for algorithm in range(4 if bench.is_hip09 else 1):
            qp = context.qp(Kind.RC, state, max_send_sge=5,
                            comp_mask=bench.is_hip09, cong_type_flags=algorithm)
            show(bench, "QP", RES_LQPN=qp.number, PORT_INDEX=1)
            qp.destroy()


def shared_queues(bench: Bench) -> None:
    context = bench.open()
    context.create_srq(srq_type=XRC_SRQ if bench.is_hip09 else 0)
    show(bench, "SRQ")
