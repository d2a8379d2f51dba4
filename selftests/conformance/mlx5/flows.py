# SPDX-License-Identifier: GPL-2.0
"""Scenarios for flows: what they match, and the tables that they go into."""
import itertools
import struct
from ipaddress import ip_address

from ..uverbs import State, need
from .attributes import Kind
from .bench import Bench
from .raw import (ALL_DEFAULT, DONT_TRAP, EGRESS, MULTICAST_DEFAULT, SNIFFER,
                  Raw, spec)

ETH, IPV4, IPV6, ESP, TCP, UDP, VXLAN = 0x20, 0x30, 0x31, 0x34, 0x40, 0x41, 0x50
TAG, DROP = 0x1000, 0x1001


def eth(target: str = "", source: str = "", kind: int = 0, vlan: int = 0,
        **masks: int) -> bytes:
    value = struct.pack(">6s6s2H", bytes.fromhex(target), bytes.fromhex(source),
                        kind, vlan)
    return spec(ETH, value, struct.pack(
        ">6s6s2H", b"\xff" * 6 * bool(target), b"\xff" * 6 * bool(source),
        masks.get("kind_mask", 0xffff * bool(kind)),
        masks.get("vlan_mask", 0xffff * bool(vlan))))


def ipv4(target: str = "0.0.0.0", protocol: int = 0, tos: int = 0, ttl: int = 0,
         flags: int = 0) -> bytes:
    return spec(IPV4, bytes([10, 1, 2, 3]) + ip_address(target).packed +
                bytes([protocol, tos, ttl, flags]))


def ipv6(label: int = 0, protocol: int = 0, traffic_class: int = 0,
         hops: int = 0) -> bytes:
    addresses, rest = bytes(range(1, 33)), (protocol, traffic_class, hops)
    return spec(IPV6, struct.pack(">32sI3Bx", addresses, label, *rest),
                struct.pack(">32sI3Bx", b"\xff" * 32, 0xfffff * bool(label),
                            *(0xff * bool(each) for each in rest)))


def ports(kind: int) -> bytes:
    return spec(kind, struct.pack(">2H", 0x1234, 0x5678))


def tag(number: int) -> bytes:
    return spec(TAG, struct.pack("<2I", number, 0), b"")


UNICAST = eth("02aabbccddee")
MULTICAST = eth("01005e010203")

MATCHES = (
    (), (UNICAST,), (MULTICAST,), (eth(source="021122334455"),),
    (eth(kind=0x88b5),), (eth(kind=0x8800, kind_mask=0xff00),),
    (eth(vlan=0xb123),), (eth(vlan=0x123, vlan_mask=0xfff),),
    (eth(vlan=0x123, vlan_mask=0),),
    (ipv4(),), (ipv4("10.4.5.6", 47, 0xb9),), (ipv4("239.1.2.3"),),
    (UNICAST, ipv4("239.1.2.3")), (eth(kind=0x0800), ipv4()),
    (eth(kind=0x8847), ipv4()), (eth(kind=0x86dd), ipv6()),
    (ipv6(),), (ipv6(0x9abcd, 58, 0xb9),),
    (ports(TCP),), (ports(UDP),), (UNICAST, ipv4(protocol=6), ports(TCP)),
    (ipv6(protocol=17), ports(UDP)), (ports(UDP), ipv6()),
    (UNICAST, tag(0)), (UNICAST, tag(0xffffff)), (UNICAST, spec(DROP)))

MISTAKES = (
    (eth(kind=0x86dd), ipv4()), (eth(kind=0x0800), ipv6()),
    (eth(kind=0x0800, kind_mask=0xff00), ipv4()),
    (eth(kind=0x88b5, kind_mask=0xff00),),
    (ipv4(ttl=1),), (ipv4(flags=2),), (ipv6(hops=1),),
    (ipv4(protocol=17), ports(TCP)), (ports(TCP), ports(UDP)),
    (tag(1 << 24),), (spec(ESP, bytes(8)),))


def matches(bench: Bench) -> None:
    raw = Raw(bench.open())
    qp = raw.context.qp(Kind.RAW, State.RTR)
    # In-tree makes the table before it looks at a flow. This one is there.
    raw.create_flow(qp, eth("020000000001"))
    for specs in (*MATCHES, *MISTAKES):
        raw.try_flow(qp, *specs)


def tables(bench: Bench) -> None:
    raw = Raw(bench.open())
    qp, other = (raw.context.qp(Kind.RAW, State.RTR) for _ in range(2))
    for priority, flags, match in itertools.product(
            (0, 1, 15), (0, DONT_TRAP), (UNICAST, MULTICAST)):
        raw.try_flow(qp, match, priority=priority, flags=flags)
    raw.try_flow(qp, UNICAST, spec(DROP), flags=DONT_TRAP)
    for kind in (ALL_DEFAULT, MULTICAST_DEFAULT):
        raw.try_flow(qp, type=kind)
        raw.try_flow(qp, UNICAST, tag(1), type=kind)
    for changes in ({"type": SNIFFER}, {"type": 4}, {"flags": EGRESS},
                    {"flags": 1}):
        raw.try_flow(qp, UNICAST, **changes)

    # Tables come and go between others, and flows share an entry.
    flows = [need(raw.create_flow(owner, match, **changes))
             for owner, match, changes in (
                 (qp, UNICAST, {"priority": 2}),
                 (qp, UNICAST, {"priority": 0, "flags": DONT_TRAP}),
                 (other, UNICAST, {"priority": 2}),
                 (qp, MULTICAST, {}), (other, MULTICAST, {"priority": 3}),
                 (qp, ports(UDP), {"priority": 1}),
                 (qp, UNICAST, {"type": ALL_DEFAULT}),
                 (other, UNICAST, {"type": MULTICAST_DEFAULT}))]
    raw.try_flow(other, UNICAST, spec(DROP), priority=2)
    raw.try_flow(other, UNICAST, tag(7), priority=2)
    qp.destroy()
    for flow in flows[::2] + flows[1::2]:
        raw.destroy_flow(flow)


def refusals(bench: Bench) -> None:
    """Flows that only the in-tree driver takes, or refuses in another way."""
    raw = Raw(bench.open())
    qp = raw.context.qp(Kind.RAW, State.RTR)
    raw.create_flow(qp, eth("020000000001"))
    raw.try_flow(qp, UNICAST, priority=16)
    raw.try_flow(qp, UNICAST, UNICAST)
    raw.try_flow(qp, spec(VXLAN, bytes([0, 1, 2, 3])))
