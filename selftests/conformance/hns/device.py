# SPDX-License-Identifier: GPL-2.0
"""Scenarios for the device as a whole: loading, capabilities and contexts."""
import contextlib
import mmap
from collections.abc import Callable

from ..memory import HUGE, HUGE_PAGE, PAGE
from ..puppet import Gone, Puppet
from ..uverbs import Reply, State, handle_of, need
from . import port
from .bench import Bench, bench_of, loaded
from .bits import bits, members
from .context import (CHOOSES_CONGESTION, OTHER_QUEUES, QUEUES, XRC_SRQ,
                      Context)
from .qp import Kind
from .registers import DIRECT_WINDOW

DOORBELL_SIZE = 8


def load(guest: Puppet) -> None:
    """Every recording starts with this."""
    with loaded(guest) as bench:
        context = bench.open()
        context.query_device()
        context.query_port()
        context.try_qp(Kind.RC)
        context.qp(Kind.RC, State.INIT).query()


def unload(guest: Puppet) -> None:
    """Unloads under an application; every recording ends with this."""
    bench = bench_of(guest)
    bench.configure(())
    bench.load()
    context = bench.open()
    context.qp(Kind.RC, State.RTS)
    context.reg_mr(QUEUES, PAGE)
    bench.unload()
    context.alloc_pd()
    bench.close()
    with bench.aside(), contextlib.suppress(Gone):
        guest.request("exit", 0)


def tour(bench: Bench) -> None:
    """Uses everything that a capability or a hop count can change."""
    context = bench.open()
    context.query_device()
    context.query_port()
    context.try_ah()
    for access in (1, 15):
        context.try_mr(QUEUES, 3 * PAGE, access)
    context.try_mr(HUGE, 2 * HUGE_PAGE)
    mr = handle_of(need(context.reg_mr(QUEUES, 3 * PAGE)))
    context.rereg_mr(mr, 5, OTHER_QUEUES, 5 * PAGE, 7, context.pd)
    context.destroy("mr", mr)

    for depth in (64, 1 << 17):
        context.try_cq(depth=depth, vector=1)
    context.moderate_cq(context.cq, 5, 7)
    context.try_srq(max_wr=8192, max_sge=32)
    context.try_srq(srq_type=XRC_SRQ)
    for kind in Kind:
        context.try_qp(kind)
    context.try_qp(Kind.RC, is_srq=1)
    context.try_qp(Kind.RC, log_sq_bb_count=15, max_send_sge=8,
                   max_recv_wr=8192, max_recv_sge=32)
    for algorithm in members("hns_congestion").values():
        context.try_qp(Kind.RC, comp_mask=CHOOSES_CONGESTION,
                       cong_type_flags=algorithm)
    qp = context.qp(Kind.RC)
    qp.move(State.INIT, qp_access_flags=14)
    qp.advance(State.RTS)
    qp.query()
    qp.move(State.ERR)
    port.send_one(bench, context.gid)


def mappings(context: Context) -> None:
    cq = need(context.create_cq()).number("driver.cqn")
    ring_cq = members("hns_register")["doorbell"], bits("doorbell").pack(
        DOORBELL_SIZE, queue=cq, kind=members("hns_doorbell_kind")["ring_cq"])
    context.map("the doorbell", 0, store=ring_cq)
    context.map("it for reading", 0, protection=mmap.PROT_READ)
    context.map("too much of it", 0, 2 * PAGE)
    context.map("nothing", 1 << 30)
    if not context.is_hip09:
        return
    for qp in [context.qp(kind, State.RTS) for kind in (Kind.RC, Kind.UD)]:
        key = qp.created.number("driver.dwqe_mmap_key")
        context.map("a QP's window", key, DIRECT_WINDOW, store=(
            0, bits("doorbell").pack(DOORBELL_SIZE, queue=qp.number)))
        context.map("a page of it", key)
        context.map("it from its second page", key + PAGE, DIRECT_WINDOW)
        qp.destroy()
        context.map("one that is gone", key, DIRECT_WINDOW)


def contexts(bench: Bench) -> None:
    for config in (0, 1, 2, 4, 0xffffffff):
        Context(bench.guest, config=config).close()
    for changes in ({"reserved": 1}, {"request_size": 16}, {"request_size": 4},
                    {"request_size": 0}, {"response_size": 8}):
        Context(bench.guest, **changes).close()
    for _ in range(2):
        mappings(bench.open())


def numbers(bench: Bench) -> None:
    """Fills banks and table pages, empties them, and fills the gaps."""
    contexts = [bench.open() for _ in range(5)]
    for context in contexts:
        qps = [context.qp(Kind.RC) for _ in range(5)]
        for qp in qps[1::2]:
            qp.destroy()
        context.qp(Kind.RC, State.RTR)
    contexts[1].close()
    bench.contexts.remove(contexts[1])

    context = bench.open()
    verbs: dict[str, Callable[[], Reply | None]] = {
        "cq": context.create_cq, "srq": context.create_srq,
        "mr": lambda: context.reg_mr(QUEUES, PAGE), "pd": context.alloc_pd}
    for kind, create in verbs.items():
        handles = [handle_of(need(create())) for _ in range(70)]
        for handle in (*handles[::3], *handles[1::3], *handles[2::3]):
            context.destroy(kind, handle)
        create()
