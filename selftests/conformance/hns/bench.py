# SPDX-License-Identifier: GPL-2.0
"""The guest around the hns driver: its netdevs, and the scenarios' memory.

hclge and hns3 have a command queue of their own, which is not compared.
"""
import contextlib
import functools
from collections.abc import Iterable, Iterator

from .. import memory
from ..layouts import Value
from ..memory import HUGE_PAGE, PAGE, WINDOW_PAGES
from ..netlink import Netlink
from ..puppet import Puppet
from ..scenario import ABANDONED
from ..uverbs import Refused, handle_of, need
from .context import OTHER_QUEUES, QUEUES, RECORDS, Context
from .qp import DEFAULT_V1

MODULE = "hns_roce_hw_v2"
SYSFS = "/sys/class/infiniband/hns_0"
NETDEV, VLAN = "eth1", "vlan"
MTU = 4200

SCATTERED_PAGES = 10_000
HUGE_PAGES = 8

# Any other setting is a capability that is withdrawn.
DEFAULTS = {"table-hops": 1, "buffer-hops": 1, "wqe-hops": 2,
            "scc-done-after": 1, "functions": 1}

# No frame is needed to find the peers of qp.py.
NETWORK = f"""ip -batch - <<END
link set {NETDEV} mtu {MTU}
link add link {NETDEV} name {VLAN} type vlan id 0x5a5
link set {VLAN} addrgenmode none
link set {VLAN} up
address add fd00:78::1/64 dev {NETDEV} nodad
address add 192.168.80.1/24 dev {VLAN}
END"""
NEIGHBOURS = f"""ip -batch - <<END
neighbour replace 192.168.78.9 lladdr 02:00:c9:00:00:49 dev {NETDEV}
neighbour replace fd00:78::9 lladdr 02:00:c9:00:00:69 dev {NETDEV}
neighbour replace 192.168.80.9 lladdr 02:00:c9:00:00:59 dev {VLAN}
END"""


class Bench:
    """Between scenarios the driver is not loaded, so each numbers anew."""

    def __init__(self, guest: Puppet) -> None:
        self.guest = guest
        self.is_hip09 = guest.nic != "hns"
        self.settings: tuple[str, ...] = ()
        self.contexts: list[Context] = []
        with self.aside():
            self.netlink = Netlink(guest)
            self.provide_memory()
            guest.shell(f"rmmod {MODULE} && modprobe -a ib_umad 8021q")
            guest.set("trace-detail=on")
            guest.shell(NETWORK)
            self.wait_for_network()

    def aside(self) -> contextlib.AbstractContextManager[None]:
        return self.guest.step("prepare", is_compared=False)

    def provide_memory(self) -> None:
        """Pins each page once, which may move it out of the kernel's CMA."""
        guest, context = self.guest, Context(self.guest)
        context.pd = handle_of(need(context.alloc_pd()))
        areas = {area: (memory.scattered(guest, pages, start) + PAGE,
                        WINDOW_PAGES)
                 for area, start, pages in (
                     ("first", QUEUES, SCATTERED_PAGES),
                     ("second", OTHER_QUEUES, WINDOW_PAGES),
                     ("records", RECORDS, 1))}
        areas["huge"] = memory.huge(guest, HUGE_PAGES), HUGE_PAGE // PAGE
        for area, (start, pages) in areas.items():
            need(context.reg_mr(start, pages * PAGE))
            memory.locate(guest, area, start, pages)
        context.close()

    def wait_for(self, path: str, start: str) -> None:
        while not self.guest.read_file(path).startswith(start):
            pass

    def wait_for_link(self, state: str) -> None:
        self.wait_for(f"/sys/class/net/{NETDEV}/operstate", state)

    def wait_for_network(self) -> None:
        """Waits for the link, and for an address that would become a GID."""
        self.wait_for_link("up")
        self.wait_for(f"/sys/class/net/{VLAN}/operstate", "up")
        while "fe80" not in self.guest.shell(
                f"ip -6 address show dev {NETDEV} -tentative"):
            pass
        self.guest.shell(NEIGHBOURS)

    def settle(self) -> None:
        """Lets the kernel's workers finish. The guest has one CPU."""
        while " 1/" not in self.guest.read_file("/proc/loadavg"):
            pass

    def configure(self, settings: Iterable[str]) -> None:
        """Makes these the only settings that are not as by default."""
        for setting in self.settings:
            key, _, value = setting.partition("=")
            self.guest.set(f"{key}={DEFAULTS[key]}" if value else f"cap={key}")
        self.settings = tuple(settings)
        for setting in self.settings:
            self.guest.set(setting if "=" in setting else f"no-cap={setting}")

    def load(self, label: str = "load the module") -> None:
        with self.guest.step(label):
            self.guest.shell(f"modprobe {MODULE}")
            self.settle()

    def unload(self) -> None:
        with self.guest.step("unload the module"):
            self.guest.shell(f"rmmod {MODULE}")

    def open(self, **changes: Value) -> Context:
        """Returns a furnished context, which close() closes."""
        context = Context(self.guest, **changes)
        self.contexts.append(context)
        if "roce-v2" in self.settings:
            context.gid = DEFAULT_V1
        return context.furnish()

    def close(self) -> None:
        while self.contexts:
            self.contexts.pop().close()


@functools.cache
def bench_of(guest: Puppet) -> Bench:
    return Bench(guest)


@contextlib.contextmanager
def loaded(guest: Puppet, settings: Iterable[str] = ()) -> Iterator[Bench]:
    """Loads the driver on a device with some settings, and unloads it again."""
    bench = bench_of(guest)
    bench.configure(settings)
    bench.load()
    bench.netlink.find_device()
    try:
        yield bench
    except Refused:
        # The scenarios that follow still have something to say.
        with guest.step(ABANDONED):
            pass
    # With two hops, in-tree reads past an array to decide if a root may go.
    is_erratic = "table-hops=2" in bench.settings
    with bench.aside() if is_erratic else contextlib.nullcontext():
        bench.close()
        bench.unload()
