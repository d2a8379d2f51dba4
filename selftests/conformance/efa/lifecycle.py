# SPDX-License-Identifier: GPL-2.0
"""Scenarios for the device as a whole: probe, capabilities, faults, removal."""
import contextlib
from collections.abc import Callable

from .. import memory
from ..memory import PAGE
from ..puppet import Gone, Puppet
from ..uverbs import Immediate, Out, Reply, State, handle_of, need
from .device import (DRIVER, FUNCTION, SRD, SYSFS, UD, Context, Mask, bind,
                     configured, describe_kernel, opened, unbind)
from .verbs import try_cq, try_qp

# In-tree, a CQ that asks for events crashes the kernel if there is no EQ.
NO_EVENTS = "no-cap=event-queues"
MAX_RESTARTS = "/sys/module/efa/parameters/max_restarts"
POWER_OFF = (0xfee1dead, 0x28121969, 0x4321fedc)


def load(guest: Puppet) -> None:
    """The lab's own probe; every recording starts with this."""
    with guest.step("load the module"):
        describe_kernel(guest)
    guest.observe("PCI ids", "modinfo -F alias efa | sort | sed 's/^/alias:/'")
    with guest.step("unload the module"):
        guest.shell("rmmod efa && echo 0 >/sys/bus/pci/drivers_autoprobe && "
                    "modprobe efa")


def shut_down(guest: Puppet) -> None:
    """Powers off with objects left; every recording ends with this."""
    bind(guest)
    Context(guest).furnish().create_qp()
    with guest.step("power off"), contextlib.suppress(Gone):
        guest.request("reboot", *POWER_OFF)


def counters(guest: Puppet) -> None:
    guest.observe("device counters", f"cd {SYSFS}/hw_counters && "
                  "echo 0 >lifespan && grep . *")
    # The long lifespan makes it one round of commands for all of them.
    guest.observe("port counters", f"cd {SYSFS}/ports/1/hw_counters && "
                  "echo 10000 >lifespan && grep . *")


def tour(guest: Puppet, *settings: str) -> None:
    """Uses everything that a capability can change."""
    start = memory.scattered(guest, 8)
    with opened(guest, *settings) as context:
        context.query_port()
        guest.observe("sysfs", f"cd {SYSFS} && grep -s '' node_guid node_type "
                      "fw_ver ports/1/rate ports/1/state ports/1/gids/* "
                      "ports/1/pkeys/* ports/1/link_layer")
        Context(guest, caps=0).close()
        context.create_ah()
        context.query_mr(handle_of(need(context.reg_mr(start, 8 * PAGE))))
        for access in (3, 5):
            context.try_mr(start, PAGE, access)
        try_cq(context, flags=2)
        if NO_EVENTS not in settings:
            try_cq(context, flags=1, vector=1)
        for inline in (32, 33):
            try_qp(context, UD, max_inline_data=inline)
        qp = handle_of(need(context.create_qp()))
        context.bring_qp_to(qp, State.RTR)
        context.modify_qp(qp, State.RTS,
                          Mask.STATE | Mask.SQ_PSN | Mask.RNR_RETRY)
        context.query_qp(qp)
        counters(guest)
        # Last, since only one driver may create these.
        try_qp(context, SRD, flags=2)
        try_qp(context, SRD, flags=1)
        try_cq(context, flags=4)


def link_speeds(guest: Puppet, speeds: tuple[int, ...]) -> None:
    for gbps in speeds:
        with opened(guest, f"link-gbps={gbps}") as context:
            context.query_port()


def port_speed(guest: Puppet) -> None:
    with opened(guest) as context, guest.step("query_port_speed"):
        context.method("query_port_speed", "DEVICE", "METHOD_QUERY_PORT_SPEED",
                       ATTR_QUERY_PORT_SPEED_PORT_NUM=Immediate(1, 4),
                       ATTR_QUERY_PORT_SPEED_RESP=Out(8))


def failing_probes(guest: Puppet) -> None:
    for command, count in ("get_feature", 7), ("set_feature", 2), (
            "create_eq", 2):
        for nth in range(1, count + 1):
            guest.set(f"fail-command={command}@{nth}")
            if bind(guest):
                unbind(guest)
    with configured(guest, "no-cap=hw-hints"):
        if bind(guest):
            unbind(guest)


def failing_verbs(guest: Puppet) -> None:
    start = memory.scattered(guest, 8)
    with opened(guest) as context:
        creators: dict[str, tuple[str, Callable[[], Reply | None]]] = {
            "alloc_pd": ("pd", context.alloc_pd),
            "create_ah": ("ah", context.create_ah),
            "create_cq": ("cq", context.create_cq),
            "create_qp": ("qp", context.create_qp),
            "reg_mr": ("mr", lambda: context.reg_mr(start, 8 * PAGE))}
        qp = handle_of(need(context.create_qp()))
        for status in range(1, 9):
            for command, (kind, create) in creators.items():
                guest.set(f"fail-command={command}:{status}")
                context.attempt(kind, f"{command} gets {status}", create)
            guest.set(f"fail-command=alloc_uar:{status}")
            Context(guest).close()
            guest.set(f"fail-command=modify_qp:{status}")
            context.modify_qp(qp, State.RESET, Mask.STATE)
            guest.set(f"fail-command=query_qp:{status}")
            context.query_qp(qp)

        mr = handle_of(need(context.reg_mr(start, PAGE)))
        for command, kind, handle in (("destroy_qp", "qp", qp),
                                      ("dereg_mr", "mr", mr)):
            guest.set(f"fail-command={command}")
            context.destroy(kind, handle)
            context.destroy(kind, handle)
        counters(guest)


def failing_cq_destroy(guest: Puppet) -> None:
    with opened(guest) as context, guest.step("destroy_cq fails once"):
        guest.set("fail-command=destroy_cq")
        if not context.destroy("cq", context.cq):
            context.destroy("cq", context.cq)


def raise_event(guest: Puppet, kind: str) -> None:
    """Returns when the driver has served the interrupt."""
    count = "awk '/efa-mgmnt/ { print $2 + $3 }' /proc/interrupts"
    before = guest.shell(count).strip()
    guest.set(f"async-event={kind}")
    guest.shell(f'while [ "$({count})" = {before} ]; do :; done')


def async_events(guest: Puppet) -> None:
    with opened(guest):
        # More than the queue holds, so that it wraps.
        for kind in ("warning", "notification", *["keep-alive"] * 16):
            with guest.step(f"{kind} event"):
                raise_event(guest, kind)
        counters(guest)


def breakdown(guest: Puppet, cause: Callable[[Context], object]) -> None:
    # A restart would race with the unbind, which sends the same commands.
    guest.shell(f"[ ! -e {MAX_RESTARTS} ] || echo 0 >{MAX_RESTARTS}")
    bind(guest)
    context = Context(guest).furnish()
    with guest.step("breakdown"):
        cause(context)
        context.close()
        guest.shell(f"echo {FUNCTION} >{DRIVER}/unbind")


def fatal_event(guest: Puppet) -> None:
    def cause(context: Context) -> None:
        guest.shell("dmesg -C")
        raise_event(guest, "fatal")
        guest.shell("until dmesg | grep -qE 'device halted|Unknown event'; "
                    "do :; done")

    breakdown(guest, cause)


def lost_command(guest: Puppet) -> None:
    def cause(context: Context) -> None:
        guest.set("drop-command=alloc_pd")
        context.alloc_pd()

    breakdown(guest, cause)


def stricter_checks(guest: Puppet) -> None:
    with opened(guest) as context:
        try_cq(context, flags=8)
    with opened(guest) as context:
        try_qp(context, UD, flags=1)


def own_cq_buffer(guest: Puppet) -> None:
    start = memory.huge(guest, 1)
    with opened(guest) as context:
        try_cq(context, buffer=start)
