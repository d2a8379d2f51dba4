# SPDX-License-Identifier: GPL-2.0
"""The list of hns's scenarios, for HIP08, HIP09 and its VF."""
from collections.abc import Callable, Iterator
from functools import partial

from ..puppet import Puppet
from ..scenario import Scenario, Suite
from . import (details, device, events, faults, pairs, port, queues, regions,
               walk)
from .bench import Bench, loaded
from .decode import Decoder

# Capabilities go off in groups of unrelated ones, and HIP09 adds to each group.
GROUPS = (
    (("atomic", "cq-record-doorbell", "rereg-mr"),
     ("direct-wqe", "srq-record-doorbell", "ldcp")),
    (("flow-control", "qp-record-doorbell"), ("xrc", "hc3", "dcqcn")),
    (("roce-v2", "srq", "fast-registration"), ("dip",)),
)
HOPS = ((0, 2, 1), (2, 3, 3))
RANDOM_WALKS = 2
# A VF differs from its PF only in its probe, its port and its resets.
FOR_A_VF = ("all capabilities", "port", "addresses", "management datagrams",
            "congestion", "reset")


def capability_groups(is_hip09: bool) -> list[tuple[str, ...]]:
    return [both + more * is_hip09 for both, more in GROUPS]


def scenario(name: str, body: Callable[[Bench], None], *settings: str,
             not_on: tuple[str, ...] = ()) -> Scenario:
    def play(guest: Puppet) -> None:
        with loaded(guest, settings) as bench:
            body(bench)

    return Scenario(name, play, False, not_on)


def every(is_hip09: bool, seed: int = 0) -> Iterator[Scenario]:
    yield scenario("all capabilities", device.tour)
    yield scenario("contexts", device.contexts)
    yield scenario("numbers", device.numbers)
    yield scenario("details", details.resources)
    yield scenario("details of SRQs", details.shared_queues, not_on=("6.1",))
    yield scenario("port", port.attributes)
    yield scenario("addresses", port.addresses)
    yield scenario("address handles", port.address_handles)
    yield scenario("management datagrams", port.management)
    yield scenario("datagrams on two levels", port.changing_levels)
    yield scenario("regions", regions.regions)
    yield scenario("re-registration", regions.reregistration)
    yield scenario("re-registration with other hops", regions.other_hops)
    yield scenario("refused re-registration", regions.refused_changes)
    yield scenario("completion queues", queues.completion_queues)
    yield scenario("shared queues", queues.shared_queues)
    yield scenario("queue pairs", pairs.creation)
    yield scenario("send queue sizes", pairs.sizes)
    yield scenario("transitions", pairs.transitions)
    yield scenario("attributes", pairs.attributes)
    yield scenario("flushing", pairs.flushing)
    yield scenario("async events", events.async_events)
    if is_hip09:
        yield scenario("ECC errors", events.ecc_errors)
        yield scenario("three functions", device.tour, "functions=3")
        yield scenario("congestion", pairs.congestion)
        yield scenario("shared congestion contexts", pairs.shared_congestion)
    else:
        yield scenario("SCC clearing", faults.scc_clearing)
    # The revisions take turns, so that they do not walk the same way.
    for index in range(RANDOM_WALKS):
        number = seed + 2 * index + is_hip09
        yield scenario(f"random {number}", partial(walk.walk, seed=number))
    for group in capability_groups(is_hip09):
        yield scenario(f"without {group[0]} and others", device.tour, *group)
    for tables, buffers, wqes in HOPS:
        yield scenario(f"hops {tables}, {buffers} and {wqes}", device.tour,
                       f"table-hops={tables}", f"buffer-hops={buffers}",
                       f"wqe-hops={wqes}")
    yield scenario("unmapped memory", faults.unmapped_memory)
    yield scenario("stricter checks", faults.stricter_checks)
    yield scenario("failing verbs", faults.failing_verbs)
    yield scenario("refused destroys", faults.refused_destroys)
    yield Scenario("failing probes", faults.failing_probes, False)
    yield scenario("reset", events.reset)
    yield scenario("DSCP", port.dscp)
    yield scenario("new MAC", port.new_mac)
    yield Scenario("small MTU", port.small_mtu, False)
    yield Scenario("link down", port.link_down, False)


def on_a_vf(seed: int = 0) -> Iterator[Scenario]:
    return (each for each in every(True, seed) if each.name in FOR_A_VF)


SUITES = [Suite(nic, Scenario("load", device.load), listing,
                Scenario("unload", device.unload), Decoder, cpus=1)
          for nic, listing in (("hns", partial(every, False)),
                               ("hns09", partial(every, True)),
                               ("hns09-vf", partial(on_a_vf)))]
