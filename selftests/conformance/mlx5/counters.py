# SPDX-License-Identifier: GPL-2.0
"""Scenarios for the counter sets of ports and of QPs."""
import itertools

from .. import netlink
from ..masks import UPWARDS
from ..uverbs import State
from .attributes import TRANSPORTS, Kind
from .bench import Bench
from .context import Context
from .qp import Qp

AUTOMATIC, MANUAL = 1, 2
BY_TYPE, BY_PROCESS = 1, 2
SHOWN = ("STAT_COUNTER_ID", "STAT_HWCOUNTER", "RES_LQPN")
COUNTED = [kind for kind in TRANSPORTS if kind != Kind.DCT]


def ask(bench: Bench, verb: str, command: str, flags: int = netlink.ACKNOWLEDGE,
        **given: int) -> netlink.Attributes | None:
    return bench.netlink.observe(
        verb, command, SHOWN, flags, PORT_INDEX=1,
        STAT_RES=bench.guest.types["RDMA_NLDEV_ATTR_RES_QP"], **given)


def read_port(bench: Bench) -> None:
    """Unlike sysfs, this asks the driver however recently it has answered."""
    bench.netlink.observe("read_port", "STAT_GET", SHOWN, PORT_INDEX=1)


def read_sets(bench: Bench) -> None:
    ask(bench, "read_sets", "STAT_GET", netlink.DUMP)


def bind(bench: Bench, qp: Qp, counter: int = 0) -> int:
    """Binds to a new set by default. Returns the set, or 0 if that fails."""
    given = {"STAT_COUNTER_ID": counter} if counter else {}
    reply = ask(bench, "bind", "STAT_SET", STAT_MODE=MANUAL,
                RES_LQPN=qp.number, **given)
    return netlink.number(reply, "STAT_COUNTER_ID") if reply else 0


def unbind(bench: Bench, qp: Qp, counter: int) -> None:
    ask(bench, "unbind", "STAT_DEL", RES_LQPN=qp.number,
        STAT_COUNTER_ID=counter)


def automate(bench: Bench, criteria: int) -> None:
    ask(bench, "automate", "STAT_SET", STAT_MODE=AUTOMATIC,
        STAT_AUTO_MODE_MASK=criteria)


def bind_and_unbind(bench: Bench, context: Context, kind: Kind,
                    state: State) -> None:
    with bench.guest.step(f"bind {kind.name} in {state.name}, unbind in RTS"):
        qp = context.qp(kind, state)
        counter = bind(bench, qp)
        qp.advance(State.RTS)
        read_sets(bench)
        if counter:
            unbind(bench, qp, counter)
        qp.destroy()


def automatic(bench: Bench, context: Context, criteria: int) -> None:
    automate(bench, criteria)
    qps = [context.qp(kind, State.RTS)
           for kind in (Kind.RC, Kind.UD, Kind.RC, Kind.DCI)]
    bind(bench, qps[0])
    read_port(bench)
    for qp in qps:
        qp.destroy()
    automate(bench, 0)


def binding(bench: Bench) -> None:
    context = bench.open()
    # First, since 6.1's core refuses automatic mode after any failed bind.
    for criteria in (BY_TYPE, BY_PROCESS, BY_TYPE | BY_PROCESS):
        automatic(bench, context, criteria)
    for kind, state in itertools.product(COUNTED, UPWARDS):
        bind_and_unbind(bench, context, kind, state)

    qps = [context.qp(kind, State.RTS) for kind in (Kind.RC, Kind.UD, Kind.UC)]
    shared = bind(bench, qps[0])
    bind(bench, qps[0])
    bind(bench, qps[1], shared)
    bind(bench, qps[2], 200)
    read_sets(bench)
    read_port(bench)
    unbind(bench, qps[2], shared)
    unbind(bench, qps[0], shared)
    qps[1].move(State.RESET)
    qps[1].advance(State.RTS)
    for qp in qps:
        qp.destroy()


def without_rebinding(bench: Bench) -> None:
    context = bench.open()
    for state in UPWARDS[1:]:
        bind_and_unbind(bench, context, Kind.RC, state)


def corners(bench: Bench) -> None:
    """Binds where a set cannot take effect, or be left, at once."""
    guest, context = bench.guest, bench.open()
    states = (*UPWARDS, State.ERR)
    for early, late in itertools.combinations_with_replacement(states, 2):
        with guest.step(f"bind in {early.name}, unbind in {late.name}"):
            qp = context.qp(Kind.RC, early)
            counter = bind(bench, qp)
            if late != early:
                qp.advance(late)
            if counter:
                unbind(bench, qp, counter)
            qp.advance(State.RTS)
            qp.destroy()
    with guest.step("bind in INIT, and go through RESET"):
        qp = context.qp(Kind.RC, State.INIT)
        bind(bench, qp)
        qp.move(State.RESET)
        qp.advance(State.RTS)
    qp.destroy()
    with guest.step("bind a DCT"):
        qp = context.qp(Kind.DCT, State.RTR)
        bind(bench, qp)
        qp.destroy()
    automate(bench, BY_TYPE)
    for kind, state in ((Kind.RC, State.INIT), (Kind.DCT, State.RTR),
                        (Kind.XRC_TARGET, State.RTR)):
        with guest.step(f"count {kind.name} up to {state.name} automatically"):
            context.qp(kind, state).destroy()
    automate(bench, 0)
    with guest.step("a deferred bind fails"):
        qp = context.qp(Kind.RC, State.RTR)
        bind(bench, qp)
        guest.set("fail-command=rts2rts_qp")
        qp.advance(State.RTS)
    with guest.step("destroy that QP"):
        qp.destroy()
