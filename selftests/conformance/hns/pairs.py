# SPDX-License-Identifier: GPL-2.0
"""Scenarios for QPs of every kind, with every transition and attribute."""
import itertools
from collections.abc import Iterable

from ..layouts import Value
from ..masks import UPWARDS, Mask
from ..uverbs import State, describe, handle_of, need, within
from .bench import Bench
from .context import CHOOSES_CONGESTION, RECORDS, Context
from .qp import (DEFAULT_V1, IPV4_V2, IPV6_V2, OWN_ADDRESS, VLAN_V2, Kind, Qp,
                 each, optional, required, variations)
from .queues import BUFFERS, RECORD_PLACES

DCQCN, LDCP, HC3, DIP = range(4)
# An SQ's record and an RQ's, which are not 0.
FILLED = RECORDS + 0x800


def creation(bench: Bench) -> None:
    context = bench.open()
    other = handle_of(need(context.create_cq()))
    for kind in context.kinds:
        for changes in each(is_srq=(0, 1), sq_sig_all=(1,),
                            send_cq_handle=(other,), recv_cq_handle=(other,),
                            core_flags=(2, 1 << 8), create_flags=(1,),
                            comp_mask=(2,)):
            context.try_qp(kind, **changes)
    for kind in context.kinds[3:]:
        for changes in each(max_send_wr=(0, 1, 9, 32769), max_send_sge=(0, 5),
                            max_inline_data=(64,)):
            context.try_qp(kind, **changes)
    for changes in each(
            qp_type=(0, 1, 3, 4, 5, 0xff), sq_no_prefetch=(1,),
            log_sq_bb_count=(0, 6, 12, 15, 16, 32), log_sq_stride=(5, 7),
            max_recv_wr=(0, 1, 8, 9, 32768, 32769),
            max_recv_sge=(0, 1, 3, 64, 65, 128, 129), max_send_wr=(0, 1 << 20),
            buf_addr=BUFFERS, db_addr=RECORD_PLACES, sdb_addr=RECORD_PLACES,
            request_size=(16, 24, 32, 64), response_size=(0, 8)):
        context.try_qp(Kind.RC, **changes)


def sizes(bench: Bench) -> None:
    """SGEs and inline data share their room, as the library asks."""
    for context in [bench.open(config=config) for config in (0, 1)]:
        for kind in context.kinds[:2]:
            for changes in each(
                    max_send_sge=(0, 2, 3, 4, 5, 7, 34, 35, 64, 65),
                    max_inline_data=(1, 8, 16, 32, 33, 100, 1024, 1025)):
                context.try_qp(kind, **changes)
            context.try_qp(kind, max_send_sge=10, max_inline_data=64)
            context.try_qp(kind, max_send_sge=3, log_sq_bb_count=0)


def probe(context: Context, kind: Kind, state: State, goal: State,
          trials: Iterable[tuple[int, dict[str, Value]]]) -> None:
    """Tries one transition with each mask and changes, from the same state."""
    qp = context.qp(kind, state)
    for mask, changes in trials:
        with context.guest.step(describe(
                f"{kind.name} from {state.name} to {goal.name}", mask=mask,
                **changes)):
            if not qp.modify(goal, mask, **changes):
                continue
            qp.query()
            if qp.state != state:
                qp.move(State.RESET)
                qp.advance(state)
    qp.destroy()


def transitions(bench: Bench) -> None:
    """Tries every pair of states, and toggles each attribute of the rest."""
    context = bench.open()
    for kind, state, goal in itertools.product(
            context.kinds, (*UPWARDS, State.ERR), State):
        mask, extra = required(kind, state, goal), optional(kind, state, goal)
        masks = [mask]
        if mask != Mask.STATE or extra:
            masks += [mask | extra, *(mask ^ bit for bit in Mask)]
        probe(context, kind, state, goal, ((one, {}) for one in masks))


def attributes(bench: Bench) -> None:
    """Tries the limits of each value."""
    context = bench.open()
    paths = [within("dest", changes) for changes in variations()]
    paths.append({"dest.dgid": OWN_ADDRESS})
    for kind, goal, extra, trials in (
            (Kind.RC, State.INIT, 0, each(
                qp_access_flags=(0, 1, 2, 4, 8, 14), port_num=(0, 2),
                pkey_index=(1,))),
            (Kind.UD, State.INIT, 0, each(qkey=(0, 0x80000001))),
            (Kind.RC, State.RTR, 0, paths),
            (Kind.XRC_TARGET, State.RTR, 0, paths[:7]),
            (Kind.RC, State.RTR, Mask.ACCESS, each(
                qp_access_flags=(0, 2, 4, 8, 14), path_mtu=range(7),
                min_rnr_timer=(0, 31, 32),
                max_dest_rd_atomic=(0, 1, 2, 3, 128, 129),
                rq_psn=(0, 0xffffff, 1 << 24),
                dest_qp_num=(0xffffff, 1 << 24))),
            (Kind.RC, State.RTS, Mask.CUR_STATE, each(
                max_rd_atomic=(0, 1, 2, 3, 128, 129), cur_qp_state=(1,),
                timeout=(0, 20, 21, 31, 32), retry_cnt=(0, 7, 8),
                rnr_retry=(0, 7, 8), sq_psn=(0xffffff, 1 << 24)))):
        if kind in context.kinds:
            state = State(goal - 1)
            mask = required(kind, state, goal) | extra
            probe(context, kind, state, goal, ((mask, one) for one in trials))

    # Without room for reads, a responder serves only writes.
    for depth in (0, 4):
        qp = context.qp(Kind.RC)
        qp.move(State.INIT, qp_access_flags=12)
        qp.move(State.RTR, max_dest_rd_atomic=depth)
        qp.advance(State.RTS)
        qp.move(State.RTS, Mask.ACCESS, qp_access_flags=14)
        qp.move(State.RESET)
        qp.move(State.INIT, qp_access_flags=14)
    qp.move(State.INIT, 1 << 25)
    qp.query((1 << 21) - 1)
    qp = context.qp(Kind.RC, State.INIT, is_srq=1)
    qp.move(State.INIT)


def congestion(bench: Bench) -> None:
    context = bench.open()
    for kind, algorithm in itertools.product(context.kinds, range(5)):
        context.try_qp(kind, comp_mask=CHOOSES_CONGESTION,
                       cong_type_flags=algorithm)
    context.try_qp(Kind.RC, cong_type_flags=HC3)
    for algorithm, changes in itertools.product(
            (LDCP, HC3, DIP), each(path_mtu=(1, 5), **{
                "dest.sgid_index": (DEFAULT_V1,)})):
        qp = context.qp(Kind.RC, State.INIT, comp_mask=CHOOSES_CONGESTION,
                        cong_type_flags=algorithm)
        qp.move(State.RTR, 0, **changes)
        qp.destroy()


def shared_congestion(bench: Bench) -> None:
    """Under DIP, the QPs to one address share a context."""
    context = bench.open()
    qps: list[Qp] = []
    for gid in (IPV4_V2, IPV6_V2, IPV4_V2, None, IPV4_V2, None, None, None,
                IPV6_V2, IPV4_V2):
        if gid is None:
            qps.pop(0).destroy()
            continue
        qps.append(context.qp(Kind.RC, State.INIT, comp_mask=CHOOSES_CONGESTION,
                              cong_type_flags=DIP))
        qps[-1].move(State.RTR, 0, **{"dest.sgid_index": gid})

    qps[0].move(State.RESET)
    with bench.guest.step("connect to a third address after a reset"):
        qps[0].move(State.INIT)
        qps[0].move(State.RTR, 0, **{"dest.sgid_index": VLAN_V2})


def flushing(bench: Bench) -> None:
    """A move to ERR tells the device how far the queues are filled."""
    def fill(sends: int, receives: int) -> None:
        guest.call("store", FILLED, sends | receives << 32)

    guest, context = bench.guest, bench.open()
    events = context.open_events()
    for kind, state, is_srq in itertools.product(context.kinds[:3],
                                                 (State.INIT, State.RTS),
                                                 (0, 1)):
        cq = handle_of(need(context.create_cq()))
        qp = context.qp(kind, state, is_srq=is_srq, sdb_addr=FILLED,
                        db_addr=FILLED + 4, send_cq_handle=cq,
                        recv_cq_handle=cq, user_handle=0x1000 + kind)
        for sends, receives in ((5, 3), (9, 11)):
            fill(sends, receives)
            qp.move(State.ERR)
        if is_srq and kind != Kind.XRC_INITIATOR:
            guest.told("event", guest.await_data(events))
        qp.query()
        qp.destroy()
        fill(0, 0)

    qp = context.qp(Kind.RC, State.RTS, sdb_addr=FILLED,
                    send_cq_handle=handle_of(need(context.create_cq())))
    with guest.step("overflow a CQ"):
        fill(100, 0)
        qp.move(State.ERR)
        guest.told("event", guest.await_data(events))
    fill(0, 0)
    with guest.step("flush a QP that only receives"):
        context.qp(Kind.RC, State.RTS, max_send_wr=0).move(State.ERR)
    guest.call("close", events)
