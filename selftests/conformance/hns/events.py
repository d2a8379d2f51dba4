# SPDX-License-Identifier: GPL-2.0
"""Scenarios for what the device starts: events, alarms and resets."""
from ..memory import PAGE
from ..uverbs import State, handle_of, need
from .bench import SYSFS, Bench
from .context import QUEUES
from .qp import Kind

HARMLESS = ("established", "last-wqe")
# The driver answers these by moving the QP to ERR.
FATAL = ("qp-fatal", "access-error", "invalid-request", "wrong-xrcd",
         "bad-xrc-header")
# How many mailbox commands it takes to write back a root of each.
ECC_MEMORIES = {"qp": 2, "cq": 2, "mr": 2, "srq": 2, "scc": 2, "qp-timer": 2,
                "cq-timer": 2, "address": 0}


def interrupts(bench: Bench) -> int:
    """Counts those of the alarm and of the AEQ."""
    return sum(int(line.split()[1]) for line in
               bench.guest.read_file("/proc/interrupts").splitlines()
               if "-abn-" in line or "-aeq-" in line)


def provoke(bench: Bench, setting: str, commands: int) -> None:
    """Waits for its interrupt, and for those of the commands that follow."""
    before = interrupts(bench)
    bench.guest.set(setting)
    while interrupts(bench) <= before + commands:
        pass
    bench.settle()


def async_events(bench: Bench) -> None:
    def announce(name: str, number: int) -> None:
        with guest.step(f"{name} event"):
            provoke(bench, f"async-event={name}:{number}", name in FATAL)
            guest.told("event", guest.await_data(events))

    guest, context = bench.guest, bench.open()
    events = context.open_events()
    for handle, name in enumerate((*HARMLESS, *FATAL), 1):
        qp = context.qp(Kind.RC, State.RTS, user_handle=handle)
        announce(name, qp.number)
        qp.query()
        qp.destroy()
    for name in ("srq-limit", "srq-fatal"):
        announce(name, need(context.create_srq(user_handle=0x20)).number(
            "driver.srqn"))
    for name in ("cq-error", "cq-overflow"):
        announce(name, need(context.create_cq()).number("driver.cqn"))
    guest.call("close", events)


def ecc_errors(bench: Bench) -> None:
    bench.open()
    for memory, commands in ECC_MEMORIES.items():
        with bench.guest.step(f"ECC error in {memory}"):
            provoke(bench, f"ecc-error={memory}", commands)


def reset(bench: Bench) -> None:
    """Under an application. The link comes back after the new probe."""
    guest, context = bench.guest, bench.open()
    events = context.open_events()
    context.qp(Kind.RC, State.RTS)
    mr = handle_of(need(context.reg_mr(QUEUES, PAGE)))
    with guest.step("global reset"):
        guest.set("reset=global")
        guest.told("event", guest.await_data(events))
        bench.wait_for_link("down")
        bench.wait_for_network()
        bench.wait_for(f"{SYSFS}/ports/1/state", "4")
        bench.settle()
    context.destroy("mr", mr)
    guest.call("close", events)
    bench.open().try_qp(Kind.RC)
