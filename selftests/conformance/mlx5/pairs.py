# SPDX-License-Identifier: GPL-2.0
"""Scenarios for QPs of every kind, with every flag and transition."""
import itertools
from collections.abc import Iterable

from ..layouts import Value
from ..masks import UPWARDS, Mask
from ..memory import HUGE
from ..uverbs import State, describe, handle_of, need
from . import datagrams
from .attributes import TRANSPORTS, Flag, Kind, optional, required
from .bench import Bench
from .context import Context
from .queues import BUFFERS, RECORD_PLACES

ECE = 0x10000007


def features(bench: Bench) -> None:
    """Packet-based credits, and scatter to CQEs of each size."""
    context = bench.open()
    wide = handle_of(need(context.create_cq(cqe_size=128)))
    for kind in TRANSPORTS:
        context.try_qp(kind, Flag.PACKET_CREDITS)
        for flags, signals, sends, receives in (
                (0, 1, wide, wide), (Flag.SCATTER, 0, wide, context.cq),
                (Flag.SCATTER, 1, context.cq, wide),
                (Flag.SCATTER, 1, wide, context.cq),
                (Flag.SCATTER | Flag.ALLOW_SCATTER, 0, wide, wide),
                (Flag.SCATTER | Flag.ALLOW_SCATTER, 0, context.cq, context.cq),
                (Flag.ALLOW_SCATTER, 0, wide, wide)):
            context.try_qp(kind, flags, sq_sig_all=signals,
                           send_cq_handle=sends, recv_cq_handle=receives)


def creation(bench: Bench) -> None:
    context = bench.open()
    for kind in TRANSPORTS:
        # The flags that make a DCI or a DCT come below.
        for bit in (0, 2, 3, 6, 7, 12, 31):
            context.try_qp(kind, 1 << bit)
        for bit in (0, 1, 2, 3, 4, 5, 8, 9, 11, 30):
            context.try_qp(kind, create_flags=1 << bit)
        for changes in ({"is_srq": 1}, {"is_srq": 0}, {"uidx": 1 << 24},
                        {"reserved": 1}, {"max_recv_wr": 1}):
            context.try_qp(kind, 0, **changes)
    for flags in (Flag.DCI, Flag.DCT):
        context.create_qp(Kind.RC, flags)
    for qp_type in (0, 1, 5, 0xff):
        context.try_qp(Kind.RC, qp_type=qp_type)

    for count in (0, 1, 3, 1024, 32768, 65536):
        context.try_qp(Kind.RC, sq_wqe_count=count)
    for count, shift in ((0, 0), (1, 6), (4, 4), (1024, 9), (32768, 4),
                         (65536, 4), (4, 10), (4, 32)):
        context.try_qp(Kind.RC, rq_wqe_count=count, rq_wqe_shift=shift)
    context.try_qp(Kind.RC, max_recv_wr=32769)
    context.try_qp(Kind.RC, max_inline_data=200, max_send_sge=5)
    for buffer in (*BUFFERS, HUGE + 0x7000):
        context.try_qp(Kind.RC, buf_addr=buffer, sq_wqe_count=256)
    for record in RECORD_PLACES:
        context.try_qp(Kind.RC, db_addr=record)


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
            if kind == Kind.DCT:
                qp.destroy()
                qp = context.qp(kind, state)
            elif qp.state != state:
                qp.move(State.RESET)
                qp.advance(state)
    qp.destroy()


def every_transition(context: Context, kind: Kind) -> None:
    """Tries every pair of states, and toggles each attribute of the rest."""
    for state, goal in itertools.product((*UPWARDS, State.ERR), State):
        if kind == Kind.DCT and state > State.RTR:
            continue
        mask = required(kind, state, goal)
        masks = [mask]
        if mask != Mask.STATE or optional(kind, state, goal) and (
                goal - state in (0, 1)):
            masks += [mask | optional(kind, state, goal),
                      *(mask ^ bit for bit in Mask)]
        probe(context, kind, state, goal, ((each, {}) for each in masks))


def transitions(bench: Bench) -> None:
    context = bench.open()
    for kind in TRANSPORTS:
        every_transition(context, kind)


def attributes(bench: Bench) -> None:
    """Tries the limits of each value."""
    def each(**values: Iterable[int]) -> list[dict[str, Value]]:
        return [{name: value} for name in values for value in values[name]]

    def on(which: str) -> list[dict[str, Value]]:
        return [{f"{which}.{name}": value for name, value in changes.items()}
                for changes in datagrams.variations()]

    context = bench.open()
    rates = each(**{"dest.static_rate": range(28)})
    for kind, goal, extra, trials in (
            *((kind, State.INIT, 0, each(qp_access_flags=(0, 1, 2, 4, 8, 14),
                                         port_num=(0, 2),
                                         pkey_index=(0, 127, 128)))
              for kind in (Kind.RC, Kind.UC, Kind.DCT)),
            (Kind.UD, State.INIT, 0, each(qkey=(0, 0x80000001))),
            (Kind.RC, State.RTR, 0, on("dest") + rates),
            (Kind.DCT, State.RTR, 0, on("dest") + each(path_mtu=(1, 5))),
            (Kind.DCI, State.RTR, Mask.PATH, on("dest")),
            (Kind.RC, State.RTR, Mask.ALTERNATE_PATH, on("alt_dest") + each(
                alt_port_num=(0, 2), alt_pkey_index=(1, 127),
                alt_timeout=(0, 31))),
            (Kind.RC, State.RTR, Mask.ACCESS, each(
                path_mtu=range(7), min_rnr_timer=(0, 31, 32),
                max_dest_rd_atomic=(0, 1, 2, 3, 16, 17),
                rq_psn=(0xffffff, 1 << 24), dest_qp_num=(0xffffff, 1 << 24))),
            *((kind, State.RTS, 0, each(max_rd_atomic=(0, 1, 2, 3, 16, 17)))
              for kind in (Kind.RC, Kind.DCI)),
            (Kind.RC, State.RTS, Mask.MIGRATION, each(
                timeout=(0, 31, 32), retry_cnt=(0, 7, 8), rnr_retry=(0, 7, 8),
                sq_psn=(0xffffff, 1 << 24), path_mig_state=range(3)))):
        state = State(goal - 1)
        mask = required(kind, state, goal) | extra
        probe(context, kind, state, goal, ((mask, trial) for trial in trials))

    # Without room for reads, a responder serves only writes.
    for depth in (0, 4):
        qp = context.qp(Kind.RC, State.INIT)
        qp.move(State.RTR, max_dest_rd_atomic=depth)
        qp.advance(State.RTS)
        qp.move(State.RTS, Mask.ACCESS, qp_access_flags=14)
    for kind in (Kind.RC, Kind.DCT):
        qp = context.qp(kind, State.RTS)
        for bit in range(26):
            qp.query(1 << bit)


def options(bench: Bench) -> None:
    """Enhanced connection establishment."""
    context = bench.open()
    for kind in TRANSPORTS:
        with bench.guest.step(f"{kind.name} QP with ECE"):
            if qp := context.create_qp(kind, ece_options=ECE):
                for state in UPWARDS[1:]:
                    qp.move(state, ece_options=ECE - (state == State.RTR))
                qp.move(State.RTS, ece_options=ECE - 2)
                qp.destroy()


def multicast(bench: Bench) -> None:
    context = bench.open()
    qps = [context.qp(kind, State.RTS) for kind in (Kind.UD, Kind.UD, Kind.RC)]
    for qp, group in itertools.product(qps, (1, 2, 1)):
        qp.multicast("attach", group)
    qps[0].destroy()
    for qp, group in itertools.product(qps[1:], (1, 1, 3)):
        qp.multicast("detach", group)
