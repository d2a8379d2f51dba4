# SPDX-License-Identifier: GPL-2.0
"""Scenarios for memory regions and windows."""
import itertools

from .. import memory
from ..memory import HUGE, HUGE_PAGE, PAGE
from ..uverbs import describe, handle_of, need
from .bench import Bench
from .context import OTHER_QUEUES, QUEUES

RELAXED_ORDERING = 1 << 20
NEW_PAGES, NEW_PD, NEW_ACCESS = 1, 2, 4
# The entries that one UMR loads.
LONGEST_LIST = 131072


def regions(bench: Bench) -> None:
    context = bench.open()
    for access in (*range(16), 16 | 1, 32, 128, 256, RELAXED_ORDERING | 7,
                   1 << 29, 1 << 30):
        context.try_mr(QUEUES, PAGE, access)
    for pages, offset in itertools.product((1, 2, 3, 8, 9, 512, 513, 3000),
                                           (0, 1, PAGE - 1)):
        context.try_mr(QUEUES + offset, pages * PAGE - offset)
        context.try_mr(QUEUES + offset, pages * PAGE)
    for iova in (0x123, 0x5123, 0xffff_0000_0000_0123, 0):
        context.try_mr(QUEUES + 0x123, 3 * PAGE, iova=iova)
    context.try_mr(QUEUES, 0)
    context.try_mr(PAGE, PAGE)

    for length in (PAGE, 16 * PAGE, HUGE_PAGE, 3 * HUGE_PAGE, 8 * HUGE_PAGE):
        context.try_mr(HUGE, length)
    for shift in range(12, 22):
        context.try_mr(HUGE, 2 * HUGE_PAGE, iova=1 << shift)
    context.try_mr(HUGE + 0x12345, HUGE_PAGE)


def pool(bench: Bench) -> None:
    """Shows which mkey each region gets, cold and warm."""
    context = bench.open()
    for order in ((0, 1, 2), (2, 0, 1)):
        handles = [handle_of(need(context.reg_mr(QUEUES, 4 * PAGE)))
                   for _ in order]
        for index in order:
            context.destroy("mr", handles[index])
    for pages in (3, 2, 1, 5, 4, 8, 7, 16, 9):
        context.try_mr(QUEUES, pages * PAGE)


def long_regions(bench: Bench) -> None:
    context = bench.open()
    for pages in (LONGEST_LIST, LONGEST_LIST + 9):
        context.try_mr(QUEUES, pages * PAGE, access=0)


def reregistration(bench: Bench) -> None:
    context = bench.open()
    other = handle_of(need(context.alloc_pd()))

    def reregister(flags: int, start: int, length: int, access: int,
                   before: int = 7) -> None:
        with bench.guest.step(describe(
                "re-register", flags=flags, start=start, length=length,
                access=access, before=before)):
            mr = handle_of(need(context.reg_mr(QUEUES, 8 * PAGE, before)))
            context.rereg_mr(mr, flags, start, length, access, other)
            context.destroy("mr", mr)

    for flags, access in itertools.product(range(9), (5, 15)):
        reregister(flags, OTHER_QUEUES + 0x10, 2 * PAGE, access)
    for flags in (NEW_PAGES, NEW_PAGES | NEW_PD | NEW_ACCESS):
        for start, length in ((OTHER_QUEUES, 8 * PAGE), (HUGE, 2 * HUGE_PAGE),
                              (OTHER_QUEUES, 9 * PAGE), (PAGE, PAGE)):
            reregister(flags, start, length, 3)
    for flags in (NEW_ACCESS, NEW_ACCESS | NEW_PAGES):
        for before, access in ((7, 0), (0, 1), (7, 2),
                               (7, RELAXED_ORDERING | 7)):
            reregister(flags, OTHER_QUEUES, PAGE, access, before)


def dma_bufs(bench: Bench) -> None:
    context = bench.open()
    fd = memory.export(bench.guest, bench.huge_memfd)
    for offset, length, iova, access in (
            *((0, PAGE, 0, access) for access in (0, 1, 7, 15, 2)),
            (0x1234, 0x100, 0x5234, 1), (0, HUGE_PAGE, 0, 1),
            (0, HUGE_PAGE, PAGE, 1), (PAGE, 3 * PAGE, PAGE, 1),
            (0, HUGE_PAGE + 1, 0, 1), (0x10, PAGE, 0x20, 1)):
        context.attempt(
            "mr", describe("dma-buf with", offset=offset, length=length,
                           iova=iova, access=access),
            lambda: context.reg_dmabuf_mr(fd, offset, length, iova, access))
    bench.guest.call("close", fd)


def windows(bench: Bench) -> None:
    context = bench.open()
    for mw_type, changes in itertools.product((1, 2, 3), (
            {}, {"num_klms": 1}, {"num_klms": 5}, {"num_klms": 255},
            {"comp_mask": 1}, {"reserved1": 1})):
        context.attempt("mw", describe(f"MW of type {mw_type}", **changes),
                        lambda: context.alloc_mw(mw_type, **changes))
