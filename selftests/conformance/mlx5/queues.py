# SPDX-License-Identifier: GPL-2.0
"""Scenarios for CQs and SRQs."""
import itertools

from ..memory import HUGE, PAGE
from ..uverbs import handle_of, need
from .bench import Bench
from .context import BASIC_SRQ, QUEUES, RECORDS, XRC_SRQ

# Contiguous memory gives a queue larger pages, and an offset in the first.
BUFFERS = (HUGE, HUGE + PAGE, HUGE + 0x13000, HUGE + 0x1ff000, HUGE + 0x40,
           QUEUES + 0x40, QUEUES + 0x800, QUEUES + 8, PAGE)
RECORD_PLACES = (RECORDS, RECORDS + PAGE - 8, RECORDS + 2 * PAGE + 8, PAGE)
SRQ_SIZE, SRQ_LIMIT = 1, 2


def completion_queues(bench: Bench) -> None:
    context = bench.open()
    for depth, size in itertools.product((0, 1, 2, 63, 64, 1000, 65535),
                                         (64, 128)):
        context.try_cq(depth=depth, cqe_size=size)
    for depth in (1 << 22, 1 << 30, 1 << 31):
        context.try_cq(depth=depth)
    for size in (0, 32, 256):
        context.try_cq(cqe_size=size)
    for flags, size in itertools.product((1, 4, 8), (64, 128)):
        context.try_cq(flags=flags, cqe_size=size)
    for flags in range(1, 5):
        context.try_cq(core_flags=flags)
    for vector in (1, 2):
        context.try_cq(vector=vector)
    for buffer, depth in itertools.product(BUFFERS, (15, 255)):
        context.try_cq(buf_addr=buffer, depth=depth)
    for record in RECORD_PLACES:
        context.try_cq(db_addr=record)
    context.try_cq(reserved0=1)
    context.try_cq(reserved1=1)

    for count, period in ((0, 0), (1, 2), (0xffff, 0xfff), (1, 0x1000)):
        context.moderate_cq(context.cq, count, period)
    for size in (64, 128):
        cq = handle_of(need(context.create_cq(cqe_size=size)))
        for depth in (63, 64, 5000, 7, 1 << 22, 1 << 23):
            context.resize_cq(cq, depth, cqe_size=size)
        for depth, buffer in zip(itertools.cycle((255, 100)), BUFFERS):
            context.resize_cq(cq, depth, cqe_size=size, buf_addr=buffer)
        context.resize_cq(cq, 30, cqe_size=size, reserved0=1)


def uar_attribute(bench: Bench) -> None:
    bench.open().try_cq(uar_attribute=True)


def shared_queues(bench: Bench) -> None:
    context = bench.open()
    for kind in (BASIC_SRQ, XRC_SRQ):
        for depth in (0, 1, 32, 1000, 32767, 32768):
            context.try_srq(srq_type=kind, max_wr=depth)
        for entries in (0, 2, 3, 4, 31, 1 << 28):
            context.try_srq(srq_type=kind, max_sge=entries)
        for buffer in BUFFERS:
            context.try_srq(srq_type=kind, buf_addr=buffer, max_wr=500)
        for record in RECORD_PLACES:
            context.try_srq(srq_type=kind, db_addr=record)
        for changes in ({"flags": 1}, {"flags": 2}, {"srq_limit": 5},
                        {"uidx": 1 << 24}, {"reserved0": 1}, {"reserved1": 1}):
            context.try_srq(srq_type=kind, **changes)

        srq = handle_of(need(context.create_srq(srq_type=kind, max_sge=3)))
        for mask, limit in ((0, 3), (SRQ_LIMIT, 7), (SRQ_LIMIT, 31),
                            (SRQ_LIMIT, 32), (SRQ_LIMIT, 0), (SRQ_SIZE, 1),
                            (SRQ_SIZE | SRQ_LIMIT, 1)):
            context.modify_srq(srq, mask, limit)
            context.query_srq(srq)
    context.attempt("xrcd", "an XRCD", context.open_xrcd)
    context.attempt("pd", "a PD", context.alloc_pd)
