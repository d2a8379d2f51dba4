# SPDX-License-Identifier: GPL-2.0
"""Scenarios for CQs and SRQs."""
from ..memory import HUGE, PAGE
from ..uverbs import handle_of, need
from .bench import Bench
from .context import BASIC_SRQ, OTHER_QUEUES, RECORDS, XRC_SRQ

BUFFERS = (OTHER_QUEUES + 5 * PAGE, HUGE, HUGE + 7 * PAGE)
RECORD_PLACES = (RECORDS + 4, RECORDS + PAGE - 4, HUGE + 0x3008)
RESIZE, LIMIT = 1, 2


def completion_queues(bench: Bench) -> None:
    context = bench.open()
    for depth in (0, 1, 64, 65, 128, 129, 1000, 1 << 15, 1 << 16, 1 << 19,
                  (1 << 22) + 1):
        context.try_cq(depth=depth)
    for vector in range(3):
        context.try_cq(vector=vector)
    for core_flags in (1, 2):
        context.try_cq(core_flags=core_flags)
    for size in (0, 16, 32, 128):
        context.try_cq(depth=256, cqe_size=size)
    for buffer in BUFFERS:
        context.try_cq(depth=1024, buf_addr=buffer)
    for record in RECORD_PLACES:
        context.try_cq(db_addr=record)
    for changes in ({"request_size": 8}, {"request_size": 16},
                    {"request_size": 32}, {"response_size": 8},
                    {"reserved": 1}):
        context.try_cq(**changes)
    for count, period in ((0, 0), (1, 1), (0xffff, 65), (7, 66), (9, 0xffff)):
        context.moderate_cq(context.cq, count, period)
    with bench.guest.step("resize_cq"):
        context.command("resize_cq", {"cq_handle": context.cq, "cqe": 200})


def shared_queues(bench: Bench) -> None:
    context = bench.open()
    for depth in (0, 1, 3, 1024, 1025, 32768, 32769):
        context.try_srq(max_wr=depth)
    for sges in (0, 1, 3, 64, 65, 128, 129):
        context.try_srq(max_sge=sges)
    for buffer in BUFFERS:
        context.try_srq(max_wr=2048, buf_addr=buffer)
        context.try_srq(max_wr=2048, que_addr=buffer)
    for record in RECORD_PLACES:
        context.try_srq(db_addr=record)
    for changes in ({"req_cap_flags": 0}, {"req_cap_flags": 3},
                    {"srq_limit": 5}, {"request_size": 16},
                    {"request_size": 24}, {"request_size": 40},
                    {"response_size": 4}, {"reserved": 1}):
        context.try_srq(**changes)
    for srq_type in (BASIC_SRQ, XRC_SRQ)[:1 + bench.is_hip09]:
        srq = handle_of(need(context.create_srq(srq_type=srq_type)))
        for mask, limit in ((LIMIT, 5), (LIMIT, 32), (LIMIT, 33), (0, 1),
                            (RESIZE, 2), (RESIZE | LIMIT, 3), (LIMIT, 0)):
            context.modify_srq(srq, mask, limit)
            context.query_srq(srq)
