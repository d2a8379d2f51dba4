# SPDX-License-Identifier: GPL-2.0
"""Scenarios for memory regions."""
import itertools

from ..memory import HUGE, HUGE_PAGE, PAGE
from ..uverbs import handle_of, need
from .bench import Bench
from .context import OTHER_QUEUES, QUEUES, UNMAPPED

TRANSLATION, DOMAIN, ACCESS = 1, 2, 4
# A pointer page of an MR has this many entries.
POINTERS = 2048


def regions(bench: Bench) -> None:
    context = bench.open()
    for access in (*range(16), 17, 33, 1 << 7, 1 << 20 | 1, 1 << 31):
        context.try_mr(QUEUES, 3 * PAGE, access)
    for pages in (1, 2, 3, 512, 513, POINTERS, POINTERS + 1, 2 * POINTERS + 1):
        context.try_mr(QUEUES, pages * PAGE)
    for offset, length in ((0, 1), (1, PAGE - 1), (1, PAGE), (PAGE - 1, 2),
                           (0x123, 3 * PAGE)):
        context.try_mr(QUEUES + offset, length)
    for iova in (0x123, 0x1234_5678_9123, (1 << 64) - 4 * PAGE + 0x123, 0x124):
        context.try_mr(QUEUES + 0x123, 2 * PAGE, iova=iova)

    for offset, length in ((0, PAGE), (0, 2 * PAGE), (PAGE, 2 * PAGE),
                           (0x12345, 0x23456), (0, HUGE_PAGE),
                           (0, 2 * HUGE_PAGE), (0x1234, 7 * HUGE_PAGE)):
        context.try_mr(HUGE + offset, length)
    for iova in (0, PAGE, 16 * PAGE, 1 << 40):
        context.try_mr(HUGE, 2 * HUGE_PAGE, iova=iova)


def reregistration(bench: Bench) -> None:
    """Changes only between extents that take the same hops."""
    context = bench.open()
    other = handle_of(need(context.alloc_pd()))
    mr = handle_of(need(context.reg_mr(QUEUES, 3 * PAGE, 7)))
    for flags, (start, access, pd) in itertools.product(
            range(9), ((OTHER_QUEUES + 0x10, 9, other),
                       (QUEUES, 7, context.pd))):
        context.rereg_mr(mr, flags, start, (flags + 3) * PAGE, access, pd)
    context.rereg_mr(mr, TRANSLATION, HUGE, 3 * HUGE_PAGE, 0, 0)
    context.rereg_mr(mr, ACCESS, 0, 0, 2, 0)
    context.rereg_mr(mr, ACCESS, 0, 0, 4, 0)
    context.destroy("mr", mr)

    for pages in (1, POINTERS + 1):
        mr = handle_of(need(context.reg_mr(QUEUES, pages * PAGE)))
        context.rereg_mr(mr, TRANSLATION, QUEUES + 0x10, pages * PAGE - 0x20, 0,
                         0)
        context.destroy("mr", mr)


def other_hops(bench: Bench) -> None:
    """Only shrinks: in-tree keeps the hops, which are too few for more."""
    context = bench.open()
    mr = handle_of(need(context.reg_mr(QUEUES, 3 * PAGE)))
    context.rereg_mr(mr, TRANSLATION, OTHER_QUEUES, PAGE, 0, 0)


def refused_changes(bench: Bench) -> None:
    context = bench.open()
    with bench.guest.step("make a read-only region writable"):
        mr = handle_of(need(context.reg_mr(QUEUES, 3 * PAGE, 4)))
        context.rereg_mr(mr, ACCESS, 0, 0, 7, 0)
        context.destroy("mr", mr)
    with bench.guest.step("move a region to unmapped memory"):
        mr = handle_of(need(context.reg_mr(QUEUES, 3 * PAGE)))
        context.rereg_mr(mr, TRANSLATION, UNMAPPED, 3 * PAGE, 0, 0)
        context.destroy("mr", mr)
