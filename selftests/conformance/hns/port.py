# SPDX-License-Identifier: GPL-2.0
"""Scenarios for the port: its addresses, its link, and what QP1 sends."""
from ..layouts import Value
from ..mad import Agent
from ..puppet import Puppet
from ..uverbs import State, describe, within
from .bench import MTU, NETDEV, SYSFS, VLAN, Bench, bench_of, loaded
from .qp import DEFAULT_V1, OWN_ADDRESS, Kind, each, path, variations

COUNTERS = "STAT_HWCOUNTER_ENTRY_"
# The first free entries of the GID table.
NEW_GID = f"{SYSFS}/ports/1/gids/9"
NO_GID = "0000:" * 7
# Valid service levels besides that of path().
OTHER_LEVELS = (7, 0)


def attributes(bench: Bench) -> None:
    guest, context = bench.guest, bench.open()
    for port in range(3):
        context.query_port(port)
    for label, files in (
            ("identity", "node_guid sys_image_guid node_type node_desc fw_ver"),
            ("port", "ports/1/cap_mask ports/1/l* ports/1/*state ports/1/rate "
             "ports/1/sm_*"),
            ("tables", "ports/1/gids/? ports/1/gid_attrs/*/? ports/1/pkeys/*")):
        guest.observe(label, f"cd {SYSFS} && grep -s '' {files} || true")
    guest.observe("ABI", "grep -H '' /sys/class/infiniband_verbs/*/abi_version")
    for text in ("a node", "x" * 64):
        with guest.step(f"describe as {text}"):
            guest.told_result("node_desc",
                              guest.write_file(f"{SYSFS}/node_desc", text))
            guest.told("node_desc", guest.read_file(f"{SYSFS}/node_desc"))


def addresses(bench: Bench) -> None:
    guest = bench.guest
    for netdev, address, start in (
            (NETDEV, "192.168.79.1/24", "0000:0000:0000:0000:0000:ffff"),
            (NETDEV, "fd00:79::1/64 nodad", "fd00"),
            (VLAN, "fd00:80::1/64 nodad", "fd00")):
        for verb, expected in (("add", start), ("delete", NO_GID)):
            with guest.step(f"{verb} {address} on {netdev}"):
                guest.shell(f"ip address {verb} {address} dev {netdev}")
                bench.wait_for(NEW_GID, expected)
                bench.settle()


def new_mac(bench: Bench) -> None:
    guest = bench.guest
    first = guest.read_file(f"/sys/class/net/{NETDEV}/address").strip()
    for mac in ("02:11:22:33:44:55", first):
        with guest.step(f"change the MAC to {mac}"):
            # So the worker that replaces the GIDs cannot overtake the driver.
            guest.shell(f"chrt --fifo 1 ip link set {NETDEV} address {mac}")
            bench.settle()
    with bench.aside():
        bench.wait_for_network()


def small_mtu(guest: Puppet) -> None:
    def change(mtu: int) -> None:
        with bench.aside():
            guest.shell(f"ip link set {NETDEV} mtu {mtu}")
            bench.wait_for_network()

    bench = bench_of(guest)
    change(1500)
    with loaded(guest):
        context = bench.open()
        context.query_port()
        for code in (3, 4):
            context.qp(Kind.RC, State.INIT).move(State.RTR, path_mtu=code)
    change(MTU)


def link_down(guest: Puppet) -> None:
    bench = bench_of(guest)
    with bench.aside():
        guest.set("link=down")
        bench.wait_for_link("down")
    with loaded(guest):
        bench.open().query_port()
    with bench.aside():
        guest.set("link=up")
        bench.wait_for_network()


def address_handles(bench: Bench) -> None:
    context = bench.open()
    for changes in variations():
        context.try_ah(**changes)
    context.try_ah(port_num=2)


def dscp(bench: Bench) -> None:
    """The netdev's map of DSCPs to priorities overrides the service level."""
    context = bench.open()
    for verb in ("add", "del"):
        with bench.aside():
            bench.guest.shell(f"dcb app {verb} dev {NETDEV} dscp-prio 45:3")
        for changes in each(traffic_class=(0xb4, 4), sl=(8,),
                            sgid_index=(DEFAULT_V1,)):
            context.try_ah(**changes)
            context.qp(Kind.RC, State.INIT).move(State.RTR, 0,
                                                 **within("dest", changes))
        if verb == "add":
            send_one(bench, context.gid)


def send(bench: Bench, agent: Agent, wait_ms: int, **changes: Value) -> None:
    with bench.guest.step(describe("send", **changes)):
        agent.send(0, wait_ms, **changes)
        bench.settle()


def send_one(bench: Bench, gid: int) -> None:
    agent = Agent(bench.guest, path)
    send(bench, agent, 1, sgid_index=gid)
    agent.close()


def read_counters(bench: Bench) -> list[tuple[str, int]]:
    reply = bench.netlink.observe("port counters", "STAT_GET",
                                  (f"{COUNTERS}NAME",), PORT_INDEX=1) or []
    return list(zip((str(name) for key, name in reply
                     if key == f"{COUNTERS}NAME"),
                    (count for key, count in reply
                     if key == f"{COUNTERS}VALUE" and isinstance(count, int))))


def management(bench: Bench) -> None:
    """Those to the guest itself come back through QP1's receive queue."""
    guest, agent = bench.guest, Agent(bench.guest, path)
    before = dict(read_counters(bench))
    for changes in variations():
        if changes.get("sl") not in OTHER_LEVELS:
            send(bench, agent, 1, **changes)
    for name, count in read_counters(bench):
        guest.told(name, count - before[name])
    for _ in range(2):
        send(bench, agent, 0, dgid=OWN_ADDRESS)
    agent.close()


def changing_levels(bench: Bench) -> None:
    agent = Agent(bench.guest, path)
    for level in OTHER_LEVELS:
        send(bench, agent, 1, sl=level)
    agent.close()
