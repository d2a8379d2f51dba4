# SPDX-License-Identifier: GPL-2.0
"""Scenarios for address handles, and for what the kernel sends on QP1."""
from collections.abc import Iterator

from ..mad import DIRECTED, LID_ROUTED, PERMISSIVE_LID, VENDOR, Agent
from ..puppet import PATIENCE_MS
from ..uverbs import describe
from .bench import Bench
from .qp import PEERS, path

# The guest's own port on InfiniBand.
LOCAL = {"dlid": 1, "is_global": 0, "src_path_bits": 0}


def variations() -> Iterator[dict[str, int]]:
    yield from ({"sgid_index": index} for index in (*PEERS, 7, 8, 200))
    yield from ({"sl": level} for level in (0, 7, 8, 15))
    yield from ({"flow_label": label} for label in (0, 0xfffff))
    yield from ({"traffic_class": each} for each in (0, 3, 0xff))
    yield {"is_global": 0}
    yield {"hop_limit": 0}
    yield {"src_path_bits": 0xff}


def address_handles(bench: Bench) -> None:
    context = bench.open()
    rates = [{"static_rate": rate} for rate in range(28)]
    for changes in [*variations(), {"port_num": 2}, *rates]:
        context.attempt("ah", describe("AH with", **changes),
                        lambda: context.create_ah(**changes))


def send_one(bench: Bench) -> None:
    agent = Agent(bench.guest, path)
    agent.send()
    agent.close()


def management(bench: Bench) -> None:
    agent = Agent(bench.guest, path)
    for changes in variations():
        agent.send(0, 1, **changes)
    if not bench.is_roce:
        agent.send(0, 0, **LOCAL)
    agent.close()
    if bench.is_roce:
        return
    for mad_class, attributes, lid in (
            (DIRECTED, (0x10, 0x11, 0x15), PERMISSIVE_LID),
            (LID_ROUTED, (0x11, 0x16), LOCAL["dlid"]),
            (VENDOR, (0x01,), LOCAL["dlid"])):
        agent = Agent(bench.guest, path, mad_class)
        for attribute in attributes:
            agent.send(attribute, PATIENCE_MS, **LOCAL | {"dlid": lid})
        agent.close()
