# SPDX-License-Identifier: GPL-2.0
"""Scenarios for raw packet QPs, work queues and RSS."""
from ..masks import UPWARDS
from ..memory import HUGE
from ..uverbs import State, describe, handle_of, need
from . import counters, flows, pairs
from .attributes import Flag, Kind
from .bench import Bench
from .context import SMALL_UARS, Context
from .events import announce
from .queues import BUFFERS, RECORD_PLACES
from .raw import Hashed, Raw, WqMask, WqState

SCATTER_FCS, STRIP_VLAN = 1 << 8, 1 << 9
WQ_STRIPS_VLAN, WQ_SCATTERS_FCS, WQ_PADS = 1, 2, 8
TIMESTAMPS = 1
NO_SQ = {"max_send_wr": 0, "sq_wqe_count": 0}
NO_RQ = {"max_recv_wr": 0, "rq_wqe_count": 0, "rq_wqe_shift": 0}
PLACES = (*BUFFERS, HUGE + 0x7000)


def tour(context: Context) -> None:
    """Uses everything that a capability can change."""
    raw = Raw(context)
    context.try_qp(Kind.RAW, Flag.SELF_UNICAST,
                   create_flags=SCATTER_FCS | STRIP_VLAN)
    raw.try_wq(create_flags=WQ_SCATTERS_FCS)
    raw.try_wq()
    if qp := context.create_qp(Kind.RAW):
        qp.advance(State.RTR)
        raw.try_flow(qp, flows.UNICAST, flows.ipv4(), flows.ports(flows.UDP))
        qp.destroy()


def creation(bench: Bench) -> None:
    context = bench.open()
    for bit in (0, 1, 2, 3, 6, 7, 8, 9, 12):
        context.try_qp(Kind.RAW, 1 << bit)
    for bit in (0, 1, 2, 8, 9, 10, 11):
        context.try_qp(Kind.RAW, create_flags=1 << bit)
    trials: list[dict[str, int]] = [
        NO_SQ, NO_RQ, NO_SQ | NO_RQ, {"is_srq": 1}, {"uidx": 1 << 24},
        {"sq_wqe_count": 3}, {"sq_wqe_count": 32768}, {"sq_wqe_count": 65536},
        {"rq_wqe_count": 1024, "rq_wqe_shift": 9}, {"ece_options": 1},
        *({"buf_addr": place, "rq_wqe_count": 512, **NO_SQ}
          for place in PLACES),
        *({"sq_buf_addr": place, "sq_wqe_count": 256} for place in PLACES[:4]),
        *({"db_addr": place} for place in RECORD_PLACES)]
    for changes in trials:
        context.try_qp(Kind.RAW, 0, **changes)
    stamped = handle_of(need(context.create_cq(core_flags=TIMESTAMPS)))
    context.try_qp(Kind.RAW, send_cq_handle=stamped, recv_cq_handle=stamped)

    # Loopback is on from the first of these to the last, or while two are open.
    listeners = [context.qp(Kind.RAW, flags=flags)
                 for flags in (Flag.SELF_UNICAST, Flag.SELF_MULTICAST)]
    listeners.pop().destroy()
    bench.open(lib_caps=SMALL_UARS).try_qp(Kind.RAW)
    listeners.pop().destroy()
    bench.open(max_cqe_version=0).try_qp(Kind.RAW)
    context.qp(Kind.RAW, State.RTS, Flag.SELF_UNICAST)


def transitions(bench: Bench) -> None:
    context = bench.open()
    pairs.every_transition(context, Kind.RAW)
    for changes in (NO_SQ, NO_RQ):
        qp = context.qp(Kind.RAW, State.RTS, 0, **changes)
        for goal in (State.RTS, State.ERR, State.RESET, State.INIT):
            qp.move(goal)
            qp.query()

    events = context.open_events()
    qp = context.qp(Kind.RAW, State.RTS, user_handle=1)
    announce(bench, events, "sq-fatal", qp.number)
    qp.query()
    qp.move(State.RESET)
    qp = context.qp(Kind.RAW, State.RTR, 0, user_handle=2, **NO_SQ)
    announce(bench, events, "rq-fatal", qp.number)
    qp.query()
    qp.move(State.RESET)
    bench.guest.call("close", events)


def counting(bench: Bench) -> None:
    context = bench.open()
    counters.automate(bench, counters.BY_TYPE)
    for qp in [context.qp(Kind.RAW, State.RTS) for _ in range(2)]:
        qp.destroy()
    counters.automate(bench, 0)
    for state in UPWARDS:
        counters.bind_and_unbind(bench, context, Kind.RAW, state)


def work_queues(bench: Bench) -> None:
    raw = Raw(bench.open())
    trials: list[dict[str, int]] = [
        {"wq_type": 1}, {"flags": 1}, {"comp_mask": 1}, {"comp_mask": 2},
        {"max_wr": 32769}, {"rq_wqe_count": 0},
        {"rq_wqe_count": 32768, "rq_wqe_shift": 4}, {"buf_addr": 0},
        *({"create_flags": 1 << bit} for bit in range(4)),
        *({"buf_addr": place, "rq_wqe_count": 512} for place in PLACES),
        *({"db_addr": place} for place in RECORD_PLACES)]
    for changes in trials:
        raw.try_wq(**changes)

    events = raw.context.open_events()
    wq = need(raw.create_wq(user_handle=3))
    for state in (WqState.RESET, WqState.READY, WqState.READY, WqState.ERROR,
                  WqState.RESET, WqState.READY, WqState.RESET):
        raw.modify_wq(wq, WqMask.STATE, wq_state=state)
    raw.modify_wq(wq, WqMask.STATE | WqMask.CUR_STATE, wq_state=WqState.READY,
                  curr_wq_state=WqState.RESET)
    for flags, mask in ((WQ_STRIPS_VLAN, WQ_STRIPS_VLAN), (0, WQ_STRIPS_VLAN),
                        (WQ_STRIPS_VLAN, 0), (WQ_PADS, WQ_PADS)):
        raw.modify_wq(wq, WqMask.FLAGS, flags=flags, flags_mask=mask)
    for field in ("comp_mask", "reserved"):
        raw.modify_wq(wq, WqMask.STATE, **{field: 1})
    announce(bench, events, "rq-fatal", wq.number("wqn"))
    bench.guest.call("close", events)


def rss(bench: Bench) -> None:
    raw = Raw(bench.open())
    wqs = [need(raw.create_wq()) for _ in range(4)]
    for size in (2, 256, 512):
        with bench.guest.step(describe("table of", size=size)):
            if made := raw.create_table((wqs * 128)[:size]):
                raw.destroy_table(made)
    single, table = (need(raw.create_table(each))
                     for each in (wqs[:1], wqs[::-1]))
    raw.try_rss(single, rx_hash_fields_mask=0)
    masks = [0, *(1 << bit for bit in (*range(8), 31)),
             *(one | other for one in Hashed for other in Hashed
               if one < other)]
    trials: list[dict[str, int]] = [
        *({"rx_hash_fields_mask": mask} for mask in masks),
        *({"flags": 1 << bit} for bit in (0, 1, 2, 3, 6, 7, 8, 9, 10)),
        {"rx_hash_function": 0}, {"rx_key_len": 39}, {"comp_mask": 1},
        {"create_flags": STRIP_VLAN}, {"max_send_wr": 1}, {"qp_type": 2}]
    for changes in trials:
        raw.try_rss(table, **changes)

    qp = raw.create_rss(table)
    assert qp
    raw.create_flow(qp, flows.UNICAST)
    raw.destroy_table(table)
    raw.destroy_wq(wqs[0])
    with bench.guest.step("an RSS QP has no state"):
        qp.move(State.INIT)
    with bench.guest.step("an RSS QP has no state to query"):
        qp.query()
