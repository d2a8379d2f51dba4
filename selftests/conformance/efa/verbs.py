# SPDX-License-Identifier: GPL-2.0
"""Scenarios for each verb, with every flag, type and transition."""
import itertools
import mmap
from collections.abc import Iterable
from typing import Any

from .. import memory
from ..memory import HUGE_PAGE, PAGE
from ..puppet import Puppet
from ..uverbs import Reply, State, handle_of, need
from .device import REQUIRED, SRD, UD, Context, Mask, opened

REACHABLE = [state for state in State if state != State.SQE]


def try_cq(context: Context, **changes: Any) -> None:
    context.attempt("cq", f"CQ with {changes}",
                    lambda: context.create_cq(**changes))


def try_qp(context: Context, qp_type: int, **changes: Any) -> None:
    context.attempt("qp", f"QP of type {qp_type} with {changes}",
                    lambda: context.create_qp(qp_type, **changes))


def contexts(guest: Puppet) -> None:
    with opened(guest):
        for caps in (0, 1, 2, 3, 0xffffffff):
            Context(guest, caps).close()


def address_handles(guest: Puppet) -> None:
    with opened(guest) as context:
        other = handle_of(need(context.alloc_pd()))
        for order in itertools.permutations(range(3)):
            handles = [need(context.create_ah(7, pd))
                       for pd in (context.pd, context.pd, other)]
            for index in order:
                context.destroy("ah", handle_of(handles[index]))
        for peer in range(20):
            context.create_ah(peer % 12)


def regions(guest: Puppet) -> None:
    start = memory.scattered(guest, 3000)
    with opened(guest) as context:
        for access in (*range(16), 16, 32, 64, 128, 1 << 20, 1 << 29, 1 << 30):
            context.try_mr(start, PAGE, access)
        for pages, offset in itertools.product((1, 2, 4, 5, 512, 513, 3000),
                                               (0, 1, PAGE - 1)):
            context.try_mr(start + offset, pages * PAGE - offset)
            context.try_mr(start + offset, pages * PAGE)
        for iova in (0x123, 0x5123, 0xffff_0000_0000_0123, 0):
            context.try_mr(start + 0x123, 3 * PAGE, iova=iova)
        context.try_mr(start, 0)
        context.try_mr(PAGE, PAGE)


def huge_regions(guest: Puppet) -> None:
    start = memory.huge(guest, 6)
    with opened(guest) as context:
        for length in (PAGE, 16 * PAGE, HUGE_PAGE, 4 * HUGE_PAGE,
                       6 * HUGE_PAGE):
            context.try_mr(start, length)
        for shift in range(12, 22):
            context.try_mr(start, 2 * HUGE_PAGE, iova=1 << shift)
        context.try_mr(start + 0x12345, HUGE_PAGE)


def indirect_regions(guest: Puppet) -> None:
    """These page lists are too long for kmalloc, so drivers chain them."""
    per_chunk = 510 * 512
    start = memory.scattered(guest, 3 * per_chunk + 1)
    with opened(guest) as context:
        for pages in (524289, 3 * per_chunk, 3 * per_chunk + 1):
            context.try_mr(start, pages * PAGE, access=0)


def dma_bufs(guest: Puppet) -> None:
    fd = memory.dma_buf(guest)
    with opened(guest) as context:
        for access in (0, 1, 3, 5, 7, 9):
            context.reg_dmabuf_mr(fd, 0, PAGE, 0, access)
        for offset, length, iova in ((0x1234, 0x100, 0x5234),
                                     (0, HUGE_PAGE, PAGE), (0, 3 * PAGE, PAGE),
                                     (0, HUGE_PAGE + 1, 0)):
            context.reg_dmabuf_mr(fd, offset, length, iova)
    guest.call("close", fd)


def completion_queues(guest: Puppet) -> None:
    with opened(guest) as context:
        most = context.limits.number("base.max_cqe")
        for flags, size in itertools.product(range(8), (16, 32)):
            try_cq(context, flags=flags, cq_entry_size=size)
        for depth in (1, 2, 3, 1024, most, most + 1, 1 << 16, 1 << 30):
            try_cq(context, depth=depth)
        for vector in range(3):
            try_cq(context, vector=vector, flags=1)
        for size in (0, 8, 24, 64):
            try_cq(context, cq_entry_size=size)
        for count in range(6):
            try_cq(context, num_sub_cqs=count)
        try_cq(context, core_flags=1)
        try_cq(context, comp_mask=1)
        try_cq(context, reserved_58=bytes([0, 0, 0, 0, 1]))


def queue_pairs(guest: Puppet) -> None:
    with opened(guest) as context:
        limits = context.limits | need(context.info)
        wide = handle_of(need(context.create_cq(flags=4)))
        for qp_type in (UD, SRD):
            unsolicited = (1, 3) if qp_type == SRD else ()
            for flags in (0, 2, 4, 1 << 15, *unsolicited):
                try_qp(context, qp_type, flags=flags, send_cq_handle=wide)
                try_qp(context, qp_type, flags=flags, recv_cq_handle=wide)
            for field, limit in (("sends", "max_sq_wr"),
                                 ("receives", "max_rq_wr"),
                                 ("max_send_sge", "max_sq_sge"),
                                 ("max_recv_sge", "max_rq_sge"),
                                 ("max_inline_data", "inline_buf_size_ex"),
                                 ("sq_ring_size", "max_llq_size")):
                most = Reply(limits).number(f"driver.{limit}")
                for value in (0, 1, most, most + 1):
                    try_qp(context, qp_type, **{field: value})
            for level in (1, 8, 255):
                try_qp(context, qp_type, sl=level)
            try_qp(context, qp_type, driver_qp_type=1)
            try_qp(context, qp_type, create_flags=2)
            try_qp(context, qp_type, comp_mask=1)
            try_qp(context, qp_type, reserved_98=bytes([1, 0, 0, 0, 0]))
        for qp_type in (2, 3, 8):
            try_qp(context, qp_type)


def attributes(guest: Puppet) -> None:
    with opened(guest) as context:
        qp = handle_of(need(context.create_qp()))
        to_init = Mask.STATE | REQUIRED[State.RESET, State.INIT]
        for changes in ({"port_num": 0}, {"port_num": 2}, {"pkey_index": 1}):
            context.modify_qp(qp, State.INIT, to_init, **changes)
        for retries in (0, 7, 8, 255):
            context.bring_qp_to(qp, State.RTR)
            context.modify_qp(qp, State.RTS,
                              Mask.STATE | Mask.SQ_PSN | Mask.RNR_RETRY,
                              rnr_retry=retries, sq_psn=0xffffff)
            context.query_qp(qp)
        for bit in range(26):
            context.query_qp(qp, 1 << bit)
        for claimed, goal in itertools.product(State, repeat=2):
            context.bring_qp_to(qp, State.RTS)
            context.modify_qp(qp, goal, Mask.STATE | Mask.CUR_STATE,
                              cur_qp_state=claimed)


def transitions(guest: Puppet, toggles: Iterable[int]) -> None:
    """Tries each transition with its required attributes, XOR each toggle."""
    with opened(guest) as context:
        for qp_type in (UD, SRD):
            qp = handle_of(need(context.create_qp(qp_type)))
            for state in REACHABLE:
                moved = True
                for goal, toggle in itertools.product(State, toggles):
                    if moved:
                        context.bring_qp_to(qp, state)
                    mask = Mask.STATE | REQUIRED.get((state, goal), 0)
                    moved = context.modify_qp(qp, goal, mask ^ toggle,
                                              cur_qp_state=state)
                    if moved:
                        context.query_qp(qp)


def mappings(guest: Puppet) -> None:
    with opened(guest) as context:
        cq = need(context.create_cq(flags=1))
        context.map(cq.number("driver.q_mmap_key"),
                    cq.number("driver.q_mmap_size"))
        context.map(cq.number("driver.db_mmap_key"), PAGE)
        for sends in (32, 32, 256):
            qp = need(context.create_qp(sends=sends))
            for name, size in (
                    ("sq_db", PAGE), ("rq_db", PAGE),
                    ("rq", qp.number("driver.rq_mmap_size")),
                    ("llq_desc",
                     qp.number("driver.llq_desc_offset") + sends * 64)):
                context.map(qp.number(f"driver.{name}_mmap_key"), size)
        key = qp.number("driver.sq_db_mmap_key")
        context.map(key, 2 * PAGE)
        context.map(key, PAGE, mmap.MAP_PRIVATE)
        context.map(1 << 30, PAGE)
        context.destroy("qp", handle_of(qp))
        context.map(key, PAGE)
