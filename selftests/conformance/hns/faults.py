# SPDX-License-Identifier: GPL-2.0
"""Scenarios in which firmware fails or is slow, and for requests with flaws."""
from collections.abc import Callable

from ..masks import Mask
from ..memory import PAGE
from ..puppet import Puppet
from ..uverbs import State, handle_of, need
from .bench import Bench, bench_of
from .context import QUEUES, RECORDS, UNMAPPED
from .qp import Kind, each

# Commands of a probe. After later ones in-tree leaves HIP08's own QPs behind.
PROBE = ("hardware_version", "capabilities", "set_geometry", "create_ceq@2",
         "create_aeq")


def failing_probes(guest: Puppet) -> None:
    bench = bench_of(guest)
    bench.configure(())
    for command in PROBE:
        guest.set(f"fail-command={command}")
        bench.load(f"{command} fails")
        guest.told("devices", guest.shell("ls /sys/class/infiniband"))
        bench.unload()


def failing_verbs(bench: Bench) -> None:
    guest, context = bench.guest, bench.open()
    qp = context.qp(Kind.RC, State.RTS)
    mr = handle_of(need(context.reg_mr(QUEUES, 3 * PAGE)))
    verbs: dict[str, Callable[[], object]] = {
        "create_cq": context.try_cq,
        "modify_cq": lambda: context.moderate_cq(context.cq, 1, 2),
        "create_srq": context.try_srq,
        "modify_srq": lambda: context.modify_srq(context.srq, 2, 1),
        "query_srq": lambda: context.query_srq(context.srq),
        "create_mr": lambda: context.try_mr(QUEUES, 3 * PAGE),
        "query_mr": lambda: context.rereg_mr(mr, 4, 0, 0, 5, 0),
        "query_qp": qp.query,
        "modify_qp": lambda: qp.move(State.RTS, Mask.ACCESS),
        "post_mailbox": context.try_cq,
    }
    for command, verb in verbs.items():
        with guest.step(f"{command} fails"):
            guest.set(f"fail-command={command}")
            verb()
        with guest.step(f"{command} works again"):
            verb()


def refused_destroys(bench: Bench) -> None:
    guest, context = bench.guest, bench.open()
    for kind, command, handle in (
            ("cq", "destroy_cq", handle_of(need(context.create_cq()))),
            ("srq", "destroy_srq", handle_of(need(context.create_srq()))),
            ("mr", "destroy_mr", handle_of(need(context.reg_mr(QUEUES, PAGE)))),
            ("qp", "modify_qp", context.qp(Kind.RC, State.RTS).handle)):
        with guest.step(f"{command} fails once"):
            guest.set(f"fail-command={command}")
            if not context.destroy(kind, handle):
                context.destroy(kind, handle)


def scc_clearing(bench: Bench) -> None:
    guest, context = bench.guest, bench.open()
    for queries in (2, 6, 0):
        with guest.step(f"SCC is clear at query {queries}"):
            guest.set(f"scc-done-after={queries}")
            context.try_qp(Kind.RC)
    guest.set("scc-done-after=1")
    for command in ("scc_reset_flag", "scc_clear", "scc_query"):
        with guest.step(f"{command} fails"):
            guest.set(f"fail-command={command}")
            context.try_qp(Kind.RC)
        context.try_qp(Kind.RC)


def unmapped_memory(bench: Bench) -> None:
    context = bench.open()
    context.try_mr(QUEUES, 0)
    context.try_mr(UNMAPPED, PAGE)
    for changes in each(buf_addr=(UNMAPPED,), db_addr=(UNMAPPED,)):
        context.try_cq(**changes)
        context.try_srq(**changes)
        context.try_qp(Kind.RC, **changes)
    context.try_srq(que_addr=UNMAPPED)
    context.try_qp(Kind.RC, sdb_addr=UNMAPPED)


def stricter_checks(bench: Bench) -> None:
    context = bench.open()
    context.try_cq(db_addr=RECORDS + 2)
    context.try_cq(buf_addr=QUEUES + 0x40)
    context.try_srq(buf_addr=QUEUES + 0x40)
    context.try_srq(srq_type=2, max_num_tags=4)
    # In-tree takes it, but gives the device pages that do not fit.
    context.create_qp(Kind.RC, buf_addr=QUEUES + 0x40)
