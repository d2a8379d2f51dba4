# SPDX-License-Identifier: GPL-2.0
"""The list of mlx5's scenarios, for RoCE and for InfiniBand."""
import itertools
from collections.abc import Callable, Iterator
from functools import partial

from ..puppet import Puppet
from ..scenario import Scenario, Suite
from . import (counters, datagrams, device, ethernet, events, flows, pairs,
               queues, regions, walk)
from .bench import Bench, bound
from .decode import Decoder

# Each change restarts mlx5_core, so capabilities go off in groups of unrelated
# ones. But with atomic and without umr-atomic, the in-tree driver registers no
# memory at all.
GROUPS = (
    ("umr-page-size", "atomic", "umr-atomic", "ece", "ib-virt",
     "congestion-counters", "out-of-sequence-counter", "match-ip-version"),
    ("dc", "blueflame", "smi", "block-multicast-loopback", "error-counters",
     "flow-steering"),
    ("scatter-to-cqe", "relaxed-ordering", "multicast", "uar-4k",
     "retransmission-counters", "icrc-counter", "set-deth-sqpn",
     "scatter-fcs"),
    ("umr-relaxed-ordering", "cq-resize", "path-migration",
     "loopback-control", "roce-accl-counters", "vport-counters",
     "rq-counter-set"),
    ("rts2rts-counter-set", "packet-based-credits", "special-mkeys",
     "cqe-version-1", "dci-short-scatter"),
)
# Without counter sets, the other counters' capabilities mean nothing.
CAPABILITIES = (*itertools.chain(*GROUPS), "counter-sets")
RANDOM_WALKS = 4


def scenario(name: str, body: Callable[[Bench], None], *toggled: str,
             quick: bool = False, not_on: tuple[str, ...] = ()) -> Scenario:
    def play(guest: Puppet) -> None:
        with bound(guest, toggled) as bench:
            body(bench)

    return Scenario(name, play, quick, not_on)


def raw_ethernet() -> Iterator[Scenario]:
    yield scenario("raw packet QPs", ethernet.creation)
    yield scenario("raw transitions", ethernet.transitions)
    yield scenario("raw counters", ethernet.counting)
    yield scenario("raw work queues", ethernet.work_queues)
    yield scenario("raw RSS", ethernet.rss)
    yield scenario("raw flow matches", flows.matches)
    yield scenario("raw flow tables", flows.tables)
    yield scenario("raw flow refusals", flows.refusals)


def with_all_capabilities(is_roce: bool, seed: int) -> Iterator[Scenario]:
    yield scenario("all capabilities", device.tour, quick=True)
    yield scenario("contexts", device.contexts)
    yield scenario("port", device.port)
    if is_roce:
        yield Scenario("addresses", device.addresses, quick=False)
    yield Scenario("link down", device.link_down, quick=False)
    yield scenario("address handles", datagrams.address_handles)
    yield scenario("management datagrams", datagrams.management)
    yield scenario("regions", regions.regions)
    yield scenario("mkey pool", regions.pool)
    yield scenario("long regions", regions.long_regions)
    yield scenario("re-registration", regions.reregistration)
    yield scenario("windows", regions.windows)
    yield scenario("completion queues", queues.completion_queues)
    yield scenario("UAR attribute", queues.uar_attribute, not_on=("6.1",))
    yield scenario("shared queues", queues.shared_queues)
    yield scenario("queue pairs", pairs.creation)
    yield scenario("credits and scatter", pairs.features, quick=True)
    yield scenario("transitions", pairs.transitions)
    yield scenario("attributes", pairs.attributes)
    yield scenario("send errors", events.send_errors)
    yield scenario("async events", events.async_events)
    yield scenario("ECE", pairs.options)
    yield scenario("multicast", pairs.multicast)
    yield scenario("counters", counters.binding, quick=True)
    if is_roce:
        yield from raw_ethernet()
    yield scenario("stricter checks", device.stricter_checks)
    yield scenario("absent features", device.absent_features)
    # The links take turns, so that they do not walk the same way.
    for index in range(RANDOM_WALKS):
        number = seed + 2 * index + (not is_roce)
        yield scenario(f"random {number}", partial(walk.walk, seed=number),
                       quick=not index)
    # After a failed command the model excuses leftovers, until its next reset.
    yield scenario("counter corners", counters.corners)
    yield scenario("failing verbs", device.failing_verbs)


def every(is_roce: bool, seed: int = 0) -> Iterator[Scenario]:
    yield from with_all_capabilities(is_roce, seed)
    # In-tree they need on-demand paging. Debian builds 6.1 without udmabuf.
    yield scenario("dma-bufs", regions.dma_bufs, "odp", not_on=("6.1",))
    for group in GROUPS:
        yield scenario(f"without {group[0]} and others", device.tour, *group)
        if "umr-page-size" in group:
            yield scenario("regions without UMR", regions.regions, *group)
            yield scenario("re-registration without UMR",
                           regions.reregistration, *group)
        if is_roce and "match-ip-version" in group:
            yield scenario("raw flow matches without IP versions",
                           flows.matches, *group)
        if "rts2rts-counter-set" in group:
            yield scenario("counters without rebinding",
                           counters.without_rebinding, *group)
    yield scenario("without any capability", device.tour, *CAPABILITIES)


SUITES = [Suite(nic, Scenario("load", device.load), partial(every, is_roce),
                Scenario("unload", device.unload), partial(Decoder, is_roce))
          for nic, is_roce in (("mlx5", True), ("mlx5-ib", False))]
