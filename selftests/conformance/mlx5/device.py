# SPDX-License-Identifier: GPL-2.0
"""Scenarios for the device as a whole: loading, capabilities, ports, faults."""
import contextlib
import mmap
from collections.abc import Callable

from ..masks import Mask
from ..memory import HUGE, HUGE_PAGE, PAGE
from ..puppet import Gone, Puppet
from ..uverbs import Out, State, handle_of, need
from . import counters, datagrams, ethernet
from .attributes import TRANSPORTS, Flag, Kind
from .bench import NETDEV, Bench, bench_of
from .context import (BLUEFLAME, OTHER_QUEUES, QUEUES, SMALL_UARS, SYSFS,
                      UNCACHED, XRC_SRQ, Context)

# What a page offset asks of mmap, above the index of a UAR.
(REGULAR, CONTIGUOUS, COMBINING, NOT_CACHED, _, CLOCK, NEW_PAGE,
 CLOCK_INFO) = (command * 256 * PAGE for command in range(8))


def load(guest: Puppet) -> None:
    """Every recording starts with this."""
    bench = bench_of(guest)
    with bench.aside():
        guest.shell("rmmod mlx5_ib")
    with guest.step("probe, by loading the module"):
        guest.shell("modprobe mlx5_ib")
    context = bench.open()
    context.query_device()
    context.query_port()
    context.try_qp(Kind.RC)
    bench.close()
    bench.unbind()


def unload(guest: Puppet) -> None:
    """Unloads under an application; every recording ends with this."""
    bench = bench_of(guest)
    bench.toggle(())
    bench.bind()
    context = bench.open()
    context.qp(Kind.RC, State.RTS)
    context.reg_mr(QUEUES, PAGE)
    with guest.step("unload the module"):
        guest.shell("rmmod mlx5_ib")
    context.alloc_pd()
    bench.close()
    with bench.aside(), contextlib.suppress(Gone):
        guest.request("exit", 0)


def claim_port(bench: Bench, context: Context) -> None:
    """Sets the subnet manager's bit of the capability mask, and clears it."""
    # Older kernels offer the file on ports that cannot have a manager, too.
    if bench.is_roce or "smi" in bench.toggled:
        return
    with bench.guest.step("claim the port"):
        fd = bench.guest.open("/dev/infiniband/issm0")
        context.query_port()
        bench.guest.call("close", fd)


def read_port_counters(bench: Bench, names: str) -> None:
    """Those of traffic still count what earlier scenarios have sent."""
    bench.guest.observe(
        "port counters", f"cd {SYSFS}/ports/1/counters && grep -s '' {names} | "
        r"sed -E 's/(data|packets):.*/\1:readable/'")


def tour(bench: Bench) -> None:
    """Uses everything that a capability can change."""
    context = bench.open()
    context.query_device()
    context.query_port()
    context.alloc_uar(BLUEFLAME)
    context.create_ah()
    context.attempt("mw", "a window", lambda: context.alloc_mw(2))
    for access in (1, 15, 1 << 20 | 7):
        context.try_mr(QUEUES, 3 * PAGE, access)
    context.try_mr(HUGE, 2 * HUGE_PAGE)
    mr = handle_of(need(context.reg_mr(QUEUES, 3 * PAGE)))
    for flags, access in ((4, 15), (1, 15), (4, 1 << 20 | 15), (5, 7)):
        context.rereg_mr(mr, flags, OTHER_QUEUES, 2 * PAGE, access, context.pd)
    context.destroy("mr", mr)

    context.try_cq(core_flags=3)
    context.try_cq(cqe_size=128, flags=1)
    context.moderate_cq(context.cq, 5, 7)
    context.resize_cq(context.cq, 200)
    context.try_srq(srq_type=XRC_SRQ)
    wide = handle_of(need(context.create_cq(cqe_size=128)))
    for kind in TRANSPORTS:
        context.try_qp(kind, Flag.SCATTER, send_cq_handle=wide,
                       recv_cq_handle=wide, sq_sig_all=1)
    context.try_qp(Kind.DCI, Flag.SCATTER | Flag.ALLOW_SCATTER)
    context.try_qp(Kind.RC, Flag.PACKET_CREDITS)
    context.try_qp(Kind.RC, ece_options=0x10000001)
    for create_flags in (2, 4 | 8 | 16, 1 << 11):
        context.try_qp(Kind.UD, create_flags=create_flags)
    for kind in (Kind.RC, Kind.DCT):
        with bench.guest.step(f"{kind.name} QP that serves atomics"):
            if qp := context.create_qp(kind):
                qp.move(State.INIT, qp_access_flags=14)
                qp.advance(State.RTR)
                qp.destroy()
    context.qp(Kind.RC, State.INIT).move(State.RTR, Mask.ALTERNATE_PATH)
    context.qp(Kind.UD, State.INIT).multicast("attach", 1)
    counters.bind_and_unbind(bench, context, Kind.RC, State.RTS)
    counters.read_port(bench)
    read_port_counters(bench, "port_rcv_data symbol_error")
    datagrams.send_one(bench)
    claim_port(bench, context)
    if bench.is_roce:
        ethernet.tour(context)
    # A second context also turns loopback on.
    bench.open(lib_caps=SMALL_UARS).try_qp(Kind.RC)


def legacy_context(bench: Bench) -> None:
    """The kernel allocates the UARs, and shares their registers out."""
    context = bench.open(lib_caps=SMALL_UARS, total_num_bfregs=8,
                         num_low_latency_bfregs=2)
    for name, command in (("regular", REGULAR), ("combining", COMBINING),
                          ("uncached", NOT_CACHED)):
        for index in (0, 3, 4):
            context.map(f"{name} UAR {index}", command + index * PAGE)
    context.map("two UARs", REGULAR, 2 * PAGE)
    context.map("contiguous pages", CONTIGUOUS)
    for protection in (mmap.PROT_READ, mmap.PROT_WRITE):
        context.map(f"the clock, {protection}", CLOCK, PAGE, protection)
        context.map(f"its information, {protection}", CLOCK_INFO, PAGE,
                    protection)
    context.map("a later version of that", CLOCK_INFO + PAGE, PAGE,
                mmap.PROT_READ)

    qps = [context.qp(Kind.RC) for _ in range(10)]
    for qp in qps[1::3]:
        qp.destroy()
    for _ in range(4):
        context.qp(Kind.UD)

    context.try_qp(Kind.RC, Flag.BFREG_INDEX, bfreg_index=0)
    for index in (0, 0, 1, 255, 600):
        context.map(f"new UAR {index}", NEW_PAGE + (
            index % 256 + (index >> 8 << 16)) * PAGE)
    for index in (0, 1, 2, 4, 510, 1 << 20):
        context.try_qp(Kind.RC, Flag.BFREG_INDEX, bfreg_index=index)
    context.try_qp(Kind.RC, Flag.BFREG_INDEX | Flag.UAR_PAGE_INDEX)


def contexts(bench: Bench) -> None:
    for changes in ({"flags": 1}, {"flags": 2}, {"comp_mask": 1},
                    {"reserved1": 1}, {"max_cqe_version": 0},
                    {"max_cqe_version": 9}, {"lib_caps": 0xff},
                    {"num_low_latency_bfregs": 4}):
        Context(bench.guest, **changes).close()
    for total, fast in ((0, 0), (1, 0), (1, 1), (3, 3), (16, 4), (513, 0)):
        Context(bench.guest, lib_caps=0, total_num_bfregs=total,
                num_low_latency_bfregs=fast).close()
    legacy_context(bench)

    context = bench.open(max_cqe_version=0)
    for kind in TRANSPORTS:
        context.try_qp(kind)
    context.try_qp(Kind.RC, uidx=1)
    context.try_srq(srq_type=XRC_SRQ)
    context.try_srq(srq_type=XRC_SRQ, uidx=1)

    context = bench.open()
    with bench.guest.step("query_context"):
        context.method("query_context", "DEVICE", "METHOD_QUERY_CONTEXT",
                       MLX5_IB_ATTR_QUERY_CONTEXT_RESP_UCTX=Out(
                           "mlx5_ib_alloc_ucontext_resp"))
    context.map("a UAR by its index", REGULAR)
    context.alloc_uar(2)
    for caching in (BLUEFLAME, UNCACHED):
        uar = need(context.alloc_uar(caching))
        context.map("a UAR object", uar.number("mmap_offset"))
        context.map("too much of it", uar.number("mmap_offset"), 2 * PAGE)
        context.destroy_uar(handle_of(uar))
        context.map("one that is gone", uar.number("mmap_offset"))
    context.uar = None
    context.try_cq()
    context.try_qp(Kind.RC)


def port(bench: Bench) -> None:
    guest, context = bench.guest, bench.open()
    for number in range(3):
        context.query_port(number)
    for label, files in (
            ("identity", "node_guid sys_image_guid node_type node_desc fw_ver "
             "hca_type hw_rev board_id"),
            ("port", "ports/1/cap_mask ports/1/l* ports/1/*state ports/1/rate "
             "ports/1/sm_*"),
            ("tables", "ports/1/gids/* ports/1/gid_attrs/types/* "
             "ports/1/pkeys/? ports/1/pkeys/127")):
        guest.observe(label, f"cd {SYSFS} && grep -s '' {files} || true")
    read_port_counters(bench, "*")
    counters.read_port(bench)
    for text in ("a node", "x" * 64):
        with guest.step(f"describe as {text}"):
            guest.told_result("node_desc",
                              guest.write_file(f"{SYSFS}/node_desc", text))
            guest.told("node_desc", guest.read_file(f"{SYSFS}/node_desc"))


def addresses(guest: Puppet) -> None:
    bench = bench_of(guest)
    bench.toggle(())
    for address, start in (("192.168.79.1/24", "0000:0000:0000:0000:0000:ffff"),
                           ("fd00:79::1/64 nodad", "fd00")):
        bench.bind()
        with guest.step(f"add {address}"):
            guest.shell(f"ip address add {address} dev {NETDEV}")
            bench.wait_for(f"{SYSFS}/ports/1/gids/7", start)
        # An entry reads as empty before firmware hears of it.
        with guest.step("delete it, and remove"):
            guest.shell(f"ip address delete {address} dev {NETDEV}")
            bench.wait_for(f"{SYSFS}/ports/1/gids/7", "0000:" * 7)
            bench.unbind()


def link_down(guest: Puppet) -> None:
    def plug(state: str) -> None:
        with bench.aside():
            guest.set(f"link={state}")
            bench.wait_for_link(state)

    bench = bench_of(guest)
    bench.toggle(())
    plug("down")
    bench.bind()
    bench.open().query_port()
    bench.close()
    bench.unbind()
    plug("up")


def failing_verbs(bench: Bench) -> None:
    guest, context = bench.guest, bench.open()
    qp = context.qp(Kind.RC, State.RTS)
    context.try_mr(QUEUES, PAGE)
    verbs: dict[str, Callable[[], object]] = {
        "alloc_uar": lambda: context.alloc_uar(UNCACHED),
        "alloc_uar@2": lambda: Context(guest, lib_caps=0).close(),
        "alloc_pd": context.alloc_pd,
        "alloc_xrcd": context.open_xrcd,
        "create_cq": context.try_cq,
        "create_rmp": context.try_srq,
        "create_xrc_srq": lambda: context.try_srq(srq_type=XRC_SRQ),
        "create_mkey": lambda: context.try_mr(QUEUES, 100 * PAGE),
        "create_qp": lambda: context.try_qp(Kind.RC),
        "create_dct": lambda: context.try_qp(Kind.DCT),
        "alloc_q_counter": lambda: counters.bind(bench, qp),
        "query_qp": qp.query,
        "query_rmp": lambda: context.query_srq(context.srq),
        "modify_rmp": lambda: context.modify_srq(context.srq, 2, 1),
        "modify_cq": lambda: context.resize_cq(context.cq, 500),
        "rts2rts_qp": lambda: qp.move(State.RTS, Mask.ACCESS),
    }
    for status in (1, 3, 8):
        for command, verb in verbs.items():
            with guest.step(f"{command} gets {status}"):
                guest.set(f"fail-command={command}:{status}")
                verb()


def stricter_checks(bench: Bench) -> None:
    guest, context = bench.guest, bench.open()
    context.try_srq(max_sge=32)
    with guest.step("an RC QP that is a DCI and a DCT too"):
        if both := context.create_qp(Kind.RC, Flag.DCI | Flag.DCT):
            both.destroy()
    with guest.step("an illegal transition, with driver data"):
        context.qp(Kind.RC).move(State.RTS, comp_mask=0)
    qp = context.qp(Kind.RC, State.INIT)
    with guest.step("past the P_Key table on the alternate path"):
        qp.move(State.RTR, Mask.ALTERNATE_PATH, alt_pkey_index=128)
    qp = context.qp(Kind.RC, State.RTR)
    with guest.step("an unknown migration state"):
        qp.move(State.RTS, Mask.MIGRATION, path_mig_state=3)


def absent_features(bench: Bench) -> None:
    """Asks for what our driver lacks, where the model lacks it too."""
    context = bench.open()
    context.try_mr(QUEUES, PAGE, 1 << 6 | 1)
    context.try_cq(cqe_comp_en=1, cqe_comp_res_format=1)
    context.try_srq(srq_type=2, max_num_tags=4)
    context.try_qp(Kind.DCI, 1 << 11)
    qp = context.qp(Kind.RC, State.INIT)
    qp.move(State.RTR, comp_mask=1)
    qp.advance(State.RTS)
    qp.move(State.RTS, 1 << 25, rate_limit=1000)
