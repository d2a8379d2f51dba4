# SPDX-License-Identifier: GPL-2.0
"""The list of EFA's scenarios."""
import itertools
from collections.abc import Iterator
from functools import partial

from ..puppet import Puppet
from ..scenario import Scenario, Suite
from . import lifecycle, verbs, walk
from .decode import Decoder
from .device import Mask

CAPABILITIES = ("rdma-read", "rdma-write", "unsolicited-write-recv",
                "sq-64-bit-req-id", "rnr-retry", "data-polling-128",
                "event-queues", "host-info", "queue-attr-2",
                "interconnect-ids", "link-speed", "cq-doorbell", "tx-batch",
                "min-sq-depth")
RATES = (25, 30, 40, 50, 60, 100, 120, 200, 400, 800)
OLD_KERNELS = ("6.1", "6.12")
RANDOM_WALKS, QUICK_RANDOM_WALKS = 20, 2

FIRST = Scenario("load", lifecycle.load)
LAST = Scenario("shutdown", lifecycle.shut_down)


def tour(name: str, *settings: str) -> Scenario:
    def play(guest: Puppet) -> None:
        lifecycle.tour(guest, *settings)

    return Scenario(name, play)


def every(seed: int = 0) -> Iterator[Scenario]:
    """Yields all but FIRST and LAST, which every recording has."""
    yield tour("all capabilities")
    for name in CAPABILITIES:
        yield tour(f"without {name}", f"no-cap={name}")
    yield tour("without any capability",
               *(f"no-cap={name}" for name in CAPABILITIES))
    for version in ("0.1", "0.2"):
        yield tour(f"API {version}", f"api-version={version}")

    yield Scenario("contexts", verbs.contexts)
    yield Scenario("address handles", verbs.address_handles)
    yield Scenario("regions", verbs.regions)
    yield Scenario("huge regions", verbs.huge_regions)
    yield Scenario("indirect regions", verbs.indirect_regions, quick=False)
    # Debian builds 6.1 without udmabuf.
    yield Scenario("dma-bufs", verbs.dma_bufs, not_on=("6.1",))
    yield Scenario("completion queues", verbs.completion_queues)
    yield Scenario("queue pairs", verbs.queue_pairs)
    yield Scenario("attributes", verbs.attributes)
    yield Scenario("mappings", verbs.mappings)
    yield Scenario("transitions",
                   partial(verbs.transitions, toggles=[0, *Mask]))
    bits: list[int] = list(Mask)
    pairs = [one | other for one, other in itertools.combinations(bits, 2)]
    yield Scenario("transitions, two attributes off",
                   partial(verbs.transitions, toggles=pairs), quick=False)

    yield Scenario("link speeds", partial(lifecycle.link_speeds, speeds=(
        *RATES, *(gbps - 1 for gbps in RATES), 1599)), quick=False)
    yield Scenario("fastest link", partial(lifecycle.link_speeds,
                                           speeds=(1600,)))
    yield Scenario("port speed", lifecycle.port_speed, not_on=OLD_KERNELS)
    yield Scenario("own CQ buffer", lifecycle.own_cq_buffer,
                   not_on=OLD_KERNELS)
    yield Scenario("stricter checks", lifecycle.stricter_checks)
    yield Scenario("failing probes", lifecycle.failing_probes)
    yield Scenario("failing verbs", lifecycle.failing_verbs)
    yield Scenario("failing CQ destroy", lifecycle.failing_cq_destroy)
    yield Scenario("async events", lifecycle.async_events)
    yield Scenario("fatal event", lifecycle.fatal_event)
    yield Scenario("lost command", lifecycle.lost_command, quick=False)

    for index in range(RANDOM_WALKS):
        yield Scenario(f"random {seed + index}",
                       partial(walk.walk, seed=seed + index),
                       quick=index < QUICK_RANDOM_WALKS)


SUITE = Suite("efa", FIRST, every, LAST, Decoder, powers_off=True)
